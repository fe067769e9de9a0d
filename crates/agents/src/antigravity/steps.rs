//! Turns a conversation's steps into events, whichever store they come from.

use std::borrow::Cow;

use jiff::Timestamp;
use segue_session::{GOAL_COMMAND, Kind, Notice, Phase, paths};
use serde::{Deserialize, Serialize};

use super::calls::{Calls, TOOLS};
use super::prompts::{self, Review};
use crate::goal::Goal;
use crate::json::Fields;
use crate::output::{Output, fill};
use crate::proposal::Proposal;
use crate::todos::Todos;

/// What the model ends an answer with once it stops working on a goal.
const GOAL_ENDINGS: [(&str, &str); 2] =
    [("<!-- GOAL_COMPLETE -->", Goal::MET), ("<!-- GOAL_CANCELLED -->", Goal::CLEARED)];

/// One step of a conversation, in the form common to all of Antigravity's stores.
pub(super) enum Step<'a> {
    User(Cow<'a, str>),
    /// The model's text, and the tool and arguments of each of its calls.
    Reply(Cow<'a, str>, Vec<(String, String)>),
    Result(Status, Option<i32>, Cow<'a, str>),
    Checkpoint(Cow<'a, str>),
    Notice(Cow<'a, str>),
    /// Mostly a stock reminder. Hooks speak through these too.
    Ephemeral(Cow<'a, str>),
    Error(Cow<'a, str>),
    Empty,
}

/// How the call that a result belongs to ended.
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

/// The reader's state between steps.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Steps {
    calls: Calls,
    todos: Todos,
    proposal: Proposal,
    goal: Goal,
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
                self.reply(
                    &text,
                    if calls.is_empty() { Phase::Final } else { Phase::Commentary },
                    out,
                );
                self.calls.reply(index, &calls, out);
                for (tool, json) in &calls {
                    self.follow(tool, &Fields::parse(json), out);
                }
            }
            Step::Result(status, exit, text) => self.calls.result(index, status, exit, &text, out),
            Step::Error(text) if self.calls.are_open() => {
                self.calls.result(index, Status::Failed, None, &text, out)
            }
            Step::Error(text) => out.failure("", &text),
            // The first is written after the first turn, however short that is.
            Step::Checkpoint(text) if text.starts_with("{{ CHECKPOINT 0 }}") => {}
            Step::Checkpoint(text) => out.emit(Kind::Compaction, text),
            Step::Notice(text) => {
                if !self.calls.notified(&text, out) {
                    out.notice(Notice::Context, text);
                }
            }
            Step::Ephemeral(text) if text.contains(segue_session::HANDOFF_NOTICE) => {
                out.hook_context(text)
            }
            Step::Ephemeral(_) | Step::Empty => {}
        }
        self.calls.passed(index);
    }

    fn user(&mut self, message: &str, out: &mut Output<'_>) {
        if let Some(review) = Review::of(message) {
            return self.review(&review, out);
        }
        let typed = prompts::request(message);
        match typed.split_once(char::is_whitespace) {
            Some((GOAL_COMMAND, objective)) if !out.is_subagents() => {
                // Nothing repeats the command but the user, who then asks anew.
                self.goal = Goal::default();
                self.goal.set(objective, out);
            }
            _ => out.prompt(typed),
        }
    }

    fn review(&mut self, review: &Review<'_>, out: &mut Output<'_>) {
        if review.is_approval && is_plan(review.artifact) && !self.proposal.is_empty() {
            self.proposal.approve(None, out);
        } else if review.is_approval {
            out.notice(Notice::Request, format!("Approved {}", review.artifact));
        }
        out.prompt(&review.words);
    }

    fn reply(&mut self, text: &str, phase: Phase, out: &mut Output<'_>) {
        let ending = GOAL_ENDINGS
            .iter()
            .find_map(|(marker, how)| Some((text.trim_end().strip_suffix(marker)?, how)));
        out.reply(phase, ending.map_or(text, |(text, _)| text));
        if let Some((_, how)) = ending {
            self.goal.end(how, out);
        }
    }

    /// Learns the folder, the to-do list and the plan from a call.
    fn follow(&mut self, tool: &str, arguments: &Fields<'_>, out: &mut Output<'_>) {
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
            for holder in arguments.list("ReplacementChunks").iter().chain([arguments]) {
                self.todos.merge_boxes(
                    &holder.first(&["CodeContent", "ReplacementContent"]).unwrap_or_default(),
                );
            }
            self.todos.emit(out);
        } else if TOOLS.is_own(&file) && is_plan(&file) {
            self.proposal.draft(arguments);
            if arguments.object("ArtifactMetadata").is("RequestFeedback") {
                self.proposal.propose(None, out);
            }
        }
    }
}

fn is_plan(artifact: &str) -> bool {
    paths::name(artifact).contains("plan")
}
