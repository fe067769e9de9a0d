//! Pairs Copilot's calls with their results, and follows long commands and subagents to their end.

use std::cell::OnceCell;

use segue_session::{Actor, CallId, Kind, Outcome, hash, text};
use serde::{Deserialize, Serialize};

use super::{answers, plan};
use crate::background::{Background, TaskId};
use crate::json::Fields;
use crate::markup::number_after;
use crate::output::Output;
use crate::proposal::Proposal;
use crate::questions::Questions;
use crate::recent::Recent;
use crate::services;
use crate::tools::{CallKind, Tools};

/// Precedes what the user typed when declining a call or a plan.
const FEEDBACK_LABEL: &str = "User feedback:";

/// The reader's state for tool calls.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Calls {
    waiting: Recent<CallId, Waiting>,
    /// Commands, by their shell's id.
    shells: Background,
    /// The call that started each subagent, by a hash of its id.
    subagents: Recent<u64, CallId>,
    /// The calls of those that are at work in the background.
    unreported: Recent<CallId, ()>,
    proposal: Proposal,
    #[serde(skip)]
    last_change_of_todos: OnceCell<Option<CallId>>,
}

/// The kind of a call that has no result yet.
#[derive(Serialize, Deserialize)]
enum Waiting {
    Command,
    UsersCommand,
    ServiceCommand,
    /// A read from, or a write to, this shell.
    Poll(TaskId),
    Stop(TaskId),
    Subagent,
    Answer(Questions),
    Approval,
    Todos,
}

impl Calls {
    /// Reads a call. `out.actor` says if it is a command that the user ran.
    pub(super) fn call(&mut self, tools: &Tools, data: &Fields<'_>, out: &mut Output<'_>) {
        let id = CallId::of(&out.needed(data, "toolCallId", "tool call"));
        let tool = out.needed(data, "toolName", "tool call");
        let arguments = data.embedded("arguments");
        if matches!(self.waiting.get(&id), Some(Waiting::UsersCommand)) {
            return;
        }
        let kind = tools.call(id, &tool, &arguments, out);
        plan::in_arguments(&tool, &arguments, out);
        let fields = || Fields::parse(&arguments);
        let shell = || {
            TaskId::of(&fields().embedded(if fields().has("shellId") {
                "shellId"
            } else {
                "sessionId"
            }))
        };
        let waiting = match &*tool {
            _ if out.actor == Actor::UserShell => Waiting::UsersCommand,
            name if tools.shells.contains(&name) => Waiting::Command,
            _ if kind == CallKind::ServiceCommand => Waiting::ServiceCommand,
            "ask_user" => Waiting::Answer(answers::questions(&fields())),
            name if tools.delegates.contains(&name) => Waiting::Subagent,
            "read_bash" | "write_bash" | "read_powershell" | "write_powershell" => {
                Waiting::Poll(shell())
            }
            "stop_bash" | "stop_powershell" => Waiting::Stop(shell()),
            "sql" if plan::is_changed_by(&arguments) => Waiting::Todos,
            "exit_plan_mode" => {
                // The call holds a summary, and the plan file the whole.
                let summary =
                    if self.proposal.is_empty() { fields().first(&["summary"]) } else { None };
                self.proposal.propose(summary.as_deref(), out);
                Waiting::Approval
            }
            _ => {
                if tools.writes_own(&tool, &arguments, "/plan.md", out) {
                    if arguments.starts_with('{') {
                        self.proposal.draft(&fields())
                    } else {
                        self.proposal.draft_by_patch(&arguments)
                    }
                }
                return;
            }
        };
        self.waiting.insert(id, waiting);
    }

    pub(super) fn result(&mut self, data: &Fields<'_>, out: &mut Output<'_>) {
        let id = CallId::of(&data.string("toolCallId"));
        let error = data.object("error");
        let waiting = self.waiting.take(&id);
        if matches!(waiting, Some(Waiting::UsersCommand)) {
            out.actor = Actor::UserShell;
        }
        out.needed(data, "success", "tool result");
        let output =
            data.object("result").first(&["content"]).unwrap_or_else(|| error.string("message"));
        let (printed, trailer) = split_trailer(&output);
        let exit = data.object("shellExecution").get("exitCode").map(Outcome::of_exit_code);
        let of_shell = exit.unwrap_or_else(|| outcome_in(trailer));
        let outcome = match (data.get("success"), &*error.string("code"), &waiting) {
            (Some(false), "rejected" | "denied", _) => Outcome::Refused,
            (.., Some(Waiting::Approval)) if output.starts_with("Plan not approved") => {
                Outcome::Refused
            }
            (Some(success), _, Some(Waiting::ServiceCommand)) => {
                let given = if success { Outcome::Succeeded } else { Outcome::Failed(None) };
                services::command_outcome(given, &output)
            }
            (Some(false), ..) => exit.unwrap_or(Outcome::Failed(None)),
            (.., Some(Waiting::Command | Waiting::UsersCommand)) => of_shell,
            (.., Some(Waiting::Subagent)) if output.starts_with("Agent started in background") => {
                Outcome::Running
            }
            (Some(true), ..) if data.has("toolCallId") => Outcome::Succeeded,
            _ => Outcome::Unknown,
        };
        if let Some(Waiting::Poll(shell)) = waiting
            && !trailer.is_empty()
            && self.shells.report(shell, of_shell, printed, out)
        {
            return out.result(id, Outcome::Succeeded, "");
        }
        out.result(id, outcome, printed);
        match (waiting, outcome) {
            (_, Outcome::Refused) if out.actor == Actor::Main => {
                let typed = output.split_once(FEEDBACK_LABEL).map_or("", |(_, typed)| typed);
                out.human(Kind::MID_TURN, typed);
            }
            (Some(Waiting::Command | Waiting::UsersCommand), Outcome::Running) => {
                self.shells.start(TaskId::of(shell_in(trailer)), id);
            }
            (Some(Waiting::Subagent), Outcome::Running) => self.unreported.insert(id, ()),
            (Some(Waiting::Stop(shell)), Outcome::Succeeded) => {
                self.shells.report(shell, Outcome::Interrupted, "", out);
            }
            (Some(Waiting::Answer(questions)), _) => {
                answers::read(&questions, &data.object("result"), out)
            }
            (Some(Waiting::Approval), _) if output.starts_with("Plan approved") => {
                self.proposal.approve(None, out)
            }
            (Some(Waiting::Todos), _)
                if *self.last_change_of_todos.get_or_init(|| plan::last_change(&out.part.path))
                    == Some(id) =>
            {
                plan::in_table(out);
            }
            _ => {}
        }
    }

    /// Reads the `kind` of a `system.notification`.
    pub(super) fn notified(&mut self, news: &Fields<'_>, out: &mut Output<'_>) {
        if !matches!(&*news.string("type"), "shell_completed" | "shell_detached_completed") {
            return;
        }
        let outcome = news.get("exitCode").map_or(Outcome::Unknown, Outcome::of_exit_code);
        // The shell stays known, since the agent reads its output next.
        if let Some(command) = self.shells.call(TaskId::of(&news.embedded("shellId"))) {
            out.result(command, outcome, "");
        }
    }

    pub(super) fn subagent_started(&mut self, subagent: &str, data: &Fields<'_>) {
        self.subagents.insert(hash(&subagent), CallId::of(&data.string("toolCallId")));
    }

    /// Takes a subagent's final message, which is the report of one that works in the background.
    pub(super) fn subagent_replied(&mut self, subagent: &str, report: &str, out: &mut Output<'_>) {
        let call = self.subagents.get(&hash(&subagent)).copied().unwrap_or(CallId::of(subagent));
        self.subagent_ended(call, Outcome::Succeeded, report, out);
    }

    pub(super) fn subagent_ended(
        &mut self,
        call: CallId,
        outcome: Outcome,
        report: &str,
        out: &mut Output<'_>,
    ) {
        if self.unreported.take(&call).is_some() {
            out.actor = Actor::Main;
            out.result(call, outcome, report);
        }
    }
}

/// A command's output, and the last line, on which Copilot says how it stands.
pub(super) fn split_trailer(output: &str) -> (&str, &str) {
    let is_trailer = |last: &str| {
        last.ends_with('>') && (last.starts_with("command ") || last.contains("with exit code "))
    };
    match output.trim_end().rsplit_once('<') {
        Some((printed, last)) if is_trailer(last) => (printed.trim_end(), last),
        _ => (output, ""),
    }
}

fn outcome_in(trailer: &str) -> Outcome {
    let is_running = ["still running", "started in", "moved to background"]
        .iter()
        .any(|sign| trailer.contains(sign));
    match number_after(trailer, "with exit code ") {
        Some(code) => Outcome::of_exit_code(code),
        None if is_running => Outcome::Running,
        None => Outcome::Unknown,
    }
}

/// The id in `command with shellId: 3 is still running` and its like.
fn shell_in(trailer: &str) -> &str {
    let rest = text::head(trailer, 200).split_once(": ").map_or("", |(_, rest)| rest);
    rest.split([' ', '>']).next().unwrap_or_default()
}
