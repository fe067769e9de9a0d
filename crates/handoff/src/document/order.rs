//! The order of importance in which a document's parts are offered, first short and later whole.

use super::Writer;

/// A limit that stands for "no limit".
pub(super) const ALL: usize = usize::MAX / 8;

/// Up to so many items of one part, each with up to so many bytes of its source.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub(super) part: Part,
    pub(super) items: usize,
    pub(super) bytes: usize,
}

/// Which of a section's items are offered.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subset {
    /// The failures or side effects of the open turn, or the claims that do not hold.
    Urgent,
    All,
}

/// A kind of content that can be offered.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// What stopped the session, and calls with no result.
    Stop,
    /// The folder, the model and counts.
    Details,
    /// The task's requests.
    Requests,
    /// What they approve or pick from.
    Proposals,
    /// The last plan and the last options among those, if they fit whole.
    WholePlans,
    /// The files that they name.
    Documents,
    Rules,
    /// The user's other turns that direct the agent.
    Directions,
    /// The user's other turns, newest first.
    Turns,
    /// The turns about the topic in focus.
    Focus,
    ModelNotes,
    /// What the agent said during the task, newest first.
    Narration,
    /// Its last words, and its reply to the turn before.
    LastReplies,
    LastCalls,
    /// What the last edits wrote, and what the last lookups returned.
    LastTexts,
    Outputs,
    Subagents,
    Setbacks,
    /// The failed commands of the open turn.
    NewFailures,
    Failures,
    Checks,
    /// The claims that are contradicted or unsupported.
    DoubtfulClaims,
    Claims,
    Files,
    PullRequest,
    /// The side effects of the open turn.
    NewEffects,
    Effects,
    /// The to-do list's open steps, unless later turns have overtaken it.
    CurrentTodos,
    Todos,
    Checkpoint,
    /// Answered turns, each with the conclusion of its reply.
    Conclusions,
    /// The last approved plan, if it is no part of the task.
    EarlierPlan,
    /// What the agent said along the way in earlier turns.
    EarlierNarration,
    Errors,
    /// The summary of a compaction during the task.
    CurrentSummary,
    Summary,
    /// The sessions that this one continues, and the request that began the work.
    Chain,
}

use Part::*;

/// What the next agent cannot start without, each in its shortest form.
pub(super) const ESSENTIALS: &[Offer] = &[
    Offer { part: Stop, items: 1, bytes: 100 },
    Offer { part: Requests, items: 2, bytes: 200 },
    Offer { part: Rules, items: 3, bytes: 160 },
    Offer { part: LastReplies, items: 1, bytes: 200 },
    Offer { part: Checks, items: 1, bytes: 0 },
    Offer { part: Requests, items: 4, bytes: 140 },
    Offer { part: Proposals, items: 1, bytes: 240 },
    Offer { part: NewEffects, items: 1, bytes: 60 },
    Offer { part: DoubtfulClaims, items: ALL, bytes: 80 },
    Offer { part: Files, items: 0, bytes: 0 },
    Offer { part: PullRequest, items: 1, bytes: ALL },
    Offer { part: Checkpoint, items: 1, bytes: 200 },
    Offer { part: Chain, items: 1, bytes: 120 },
    Offer { part: CurrentTodos, items: 3, bytes: 80 },
    Offer { part: Subagents, items: 1, bytes: 80 },
];

/// The rest, by what a successor gains from each byte.
pub(super) const REST: &[Offer] = &[
    // The task, whole.
    Offer { part: Requests, items: 6, bytes: 700 },
    Offer { part: Directions, items: 2, bytes: 160 },
    Offer { part: Narration, items: 2, bytes: 240 },
    Offer { part: Checks, items: 1, bytes: 100 },
    Offer { part: Focus, items: 6, bytes: 600 },
    Offer { part: WholePlans, items: 2, bytes: ALL },
    Offer { part: ModelNotes, items: 2, bytes: 80 },
    Offer { part: Documents, items: 1, bytes: 400 },
    // The work in hand.
    Offer { part: LastReplies, items: 2, bytes: 400 },
    Offer { part: Rules, items: 10, bytes: 400 },
    Offer { part: Narration, items: 4, bytes: 350 },
    Offer { part: Files, items: 4, bytes: 0 },
    Offer { part: Turns, items: 5, bytes: 160 },
    Offer { part: Proposals, items: 2, bytes: 700 },
    Offer { part: LastReplies, items: 2, bytes: 800 },
    Offer { part: Details, items: 1, bytes: ALL },
    Offer { part: Stop, items: 3, bytes: 200 },
    Offer { part: Directions, items: 6, bytes: 240 },
    Offer { part: Setbacks, items: 3, bytes: 260 },
    Offer { part: NewEffects, items: 3, bytes: 60 },
    Offer { part: Subagents, items: 4, bytes: 200 },
    Offer { part: Outputs, items: 1, bytes: 300 },
    Offer { part: LastCalls, items: 5, bytes: 90 },
    Offer { part: Requests, items: 20, bytes: 2000 },
    Offer { part: Narration, items: 8, bytes: 500 },
    Offer { part: Checks, items: 3, bytes: 100 },
    Offer { part: NewFailures, items: 2, bytes: 80 },
    Offer { part: Directions, items: 12, bytes: 240 },
    Offer { part: Turns, items: 15, bytes: 240 },
    Offer { part: Conclusions, items: 4, bytes: 300 },
    Offer { part: Documents, items: 1, bytes: 3000 },
    Offer { part: Proposals, items: 2, bytes: 2500 },
    Offer { part: LastReplies, items: 2, bytes: 1500 },
    Offer { part: ModelNotes, items: 6, bytes: 120 },
    Offer { part: EarlierPlan, items: 1, bytes: 800 },
    // The state of the work, and what led to it.
    Offer { part: CurrentTodos, items: 12, bytes: 160 },
    Offer { part: Checkpoint, items: 1, bytes: 1500 },
    Offer { part: Rules, items: 30, bytes: 1200 },
    Offer { part: Narration, items: 16, bytes: 1200 },
    Offer { part: Subagents, items: 4, bytes: 700 },
    Offer { part: Effects, items: 4, bytes: 80 },
    Offer { part: Setbacks, items: 6, bytes: 400 },
    Offer { part: Directions, items: 20, bytes: 500 },
    Offer { part: LastTexts, items: 2, bytes: 300 },
    Offer { part: Conclusions, items: 10, bytes: 450 },
    Offer { part: Turns, items: 100, bytes: 240 },
    Offer { part: Outputs, items: 1, bytes: 900 },
    Offer { part: Documents, items: 2, bytes: 8000 },
    Offer { part: Files, items: 12, bytes: 0 },
    Offer { part: Failures, items: 4, bytes: 100 },
    Offer { part: Focus, items: ALL, bytes: 1500 },
    Offer { part: Turns, items: 40, bytes: 500 },
    Offer { part: Directions, items: ALL, bytes: 1000 },
    Offer { part: LastReplies, items: 2, bytes: 4000 },
    Offer { part: Proposals, items: 2, bytes: 8000 },
    Offer { part: Checks, items: 6, bytes: 140 },
    Offer { part: Claims, items: ALL, bytes: 120 },
    Offer { part: Effects, items: 10, bytes: 100 },
    Offer { part: Errors, items: 6, bytes: 120 },
    Offer { part: Files, items: 40, bytes: 0 },
    Offer { part: Conclusions, items: 30, bytes: 200 },
    Offer { part: Requests, items: ALL, bytes: ALL },
    Offer { part: Narration, items: 40, bytes: 4000 },
    Offer { part: LastTexts, items: 4, bytes: 600 },
    Offer { part: Conclusions, items: 20, bytes: 900 },
    Offer { part: CurrentSummary, items: 1, bytes: 1500 },
    Offer { part: Outputs, items: 3, bytes: 900 },
    Offer { part: LastCalls, items: ALL, bytes: 160 },
    Offer { part: ModelNotes, items: ALL, bytes: 200 },
    Offer { part: Subagents, items: 8, bytes: 2500 },
    Offer { part: EarlierPlan, items: 1, bytes: 4000 },
    Offer { part: Turns, items: ALL, bytes: 300 },
    Offer { part: Rules, items: ALL, bytes: ALL },
    Offer { part: EarlierNarration, items: 30, bytes: 400 },
    // Whatever is left to say.
    Offer { part: Proposals, items: ALL, bytes: ALL },
    Offer { part: Documents, items: ALL, bytes: ALL },
    Offer { part: Narration, items: ALL, bytes: ALL },
    Offer { part: LastReplies, items: 2, bytes: ALL },
    Offer { part: Stop, items: 3, bytes: 600 },
    Offer { part: Checks, items: 12, bytes: 140 },
    Offer { part: Failures, items: 12, bytes: 140 },
    Offer { part: Effects, items: 30, bytes: 140 },
    Offer { part: Errors, items: 12, bytes: 160 },
    Offer { part: LastTexts, items: ALL, bytes: 2000 },
    Offer { part: Turns, items: ALL, bytes: 2000 },
    Offer { part: Conclusions, items: ALL, bytes: 2500 },
    Offer { part: Subagents, items: ALL, bytes: ALL },
    Offer { part: Outputs, items: 1, bytes: 4000 },
    Offer { part: Chain, items: ALL, bytes: 2000 },
    Offer { part: EarlierPlan, items: 1, bytes: ALL },
    Offer { part: Files, items: ALL, bytes: 0 },
    Offer { part: Effects, items: ALL, bytes: 140 },
    Offer { part: Todos, items: 40, bytes: 200 },
    Offer { part: Summary, items: 1, bytes: 4000 },
    Offer { part: EarlierNarration, items: ALL, bytes: 2500 },
    Offer { part: Conclusions, items: ALL, bytes: ALL },
    Offer { part: Turns, items: ALL, bytes: ALL },
    Offer { part: Summary, items: 1, bytes: ALL },
];

impl Writer<'_> {
    /// Makes each offer in turn, until the page is full.
    pub(super) fn offer_all(&mut self, offers: &[Offer]) {
        for offer in offers {
            if self.page.is_full() {
                return;
            }
            self.offer(*offer);
        }
    }

    fn offer(&mut self, Offer { part, items, bytes }: Offer) {
        match part {
            Stop => self.stop(items, bytes),
            Details => self.details(),
            Requests => self.requests(items, bytes),
            Proposals => self.proposals(items, bytes),
            WholePlans => self.whole_plans(),
            Documents => self.documents(items, bytes),
            Rules => self.rules(items, bytes),
            Directions => self.directions(items, bytes),
            Turns => self.earlier_requests(items, bytes),
            Focus => self.focused_turns(items, bytes),
            ModelNotes => self.notes(items, bytes),
            Narration => self.narration(items, bytes),
            LastReplies => self.last_replies(items, bytes),
            LastCalls => self.last_calls(items, bytes),
            LastTexts => self.last_texts(items, bytes),
            Outputs => self.outputs(items, bytes),
            Subagents => self.subagents(items, bytes),
            Setbacks => self.setbacks(items, bytes),
            NewFailures => self.failures(Subset::Urgent, items, bytes),
            Failures => self.failures(Subset::All, items, bytes),
            Checks => self.checks(items, bytes),
            DoubtfulClaims => self.claims(Subset::Urgent, bytes),
            Claims => self.claims(Subset::All, bytes),
            Files => self.working_tree(items),
            PullRequest => self.pull_request(),
            NewEffects => self.effects(Subset::Urgent, items, bytes),
            Effects => self.effects(Subset::All, items, bytes),
            CurrentTodos => self.current_todos(items, bytes),
            Todos => self.todos(items, bytes),
            Checkpoint => self.checkpoint(bytes),
            Conclusions => self.conclusions(items, bytes),
            EarlierPlan => self.earlier_plan(bytes),
            EarlierNarration => self.earlier_narration(items, bytes),
            Errors => self.earlier_errors(items, bytes),
            CurrentSummary => self.current_summary(bytes),
            Summary => self.summary(bytes),
            Chain => self.chain(items, bytes),
        }
    }
}
