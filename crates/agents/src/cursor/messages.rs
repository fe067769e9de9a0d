//! Turns the messages that Cursor sends to a model into events. Its program and its transcripts hold these.

use jiff::tz::Offset;
use jiff::{Timestamp, civil};
use segue_session::{CallId, Kind, Notice, Outcome, Phase};
use serde::{Deserialize, Serialize};

use super::TOOLS;
use crate::json::{self, Fields};
use crate::markup::{inner, number_after, opening_tag};
use crate::output::{Output, fill};
use crate::proposal::Proposal;
use crate::questions::Questions;
use crate::recent::Recent;
use crate::todos::Todos;
use crate::tools::CallKind;

/// What buttons write, where a person's words would be.
const PLAN_BUTTON: &str = "Implement the plan as specified, it is attached";
const OTHER_BUTTON: &str = "Execute the selected diff-tab";
const BEFORE_SUMMARY: &str = "[Previous conversation summary]:";

/// The reader's state for messages.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Messages {
    pub(super) todos: Todos,
    proposal: Proposal,
    /// The questions of the last call that asked any.
    questions: Questions,
    /// The calls that wait for a result.
    open: Recent<CallId, CallKind>,
}

/// Whether a store records the results of calls.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Results {
    Recorded,
    Missing,
}

impl Messages {
    /// Emits one message, whose content is in `holder`.
    pub(super) fn message(
        &mut self,
        role: &str,
        holder: &Fields<'_>,
        results: Results,
        out: &mut Output<'_>,
    ) {
        let parts = holder.list("content");
        let options = holder.at("providerOptions", &["cursor"]);
        out.needed(holder, "content", role);
        let said = parts
            .iter()
            .filter(|part| part.string("type") == "text")
            .map(|part| out.needed(part, "text", "part"));
        let text = holder.text("content").map_or_else(|| json::join(said), |text| text.0);
        match role {
            _ if options.is("isSummary") => {
                out.emit(Kind::Compaction, text.trim_start_matches(BEFORE_SUMMARY).trim())
            }
            "user" => self.user(&text, out),
            "assistant" => {
                let calls: Vec<_> = parts
                    .iter()
                    .filter(|part| matches!(&*part.string("type"), "tool_use" | "tool-call"))
                    .collect();
                // It stands for reasoning that is not shown.
                out.reply(
                    if calls.is_empty() { Phase::Unknown } else { Phase::Commentary },
                    &text.replace("[REDACTED]", ""),
                );
                for (nth, call) in (0..).zip(calls) {
                    self.call(call, nth, results, out);
                }
            }
            "tool" => {
                let is_error = options.object("highLevelToolCallResult").is("isError");
                for part in &parts {
                    self.result(part, is_error, out);
                }
            }
            "system" => {}
            other => out.unfamiliar(other),
        }
    }

    fn call(&mut self, call: &Fields<'_>, nth: u32, results: Results, out: &mut Output<'_>) {
        let id =
            call.first(&["toolCallId"]).map_or(CallId::at(out.line(), nth), |id| CallId::of(&id));
        let name = call.first(&["toolName", "name"]).unwrap_or_default();
        let arguments = call.embedded(if call.has("args") { "args" } else { "input" });
        out.needs(call, &["name", "toolName"], "tool call");
        let kind = TOOLS.call(id, &name, &arguments, out);
        if results == Results::Recorded {
            self.open.insert(id, kind);
        } else {
            out.result(id, Outcome::Unknown, "");
        }
        let arguments = Fields::parse(&arguments);
        if TOOLS.questions.contains(&&*name) {
            self.questions = Questions::of(&arguments);
        }
        self.plan(&name, &arguments, out);
    }

    /// Emits the plan and the to-do list that a call writes, if it does.
    pub(super) fn plan(&mut self, tool: &str, arguments: &Fields<'_>, out: &mut Output<'_>) {
        if !matches!(tool, "TodoWrite" | "todo_write" | "CreatePlan" | "create_plan") {
            return;
        }
        if !arguments.is("merge") {
            self.todos = Todos::default();
        }
        self.todos.merge(&arguments.list("todos"));
        let prose = arguments.first(&["plan"]);
        if prose.is_none() || !self.todos.is_empty() {
            self.todos.emit(out);
        }
        if prose.is_some() {
            self.proposal.propose(prose.as_deref(), out);
        }
    }

    /// Emits a message in the user's role. A person's words are in `<user_query>`, and all around
    /// it is Cursor's.
    pub(super) fn user(&mut self, text: &str, out: &mut Output<'_>) {
        let (before, typed) =
            text.rsplit_once("<user_query>").map_or((text, None), |(before, rest)| {
                (before, Some(rest.rsplit_once("</user_query>").map_or(rest, |(typed, _)| typed)))
            });
        let folder = inner(before, "user_info")
            .and_then(|info| info.lines().find_map(|line| line.strip_prefix("Workspace Path: ")));
        fill(&mut out.header().cwd, folder.map(str::trim));
        out.set_time(inner(before, "timestamp").and_then(time));
        match typed {
            Some(typed) => self.query(typed.trim(), out),
            None if opening_tag(text).is_none() => self.query(text.trim(), out),
            None => {}
        }
    }

    pub(super) fn query(&mut self, text: &str, out: &mut Output<'_>) {
        match text.strip_prefix(BEFORE_SUMMARY) {
            Some(summary) => out.emit(Kind::Compaction, summary.trim()),
            None if text.contains(PLAN_BUTTON) => self.plan_accepted(text, out),
            None if text.contains(OTHER_BUTTON) => out.notice(Notice::Request, text),
            None => out.prompt(text),
        }
    }

    /// Emits the approval of a plan. `text` is what the button sent, which stands for the plan if
    /// that was made elsewhere.
    pub(super) fn plan_accepted(&mut self, text: &str, out: &mut Output<'_>) {
        if self.proposal.is_empty() {
            out.notice(Notice::Request, text);
        } else {
            self.proposal.approve(None, out);
        }
    }

    fn result(&mut self, part: &Fields<'_>, is_error: bool, out: &mut Output<'_>) {
        let name = part.string("toolName");
        let json = part.embedded("result");
        let text =
            if part.text("result").is_some() { (*json).into() } else { json::spelled(&json) };
        let exit = number_after(text.lines().next().unwrap_or_default(), "Exit code: ");
        let outcome = match exit {
            Some(code) if name == "Shell" => Outcome::of_exit_code(code),
            _ if text.starts_with("Rejected") => Outcome::Refused,
            _ if is_error => Outcome::Failed(None),
            _ if name == "Shell" => Outcome::Unknown,
            _ => Outcome::Succeeded,
        };
        let id = CallId::of(&part.string("toolCallId"));
        let kind = self.open.take(&id).unwrap_or(CallKind::Other);
        out.result(id, kind.outcome(outcome, &text), &*text);
        if TOOLS.questions.contains(&&*name) {
            answers(&self.questions, &text, out);
        }
    }
}

/// Reads answers such as `Question size: Selected option(s) small`, each of which starts a line.
fn answers(questions: &Questions, result: &str, out: &mut Output<'_>) {
    for (question, answer) in
        result.split("\nQuestion ").skip(1).filter_map(|reply| reply.split_once(": "))
    {
        let (picked, typed) = answer.split_once(", freeform: ").unwrap_or((answer, ""));
        if picked != "No answer provided" {
            questions.answer(question, picked.trim_start_matches("Selected option(s) "), out);
        }
        out.human(Kind::MID_TURN, typed);
    }
}

/// Parses a time such as "Monday, Sep 21, 2026, 2:13 PM (UTC+5:30)".
fn time(text: &str) -> Option<Timestamp> {
    let (local, zone) = text.trim().split_once(", ")?.1.split_once(" (UTC")?;
    let zone = zone.trim_end_matches(')');
    let (hours, minutes) = zone.split_once(':').unwrap_or((zone, "0"));
    let sign = if hours.starts_with('-') { -1 } else { 1 };
    let seconds = i32::from(hours.parse::<i8>().unwrap_or(0)) * 3600
        + sign * i32::from(minutes.parse::<u8>().ok()?) * 60;
    Offset::from_seconds(seconds)
        .ok()?
        .to_timestamp(civil::DateTime::strptime("%b %d, %Y, %I:%M %p", local).ok()?)
        .ok()
}
