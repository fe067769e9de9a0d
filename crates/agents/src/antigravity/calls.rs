//! Pairs Antigravity's calls with their results, and follows commands and subagents to their end.

use std::collections::VecDeque;

use segue_session::{CallId, Notice, Outcome, text};
use serde::{Deserialize, Serialize};

use super::steps::Status;
use crate::background::{Background, TaskId};
use crate::json::Fields;
use crate::markup::number_after;
use crate::output::Output;
use crate::questions::Questions;
use crate::tools::{CallKind, Tools};

pub(super) const TOOLS: Tools = Tools {
    shells: &["run_command"],
    writes: &["write_to_file", "replace_file_content", "multi_replace_file_content"],
    questions: &["ask_question"],
    delegates: &["invoke_subagent"],
    gateways: &["call_mcp_tool"],
    command: &["CommandLine"],
    folder: &["Cwd"],
    path: &["TargetFile"],
    own_folders: &["/.gemini/antigravity"],
    ..Tools::NONE
};

/// How many results that came before their reply are remembered.
const MAX_EARLY_RESULTS: usize = 64;

const SUBAGENTS_STARTED: &str = "Created the following subagents";
const ALL_STOPPED: &str = "[Notice] All your subagents and background tasks have been stopped";

/// The calls and tasks that wait for a result. Calls have no ids. Each is known by the index at
/// which its result is expected: right after its reply.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Calls {
    /// The latest reply's calls that have no result yet.
    open: VecDeque<(u64, Waiting)>,
    /// The greatest index since that reply.
    latest: u64,
    /// The results that were written before their reply.
    early: Vec<u64>,
    /// The commands in the background, and the subagents that have not reported.
    running: Background,
    /// Every subagent, since one may report more than once.
    subagents: Background,
}

/// The kind of a call that has no result yet.
#[derive(Serialize, Deserialize)]
enum Waiting {
    Plain(CallKind),
    Answers(Questions),
    Kill(TaskId),
}

impl Calls {
    /// Reads the calls of the reply at this index, each a tool and its arguments.
    pub(super) fn reply(&mut self, index: u64, calls: &[(String, String)], out: &mut Output<'_>) {
        self.open = VecDeque::new();
        self.latest = index;
        for (at, (tool, json)) in (index.saturating_add(1)..u64::MAX).zip(calls) {
            let kind = TOOLS.call(id_of(at), tool, json, out);
            let arguments = || Fields::parse(json);
            let waiting = match &**tool {
                "ask_question" => Waiting::Answers(Questions::of(&arguments())),
                "manage_task" if arguments().string("Action") == "kill" => {
                    task(&arguments().string("TaskId")).map_or(Waiting::Plain(kind), Waiting::Kill)
                }
                _ => Waiting::Plain(kind),
            };
            if !self.early.contains(&at) {
                self.open.push_back((at, waiting));
            }
        }
        self.early.clear();
    }

    pub(super) fn are_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// Notes that a step of any kind was read.
    pub(super) fn passed(&mut self, index: u64) {
        self.latest = self.latest.max(index);
    }

    pub(super) fn result(
        &mut self,
        index: u64,
        status: Status,
        exit: Option<i32>,
        text: &str,
        out: &mut Output<'_>,
    ) {
        let (id, waiting) = self.take(index);
        let text = without_times(text);
        let outcome = outcome(status, exit, waiting.as_ref(), text);
        out.result(id, outcome, text);
        match (waiting, outcome) {
            (_, Outcome::Running) if text.starts_with(SUBAGENTS_STARTED) => {
                let names = text.split("\"conversationId\"").skip(1);
                for name in names.filter_map(|rest| rest.split('"').nth(1)) {
                    self.running.start(TaskId::of(name), id);
                    self.subagents.start(TaskId::of(name), id);
                    out.notice(Notice::Subagent(name.to_owned()), "");
                }
            }
            (_, Outcome::Running) => {
                if let Some(task) = text.find("/task-").and_then(|at| task(&text[at..])) {
                    self.running.start(task, id);
                }
            }
            (Some(Waiting::Answers(questions)), Outcome::Succeeded) => {
                answers(&questions, text, out)
            }
            (Some(Waiting::Kill(task)), Outcome::Succeeded) => {
                self.running.report(task, Outcome::Interrupted, "", out);
            }
            _ => {}
        }
    }

    /// Reads a system message. Returns false unless it was a result of some call.
    pub(super) fn notified(&mut self, message: &str, out: &mut Output<'_>) -> bool {
        let message = message.trim_end().trim_end_matches("</SYSTEM_MESSAGE>");
        let (envelope, content) = message.split_once(" content=").unwrap_or(("", message));
        let sender = envelope.split(' ').find_map(|field| field.strip_prefix("sender="));
        let sender = TaskId::of(sender.unwrap_or_default());
        if let Some(call) = self.subagents.call(sender) {
            if !self.running.report(sender, Outcome::Succeeded, content.trim(), out) {
                out.result(call, Outcome::Succeeded, content.trim());
            }
            return true;
        }
        if content.starts_with(ALL_STOPPED) {
            self.running.interrupt_all(out);
        }
        let Some((about, result)) = message.split_once("finished with result") else {
            return false;
        };
        let outcome = ending(result).unwrap_or(Outcome::Unknown);
        let output = result.trim_start_matches(':').trim();
        task(about).is_some_and(|task| self.running.report(task, outcome, output, out))
    }

    /// The call that the result at this index belongs to. It has no [`Waiting`] if it was not read.
    fn take(&mut self, index: u64) -> (CallId, Option<Waiting>) {
        // Steps are written as they end, and some never are. Two missing ones can be a result and the next reply.
        let is_next = index.saturating_sub(self.latest) <= 2;
        let expected = self.open.iter().position(|(at, _)| *at == index);
        if (expected.is_some() || is_next)
            && let Some((at, waiting)) = self.open.remove(expected.unwrap_or(0))
        {
            return (id_of(at), Some(waiting));
        }
        if self.early.len() < MAX_EARLY_RESULTS {
            self.early.push(index);
        }
        (id_of(index), None)
    }
}

fn outcome(status: Status, exit: Option<i32>, waiting: Option<&Waiting>, text: &str) -> Outcome {
    let stated = || exit.map(Outcome::of_exit_code).or_else(|| ending(text));
    let given = match status {
        Status::Running => return Outcome::Running,
        Status::Stopped => return Outcome::Interrupted,
        _ if is_denied(text) => return Outcome::Refused,
        Status::Failed => return Outcome::Failed(exit),
        Status::Done if text.starts_with(SUBAGENTS_STARTED) => return Outcome::Running,
        Status::Done if text.starts_with("Encountered error") => Outcome::Failed(None),
        Status::Done => Outcome::Succeeded,
    };
    match waiting {
        Some(Waiting::Plain(CallKind::Command)) => stated().unwrap_or(Outcome::Unknown),
        Some(Waiting::Plain(kind)) => exit.map_or(kind.outcome(given, text), Outcome::of_exit_code),
        Some(Waiting::Answers(_) | Waiting::Kill(_)) => given,
        None => stated().unwrap_or(given),
    }
}

fn is_denied(result: &str) -> bool {
    let error = result.trim_start_matches("Encountered error in step execution: ");
    error.starts_with("permission check failed")
}

/// Reads a line `A1: …` for each question, in order. A typed answer may run over more lines.
fn answers(questions: &Questions, result: &str, out: &mut Output<'_>) {
    let mut rest = result.strip_prefix("A1:");
    let mut number = 0;
    while let Some(answers) = rest {
        let next = answers.split_once(&format!("\nA{}:", number + 2));
        let answer = next.map_or(answers, |(answer, _)| answer).trim();
        if answer != "User Skipped" {
            questions.answer(&number.to_string(), answer, out);
        }
        rest = next.map(|(_, rest)| rest);
        number += 1;
    }
}

fn id_of(index: u64) -> CallId {
    CallId::of(&index.to_string())
}

fn without_times(mut text: &str) -> &str {
    for label in ["Created At: ", "Completed At: "] {
        text = text
            .strip_prefix(label)
            .map_or(text, |rest| rest.split_once('\n').map_or("", |(_, rest)| rest));
    }
    text.trim()
}

/// The outcome that a command's result states before the command's own output.
fn ending(result: &str) -> Option<Outcome> {
    let (_, rest) = text::head(result, 300).split_once("The command ")?;
    let line = rest.lines().next()?;
    let code = number_after(line, "exited with code ")
        .or_else(|| number_after(line, "failed with exit code: "));
    if code.is_none() && line.starts_with("completed successfully") {
        return Some(Outcome::of_exit_code(0));
    }
    code.map(Outcome::of_exit_code)
}

/// The first task that the text names, as `<conversation>/task-7` or `task-7`.
fn task(text: &str) -> Option<TaskId> {
    number_after(text, "task-").map(|number| TaskId::of(&number.to_string()))
}
