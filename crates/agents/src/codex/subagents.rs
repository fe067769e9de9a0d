//! Follows each subagent from the call that gave it a task to its report.

use std::borrow::Cow;

use segue_session::{Action, CallId, Notice, Outcome, hash, paths, text};
use serde::{Deserialize, Serialize};

use crate::json::{self, Fields, Raw, Text};
use crate::output::Output;
use crate::recent::Recent;

/// How a message begins that only OpenAI's servers can read.
const ENCRYPTED: &str = "gAAAA";

/// The subagents' tasks, by [`key`].
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Subagents(Recent<u64, Task>);

/// The call that gave a subagent its task, and its last report.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Task {
    call: CallId,
    /// A hash of the last report, which several records repeat.
    report: Option<u64>,
}

impl Subagents {
    /// Emits a call that gives a subagent a task: a new one, or the `target`.
    pub(super) fn delegate(
        &mut self,
        id: CallId,
        tool: &str,
        arguments: &Fields<'_>,
        out: &mut Output<'_>,
    ) {
        let message = arguments.content(if arguments.has("items") { "items" } else { "message" });
        let readable = Some(message).filter(|message| !message.starts_with(ENCRYPTED));
        let name =
            if tool == "send_input" { None } else { arguments.first(&["task_name", "target"]) };
        let settings = arguments.to_text_without(&["items", "message", "task_name", "target"]);
        let task = name.into_iter().chain(readable).chain([settings.into()]);
        out.call(id, tool, Action::Delegate, json::join(task.filter(|part| !part.is_empty())));
        if let Some(target) = arguments.first(&["target", "id"]) {
            self.0.insert(key(&target), Task { call: id, report: None });
        }
    }

    /// Reads the output of `spawn_agent`, which names the subagent or says why there is none.
    pub(super) fn spawned(&mut self, id: CallId, output: &str, out: &mut Output<'_>) {
        let output_fields = Fields::parse(output);
        let Some(name) = output_fields.first(&["agent_id", "task_name"]) else {
            return out.result(id, Outcome::Refused, output);
        };
        self.0.insert(key(&name), Task { call: id, report: None });
        out.result(id, Outcome::Running, "");
        if let Some(thread) = output_fields.text("agent_id") {
            out.notice(Notice::Subagent(thread.into_string()), "");
        }
    }

    /// Reads the output of a call that waits for subagents or lists them.
    pub(super) fn listed(&mut self, output: &str, out: &mut Output<'_>) {
        let output = Fields::parse(output);
        for (name, status) in output.object("status").0 {
            self.status(key(&name), Some(status), out);
        }
        for agent in output.list("agents") {
            self.status(key(&agent.string("agent_name")), agent.raw("agent_status"), out);
        }
    }

    /// Reads the output of a call that stops the subagent with this [`key`].
    pub(super) fn stopped(&mut self, subagent: u64, output: &str, out: &mut Output<'_>) {
        let output = Fields::parse(output);
        let Some(status) = output.raw("previous_status").or(output.raw("status")) else { return };
        self.status(subagent, Some(status), out);
        self.report(subagent, Outcome::Interrupted, "", out);
    }

    /// Reads the JSON in a `<subagent_notification>`.
    pub(super) fn notified(&mut self, json: &str, out: &mut Output<'_>) {
        let news = Fields::parse(json.trim());
        let name = news.first(&["agent_path", "agent_id"]).unwrap_or_default();
        self.status(key(&name), news.raw("status"), out);
    }

    /// Reads a message from another agent. Returns whether it was a subagent's report.
    pub(super) fn message(&mut self, author: &str, message: &str, out: &mut Output<'_>) -> bool {
        if !text::head(message, 40).starts_with("Message Type: FINAL_ANSWER") {
            return false;
        }
        let Some((_, report)) = message.split_once("\nPayload:\n") else {
            return false;
        };
        let outcome = if report.starts_with("Agent errored") {
            Outcome::Failed(None)
        } else {
            Outcome::Succeeded
        };
        self.report(key(author), outcome, report, out);
        self.0.get(&key(author)).is_some()
    }

    fn status(&mut self, subagent: u64, status: Option<Raw<'_>>, out: &mut Output<'_>) {
        let Some(status) = status else { return };
        let ended = Fields::parse(status.get());
        let word = json::parse::<Text<'_>>(status);
        let (outcome, report) = match word.as_deref() {
            Some("shutdown" | "interrupted" | "not_found") => {
                (Outcome::Interrupted, Cow::Borrowed(""))
            }
            None if ended.has("completed") => (Outcome::Succeeded, ended.string("completed")),
            None if ended.has("errored") => (Outcome::Failed(None), ended.string("errored")),
            _ => return,
        };
        self.report(subagent, outcome, &report, out);
    }

    fn report(&mut self, subagent: u64, outcome: Outcome, report: &str, out: &mut Output<'_>) {
        let Some(&task) = self.0.get(&subagent) else { return };
        let said = hash(&report.trim());
        // Closing a subagent that has reported takes nothing back.
        if task.report.is_some_and(|earlier| earlier == said || report.is_empty()) {
            return;
        }
        self.0.insert(subagent, Task { report: Some(said), ..task });
        out.result(task.call, outcome, report);
    }
}

/// A hash of a subagent's id, or of the last part of its name, which may be given whole as
/// `/root/review`.
pub(super) fn key(name: &str) -> u64 {
    hash(&paths::name(name))
}
