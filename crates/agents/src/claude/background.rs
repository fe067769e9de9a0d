//! Follows commands, subagents and workflows that go on in the background to their end.

use std::borrow::Cow;

use segue_session::{CallId, Notice, Outcome, hash, paths, text};
use serde::{Deserialize, Serialize};

use super::{SUBAGENT_PREFIX, workflow_agents};
use crate::json;
use crate::markup::{inner, number_after, opening_tag};
use crate::output::Output;
use crate::recent::Recent;

/// How a shell reports a process that a signal ended: SIGHUP, SIGINT, SIGKILL and SIGTERM.
const KILLED_CODES: [i32; 4] = [129, 130, 137, 143];

/// The background tasks, by a hash of the task's id or of a teammate's name.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Background(Recent<TaskId, Task>);

/// A hash of a task's id or a teammate's name.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct TaskId(u64);

/// A background task, and the call that started it.
#[derive(Clone, Serialize, Deserialize)]
struct Task {
    call: CallId,
    work: Work,
    outcome: Outcome,
    /// A hash of the last result's text. A notification is recorded up to three times.
    said: u64,
}

/// The kind of a background task.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Work {
    Command,
    Subagent,
    /// A workflow, with the id of its run.
    Workflow(String),
}

impl TaskId {
    pub(super) fn of(id: &str) -> Self {
        Self(hash(&id))
    }
}

impl Background {
    pub(super) fn started(&mut self, task: &str, call: CallId, work: Work) {
        self.0.insert(
            TaskId::of(task),
            Task { call, work, outcome: Outcome::Running, said: hash(&"") },
        );
    }

    /// The command whose output is written to this file.
    pub(super) fn writer_of(&self, path: &str) -> Option<TaskId> {
        let task = TaskId::of(paths::name(path.strip_suffix(".output")?));
        if self.0.get(&task)?.work == Work::Command { Some(task) } else { None }
    }

    /// Reads a `<task-notification>`.
    pub(super) fn notified(&mut self, text: &str, out: &mut Output<'_>) {
        let Some(id) = inner(text, "task-id") else { return };
        let task = TaskId::of(id);
        let summary = inner(text, "summary").unwrap_or_default();
        let work = self.0.get(&task).map(|task| task.work.clone());
        // A command's summary is the model's description of it, and none of its output.
        let report =
            if work == Some(Work::Command) { "" } else { inner(text, "result").unwrap_or(summary) };
        let is_news = self.update(task, Some(outcome(text)), report, out);
        match work {
            Some(Work::Workflow(run)) if is_news => {
                for agent in workflow_agents(&out.part.path, &run) {
                    out.notice(Notice::Subagent(agent), "");
                }
            }
            _ if summary.starts_with("Agent") => {
                out.notice(Notice::Subagent(format!("{SUBAGENT_PREFIX}{id}")), "")
            }
            _ => {}
        }
    }

    /// Reads the result of `TaskOutput` or `BashOutput`.
    pub(super) fn polled(&mut self, task: TaskId, result: &str, out: &mut Output<'_>) {
        let streams =
            ["output", "stdout", "stderr"].into_iter().filter_map(|name| inner(result, name));
        let output = json::join(streams.map(|stream| Cow::Borrowed(stream.trim())));
        self.update(task, Some(outcome(result)), &output, out);
    }

    /// Takes what the agent read from a command's output file, whose lines it had numbered.
    pub(super) fn output_read(&mut self, task: TaskId, numbered: &str, out: &mut Output<'_>) {
        let lines = numbered.lines().filter_map(|line| {
            line.trim_start()
                .strip_prefix(|c: char| c.is_ascii_digit())?
                .trim_start_matches(|c: char| c.is_ascii_digit())
                .strip_prefix(['\t', '→'])
        });
        self.update(task, None, &lines.collect::<Vec<_>>().join("\n"), out);
    }

    /// Notes that a task is no more, unless its end has been told.
    pub(super) fn gone(&mut self, task: TaskId, outcome: Outcome, out: &mut Output<'_>) {
        if self.0.get(&task).is_some_and(|task| task.outcome == Outcome::Running) {
            self.update(task, Some(outcome), "", out);
        }
    }

    /// Takes a teammate's message as its report, if the text holds one.
    pub(super) fn teammate_wrote(&mut self, text: &str, out: &mut Output<'_>) {
        let Some(element) = text::head(text, 100).find('<').map(|at| &text[at..]) else { return };
        let Some(tag @ ("teammate-message" | "agent-message")) = opening_tag(element) else {
            return;
        };
        let Some((attributes, rest)) = element.split_once(">\n") else { return };
        let report = rest.split(&format!("</{tag}>")).next().unwrap_or_default().trim();
        // The sender is the first attribute. A message in JSON says only that it is idle, or the like.
        if !report.starts_with('{')
            && let Some(sender) = attributes.split('"').nth(1)
        {
            self.update(TaskId::of(sender), Some(Outcome::Succeeded), report, out);
        }
    }

    /// Emits a further result, unless it says nothing new. Returns whether it did.
    fn update(
        &mut self,
        task: TaskId,
        outcome: Option<Outcome>,
        text: &str,
        out: &mut Output<'_>,
    ) -> bool {
        let Some(task) = self.0.get_mut(&task) else { return false };
        let outcome = outcome.unwrap_or(task.outcome);
        if outcome == task.outcome && (text.is_empty() || hash(&text) == task.said) {
            return false;
        }
        task.outcome = outcome;
        task.said = hash(&text);
        out.result(task.call, outcome, text);
        true
    }
}

/// The id under which a command's result says that it goes on.
pub(crate) fn task_in(result: &str) -> Option<&str> {
    let (before, rest) = text::head(result, 200).strip_prefix("Command ")?.split_once("ID: ")?;
    if !before.contains("background") {
        return None;
    }
    rest.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_')).next()
}

fn outcome(text: &str) -> Outcome {
    // What the task itself printed comes after these fields.
    let text = text::head(text, 2000);
    let summary = inner(text, "summary").unwrap_or_default();
    let stated = || number_after(&summary[summary.rfind("exit code ")?..], "exit code ");
    let code = number_after(text, "<exit_code>").or_else(stated);
    match inner(text, "status") {
        Some("killed" | "stopped") => Outcome::Interrupted,
        Some(_) if code.is_some_and(|code| KILLED_CODES.contains(&code)) => Outcome::Interrupted,
        Some("completed") => Outcome::of_exit_code(code.unwrap_or(0)),
        Some("failed") => Outcome::Failed(code),
        _ => Outcome::Running,
    }
}
