//! Reads Codex's messages: the user's, the model's and other agents'. Most are recorded twice.

use segue_session::{Kind, Line, LineRange, Liveness, Notice, Phase};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::attachments::{self, PLAN};
use super::planning::{self, split_plan};
use super::prompts::{self, GoalNews};
use super::tools::Tools;
use crate::goal::Goal;
use crate::json::{self, Content, Fields, Text, TextPart};
use crate::markup::{inner, opening_tag, typed_into_template};
use crate::output::{Output, fill};
use crate::proposal::Proposal;
use crate::speech;

/// What Codex shows after the last imported turn, as if the model had said it.
const END_OF_IMPORT: &str = "<EXTERNAL SESSION IMPORTED>";

/// The reader's state for messages.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Messages {
    /// The line of each live prompt, for a rollback to count back from.
    pub(super) prompts: Vec<Line>,
    /// Which copy of the latest prompt was emitted, while the other may still come.
    prompt_copy: Option<Copy>,
    /// Likewise for the latest assistant message.
    answer_copy: Option<Copy>,
    /// That message's line, and a hash of its text.
    last_answer: Option<(Line, u64)>,
    /// The model has done something since the turn began.
    pub(super) has_worked: bool,
    /// This rollout records where turns end, so a prompt that comes before that was typed mid-turn.
    pub(super) in_turn: bool,
    goal: Goal,
    proposal: Proposal,
}

/// Which of a message's two records this is: the one for the model, or the one for the screen.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Copy {
    ResponseItem,
    Event,
}

impl Messages {
    pub(super) fn user_message(
        &mut self,
        item: &Fields<'_>,
        tools: &mut Tools,
        out: &mut Output<'_>,
    ) {
        let kinds = kinds(item);
        let parts = match item.get::<Content<'_>>("content").unwrap_or_default() {
            Content::Parts(parts) => parts,
            Content::Text(text) => vec![TextPart { text: Some(text) }],
        };
        let mut typed = Vec::new();
        for (index, text) in
            parts.into_iter().enumerate().filter_map(|(index, part)| Some((index, part.text?)))
        {
            if !prompts::is_injected(&text, kinds.get(index).map(|kind| &**kind)) {
                typed.push(text.0);
                continue;
            }
            match opening_tag(&text) {
                Some("environment_context") => fill(&mut out.header().cwd, inner(&text, "cwd")),
                Some("turn_aborted") => out.notice(Notice::Interrupt, ""),
                Some("subagent_notification") => {
                    tools
                        .subagents
                        .notified(inner(&text, "subagent_notification").unwrap_or_default(), out);
                    out.notice(Notice::Context, text.0);
                }
                Some("codex_internal_context" | "goal_context") => self.goal_context(&text, out),
                Some("image") => {}
                _ if &*text == "</image>" => {}
                _ => out.notice(Notice::Context, text.0),
            }
        }
        if !typed.is_empty() {
            self.prompt(&json::join(typed), Copy::ResponseItem, tools, out);
        }
    }

    fn goal_context(&mut self, context: &str, out: &mut Output<'_>) {
        match prompts::goal_news(context) {
            Some(GoalNews::Set(objective)) => self.set_goal(&objective, out),
            Some(GoalNews::Cleared) => self.goal.end(Goal::CLEARED, out),
            // Not every version records the setting of a goal.
            Some(GoalNews::Continued(objective)) if !self.goal.is_open() => {
                self.set_goal(objective, out)
            }
            _ => out.notice(Notice::Context, context),
        }
    }

    /// Reads the `goal` of a `thread_goal_updated` event.
    pub(super) fn goal_updated(&mut self, goal: &Fields<'_>, out: &mut Output<'_>) {
        match &*goal.string("status") {
            "" => self.goal.end(Goal::CLEARED, out),
            "complete" => self.goal.end(Goal::MET, out),
            _ => self.set_goal(&goal.string("objective"), out),
        }
    }

    fn set_goal(&mut self, recorded: &str, out: &mut Output<'_>) {
        self.goal.set(&attachments::objective(recorded, out), out);
    }

    pub(super) fn prompt(&mut self, text: &str, copy: Copy, tools: &Tools, out: &mut Output<'_>) {
        if self.prompt_copy.take().is_some_and(|emitted| emitted != copy) {
            return;
        }
        self.prompt_copy = Some(copy);
        self.prompts.push(out.line());
        let text = &*prompts::unwrap(text);
        let replies = prompts::replies(text);
        let is_brief =
            out.header().parent.is_some() && out.parsed.branch.is_live(out.parsed.last_line);
        let kind = if self.in_turn && self.has_worked { Kind::MID_TURN } else { Kind::PROMPT };
        match typed_into_template(text) {
            _ if is_brief => out.notice(Notice::Request, text),
            _ if PLAN.is_named_by(text) => match PLAN.load(text, out) {
                Some(plan) => self.plan_handed_over(&plan, out),
                None => out.notice(Notice::Request, text),
            },
            _ if !replies.is_empty() => {
                for (question, answer) in replies.iter() {
                    tools.questions.answer(question, answer, out);
                }
            }
            _ if text == prompts::APPROVAL && !self.proposal.is_empty() => {
                self.proposal.approve(None, out)
            }
            Some("") => out.notice(Notice::Request, text),
            Some(typed) => {
                out.notice(Notice::Request, text);
                out.human(kind, typed);
            }
            None => match speech::plan_after_button(text) {
                Some(plan) => self.plan_handed_over(plan, out),
                None => out.human(kind, text),
            },
        }
    }

    /// Reads a prompt that brings an approved plan. If it opens the thread, another thread made the plan.
    fn plan_handed_over(&mut self, plan: &str, out: &mut Output<'_>) {
        let is_opening = self.prompts.len() == 1 && self.proposal.is_empty() && !out.is_subagents();
        if is_opening && let Some(thread) = planning::thread_of_plan(plan, out) {
            out.notice(Notice::PlannedIn(thread), "");
        }
        self.proposal.approve(Some(plan), out);
    }

    pub(super) fn answer(
        &mut self,
        text: &str,
        message: &Fields<'_>,
        copy: Copy,
        out: &mut Output<'_>,
    ) {
        let (prose, plan) = split_plan(text);
        self.prose(&prose, message, copy, out);
        // The copy for the screen lacks the plan, or has it in an item of its own.
        if plan.is_some() && copy == Copy::ResponseItem {
            self.worked();
            self.proposal.propose(plan, out);
        }
    }

    fn prose(&mut self, text: &str, message: &Fields<'_>, copy: Copy, out: &mut Output<'_>) {
        let hash = xxh3_64(text.trim().as_bytes());
        let is_repeat = self.answer_copy.take().is_some_and(|emitted| emitted != copy)
            && self.last_answer.is_some_and(|(_, seen)| seen == hash);
        if is_repeat || matches!(text.trim(), "" | END_OF_IMPORT) {
            return;
        }
        self.worked();
        self.answer_copy = Some(copy);
        self.last_answer = Some((out.line(), hash));
        // An automation's run that has nothing to report answers with a bare element.
        if opening_tag(text) == Some("heartbeat") && speech::words(text).is_empty() {
            return out.notice(Notice::Context, text);
        }
        let phase = match message.text("phase").as_deref() {
            Some("final_answer") => Phase::Final,
            Some(_) => Phase::Commentary,
            None if self.in_turn => Phase::Commentary,
            None => Phase::Unknown,
        };
        out.emit(Kind::Assistant(phase), text);
    }

    pub(super) fn compaction(&mut self, message: &str, out: &mut Output<'_>) {
        let has_preamble = message.starts_with("Another language model");
        let summary = match message.split_once('\n') {
            Some((_, summary)) if has_preamble => summary,
            _ => message,
        };
        // The model's reply to the request for a summary is recorded like any other answer.
        if let Some((line, _)) =
            self.last_answer.filter(|(_, hash)| *hash == xxh3_64(summary.trim().as_bytes()))
        {
            out.parsed.branch.mark(LineRange::one(line), Liveness::Repeated);
        }
        out.emit(Kind::Compaction, summary);
    }

    /// Whether an event that holds a prompt repeats the one that was just emitted.
    pub(super) fn is_prompt_repeated(&mut self) -> bool {
        self.prompt_copy.take_if(|copy| *copy == Copy::ResponseItem).is_some()
    }

    pub(super) fn worked(&mut self) {
        self.has_worked = true;
        self.prompt_copy = None;
    }
}

/// The labels that recent versions give the parts of a message.
pub(super) fn kinds<'a>(message: &Fields<'a>) -> Vec<Text<'a>> {
    message
        .object("internal_chat_message_metadata_passthrough")
        .get("content_item_kinds")
        .unwrap_or_default()
}
