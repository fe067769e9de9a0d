//! Turns the lines of a Copilot event log into events.

use segue_session::{Actor, CallId, Delivery, Kind, Notice, Outcome, Phase};
use serde::{Deserialize, Serialize};

use super::calls::Calls;
use crate::goal::Goal;
use crate::json::Fields;
use crate::output::{Output, fill, update};
use crate::tools::Tools;

/// How the types begin that carry nothing that segue uses.
const BOOKKEEPING: [&str; 20] = [
    "session.",
    "model.",
    "hook.",
    "subagent.",
    "permission.",
    "skill.",
    "system.",
    "external_tool.",
    "elicitation.",
    "assistant.turn_",
    "assistant.reasoning",
    "assistant.usage",
    "assistant.intent",
    "tool.execution_p",
    "user_input.",
    "human_response.",
    "instruction.",
    "tool_search.",
    "mcp.",
    "assistant.fusion_",
];

/// What `/goal` and `/autopilot` send before the typed objective.
pub(super) const BEFORE_OBJECTIVE: &str = "Autopilot objective:";

/// The reader's state for an event log, which Copilot CLI and VS Code both write.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Events {
    calls: Calls,
    goal: Goal,
}

impl Events {
    pub(crate) fn record(
        &mut self,
        tools: &Tools,
        json: &str,
        out: &mut Output<'_>,
    ) -> serde_json::Result<()> {
        // These repeat the whole conversation.
        if json.starts_with(r#"{"type":"model."#) && json.ends_with('}') {
            return Ok(());
        }
        let record: Fields<'_> = serde_json::from_str(json)?;
        let kind = record.string("type");
        let data = record.object("data");
        let time = record.time("timestamp");
        out.set_time(time);
        let subagent = record.first(&["agentId"]).or_else(|| data.first(&["parentToolCallId"]));
        if subagent.is_some() {
            out.actor = Actor::Subagent;
        }
        match &*kind {
            "session.start" | "session.resume" | "session.context_changed" => {
                let context = if data.has("context") {
                    data.object("context")
                } else {
                    record.object("data")
                };
                fill(&mut out.header().id, data.text("sessionId").as_deref());
                if kind == "session.start" {
                    // The file beside it names the folder that it was last resumed in.
                    update(&mut out.header().cwd, context.text("cwd").as_deref());
                } else {
                    out.move_to(context.text("cwd").as_deref());
                }
                out.set_git_branch(context.text("branch").as_deref());
            }
            "user.message" => {
                let header = out.header();
                // A fork copies every line with its id and its time.
                fill(&mut header.origin, record.text("id").as_deref());
                header.forked |=
                    time.zip(header.started).is_some_and(|(time, started)| time < started);
                user(&data, &mut self.goal, out);
            }
            "session.autopilot_objective_changed" => {
                match (&*data.string("operation"), &*data.string("status")) {
                    ("delete", _) => self.goal.end(Goal::CLEARED, out),
                    (_, "completed") => self.goal.end(Goal::MET, out),
                    _ => {}
                }
            }
            "session.schedule_created" if data.string("origin") == "user" => scheduled(&data, out),
            "assistant.message" => {
                let text = out.needed(&data, "content", &kind);
                if out.actor == Actor::Main {
                    update(&mut out.header().model, data.text("model").as_deref());
                }
                let is_final = data.items("toolRequests").is_empty() && !text.trim().is_empty();
                out.reply(if is_final { Phase::Final } else { Phase::Commentary }, &text);
                if is_final && let Some(subagent) = subagent {
                    self.calls.subagent_replied(&subagent, &text, out);
                }
            }
            "tool.execution_start" => self.calls.call(tools, &data, out),
            "tool.user_requested" => {
                out.actor = Actor::UserShell;
                self.calls.call(tools, &data, out);
            }
            "tool.execution_complete" => self.calls.result(&data, out),
            "system.notification" => self.calls.notified(&data.object("kind"), out),
            "subagent.started" => self.calls.subagent_started(&subagent.unwrap_or_default(), &data),
            "subagent.completed" | "subagent.failed" => {
                let outcome = match &*kind {
                    "subagent.failed" => Outcome::Failed(None),
                    _ if data.is("cancelled") => Outcome::Interrupted,
                    _ => Outcome::Succeeded,
                };
                let call = CallId::of(&data.string("toolCallId"));
                self.calls.subagent_ended(call, outcome, &data.string("error"), out);
            }
            "hook.end" => {
                if let Some(text) = data.object("output").first(&["additionalContext"]) {
                    out.hook_context(text);
                }
            }
            "session.compaction_complete" if data.is("success") => {
                let summary = out.needed(&data, "summaryContent", &kind);
                out.emit(Kind::Compaction, summary)
            }
            "session.error" => out.failure(
                &format!("{} {}", data.string("errorType"), data.embedded("statusCode")),
                &data.string("message"),
            ),
            "session.task_complete" => out.reply(Phase::Final, &data.string("summary")),
            "abort" => out.notice(Notice::Interrupt, ""),
            // What `copilot sessions import` takes.
            "session" => {
                fill(&mut out.header().id, record.text("externalId").as_deref());
                fill(&mut out.header().cwd, record.text("cwd").as_deref());
            }
            "message" if record.string("role") == "user" => out.prompt(&record.content("content")),
            "message" => out.reply(Phase::Unknown, &record.content("content")),
            other if BOOKKEEPING.iter().any(|start| other.starts_with(start)) => {}
            other => out.unfamiliar(other),
        }
        Ok(())
    }
}

/// Emits the prompt of `/every` or `/after`. The messages that repeat it are not the user's.
fn scheduled(schedule: &Fields<'_>, out: &mut Output<'_>) {
    let command = if schedule.get("recurring") == Some(false) { "/after" } else { "/every" };
    let kind = Kind::Human { delivery: Delivery::Prompt, command: Some(command.to_owned()) };
    out.human(kind, &schedule.first(&["displayPrompt", "prompt"]).unwrap_or_default());
}

fn user(data: &Fields<'_>, goal: &mut Goal, out: &mut Output<'_>) {
    let text = out.needed(data, "content", "user.message");
    match data.first(&["source"]).as_deref() {
        Some("autopilot-objective") if text.starts_with(BEFORE_OBJECTIVE) => {
            goal.set(&text[BEFORE_OBJECTIVE.len()..], out)
        }
        _ if out.actor == Actor::Subagent || data.is("isAutopilotContinuation") => {
            out.notice(Notice::Request, text)
        }
        None | Some("user") if data.string("delivery") == "steering" => {
            out.human(Kind::MID_TURN, &text)
        }
        None | Some("user") => out.human(Kind::PROMPT, &text),
        Some(_) => return out.notice(Notice::Context, text),
    }
    // The log names an attached file, and does not hold it.
    for file in data.list("attachments").iter().filter(|file| file.string("type") == "file") {
        out.notice(Notice::Attachment(file.string("path").into_owned()), "");
    }
}
