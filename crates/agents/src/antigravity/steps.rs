//! Turns a conversation's steps into events, whichever store they come from.

use std::borrow::Cow;
use std::collections::VecDeque;

use jiff::Timestamp;
use segue_session::{CallId, Kind, Notice, Outcome, Phase, paths};
use serde::{Deserialize, Serialize};

use crate::json::Fields;
use crate::markup::{inner, number_after, skip_elements};
use crate::output::{Output, fill};
use crate::proposal::Proposal;
use crate::todos::Todos;
use crate::tools::Tools;
use segue_session::hash;

/// What the button that accepts an artifact writes.
const APPROVAL: &str = "The user has approved this document.";

const TOOLS: Tools = Tools {
    shells: &["run_command"],
    writes: &["write_to_file", "replace_file_content", "multi_replace_file_content"],
    questions: &["ask_question"],
    delegates: &["invoke_subagent"],
    command: &["CommandLine"],
    folder: &["Cwd"],
    path: &["TargetFile"],
    own_folders: &["/.gemini/antigravity"],
    ..Tools::NONE
};

/// How many commands in the background are remembered.
const MAX_TASKS: usize = 64;

pub(super) enum Step<'a> {
    User(Cow<'a, str>),
    /// With each call's tool and arguments.
    Reply(Cow<'a, str>, Vec<(String, String)>),
    Result(Status, Option<i32>, Cow<'a, str>),
    Checkpoint(Cow<'a, str>),
    Notice(Cow<'a, str>),
    /// Mostly a stock reminder. Hooks speak through these too.
    Ephemeral(Cow<'a, str>),
    Error(Cow<'a, str>),
    Empty,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Status {
    Done,
    Running,
    Stopped,
    Failed,
}

impl Status {
    pub(super) fn named(name: &str) -> Self {
        match name.trim_start_matches("CORTEX_STEP_STATUS_") {
            "RUNNING" => Self::Running,
            "ERROR" => Self::Failed,
            "CANCELED" | "CANCELLED" | "INTERRUPTED" => Self::Stopped,
            _ => Self::Done,
        }
    }
}

/// Calls have no ids. Each is known by the index at which its result is expected: right after its reply.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Steps {
    /// The latest reply's calls that have no result yet, each with whether it is a command.
    open: VecDeque<(u64, bool)>,
    /// The greatest index since that reply.
    latest: u64,
    /// The results that were written before their reply.
    early: Vec<u64>,
    /// The commands in the background, by the hash of their task's name.
    tasks: Vec<(u64, CallId)>,
    todos: Todos,
    proposal: Proposal,
}

impl Steps {
    pub(super) fn take(
        &mut self,
        index: u64,
        time: Option<Timestamp>,
        step: Step<'_>,
        out: &mut Output<'_>,
    ) {
        out.set_time(time);
        match step {
            Step::User(text) => self.user(&text, out),
            Step::Reply(text, calls) => {
                out.reply(if calls.is_empty() { Phase::Final } else { Phase::Commentary }, &text);
                (self.open, self.latest) = (VecDeque::new(), index);
                (index.saturating_add(1)..u64::MAX)
                    .zip(calls)
                    .for_each(|(at, (tool, arguments))| self.call(at, &tool, &arguments, out));
                self.early.clear();
            }
            Step::Result(status, exit, text) => self.result(index, (status, exit), &text, out),
            Step::Error(text) if !self.open.is_empty() => {
                self.result(index, (Status::Failed, None), &text, out)
            }
            Step::Error(text) => out.failure("", &text),
            // The first is written after the first turn, however short that is.
            Step::Checkpoint(text) if text.starts_with("{{ CHECKPOINT 0 }}") => {}
            Step::Checkpoint(text) => out.emit(Kind::Compaction, text),
            Step::Notice(text) => self.notice(&text, out),
            Step::Ephemeral(text) if text.contains(segue_session::HANDOFF_NOTICE) => {
                out.hook_context(text)
            }
            Step::Ephemeral(_) | Step::Empty => {}
        }
        self.latest = self.latest.max(index);
    }

    fn user(&mut self, text: &str, out: &mut Output<'_>) {
        let Some(review) = text.trim_start().strip_prefix("Comments on artifact URI:") else {
            let is_injected = |name: &str| !name.contains(char::is_lowercase);
            return out.prompt(
                inner(text, "USER_REQUEST").unwrap_or_else(|| skip_elements(text, is_injected)),
            );
        };
        // The artifact's address, the user's comments on it or their approval, and then the usual elements.
        let review = review.split("<USER_REQUEST>").next().unwrap_or_default();
        let (artifact, comments) = review.split_once('\n').unwrap_or((review, ""));
        if comments.contains(APPROVAL) {
            if is_plan(artifact) && !self.proposal.is_empty() {
                self.proposal.approve(None, out);
            } else {
                out.notice(Notice::Request, review.trim());
            }
        }
        out.prompt(
            &(comments.replace(APPROVAL, "") + inner(text, "USER_REQUEST").unwrap_or_default()),
        );
    }

    fn call(&mut self, index: u64, tool: &str, json: &str, out: &mut Output<'_>) {
        TOOLS.call(id_of(index), tool, json, out);
        if !self.early.contains(&index) {
            self.open.push_back((index, TOOLS.shells.contains(&tool)));
        }
        let arguments = Fields::parse(json);
        fill(
            &mut out.header().cwd,
            arguments
                .text("Cwd")
                .as_deref()
                .filter(|folder| paths::is_absolute(folder) && !TOOLS.is_own(folder)),
        );
        let file = arguments.string("TargetFile");
        if TOOLS.is_own(&file) && paths::name(&file) == "task.md" {
            if tool == "write_to_file" {
                self.todos = Todos::default();
            }
            for holder in arguments.list("ReplacementChunks").iter().chain([&arguments]) {
                self.todos.merge_boxes(
                    &holder.first(&["CodeContent", "ReplacementContent"]).unwrap_or_default(),
                );
            }
            self.todos.emit(out);
        } else if TOOLS.is_own(&file) && is_plan(&file) {
            self.proposal.draft(&arguments);
            if arguments.object("ArtifactMetadata").is("RequestFeedback") {
                self.proposal.propose(None, out);
            }
        }
    }

    fn result(
        &mut self,
        index: u64,
        (status, exit): (Status, Option<i32>),
        text: &str,
        out: &mut Output<'_>,
    ) {
        // Steps are written as they end, and some never are. Two missing ones can be a result and the next reply.
        let expected = self.open.iter().position(|(at, _)| *at == index);
        let own = expected
            .or((index.saturating_sub(self.latest) <= 2).then_some(0))
            .and_then(|at| self.open.remove(at));
        self.early.extend((own.is_none() && self.early.len() < MAX_TASKS).then_some(index));
        let (id, is_command) =
            own.map_or((id_of(index), true), |(at, is_command)| (id_of(at), is_command));
        let text = without_times(text);
        let outcome = match status {
            Status::Running => Outcome::Running,
            Status::Stopped => Outcome::Interrupted,
            Status::Failed => Outcome::Failed(exit),
            Status::Done => exit
                .map(Outcome::of_exit_code)
                .or_else(|| ending(text).filter(|_| is_command))
                .unwrap_or(match own {
                    Some((_, true)) => Outcome::Unknown,
                    _ if text.starts_with("Encountered error") => Outcome::Failed(None),
                    _ => Outcome::Succeeded,
                }),
        };
        out.result(id, outcome, text);
        if let Some(task) = task(text).filter(|_| status == Status::Running) {
            self.tasks.drain(..self.tasks.len().saturating_sub(MAX_TASKS));
            self.tasks.push((task, id));
        }
        if text.starts_with("Created the following subagents") {
            let ids =
                text.split("\"conversationId\"").skip(1).filter_map(|rest| rest.split('"').nth(1));
            ids.for_each(|id| out.notice(Notice::Subagent(id.to_owned()), ""));
        }
    }

    fn notice(&mut self, text: &str, out: &mut Output<'_>) {
        let ended =
            task(text).and_then(|task| self.tasks.iter().position(|(known, _)| *known == task));
        match ended.zip(text.split_once("finished with result")) {
            Some((at, (_, result))) => out.result(
                self.tasks.remove(at).1,
                ending(result).unwrap_or(Outcome::Unknown),
                result.trim_start_matches(':').trim(),
            ),
            None => out.notice(Notice::Context, text),
        }
    }
}

fn is_plan(artifact: &str) -> bool {
    paths::name(artifact).contains("plan")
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

/// It is said before the command's own output.
fn ending(text: &str) -> Option<Outcome> {
    let (_, rest) = segue_session::text::head(text, 300).split_once("The command ")?;
    let line = rest.lines().next()?;
    let code = number_after(line, "exited with code ")
        .or_else(|| number_after(line, "failed with exit code: "));
    code.or(line.starts_with("completed successfully").then_some(0)).map(Outcome::of_exit_code)
}

fn task(text: &str) -> Option<u64> {
    number_after(text, "/task-").map(|number| hash(&number))
}
