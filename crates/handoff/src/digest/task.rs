//! Works out which turns make up the task: the last request that stands alone, and all that followed it.

use segue_session::{Delivery, Notice};

use super::Turn;
use crate::facts::{Message, Speaker};
use crate::language::outline::{has_items, is_plan};
use crate::language::requests::{
    is_substantive, mentions_plan, picked_labels, refers_back, says_only_to_go_on, says_to_go_on,
};

/// How many answered turns a chain of "yes" and "do it" is followed back through.
const MAX_STEPS_BACK: usize = 4;

/// How many turns before the task a plan may stand, and still be taken for the work's.
const MAX_TURNS_TO_PLAN: usize = 12;

/// The work that the session was last asked to do.
pub(crate) struct Task<'a> {
    /// Indexes of turns, in order.
    pub(crate) turns: Vec<usize>,
    /// What its requests approve or pick from, newest first.
    pub(crate) proposals: Vec<Proposal<'a>>,
    /// The last plan that the user approved, if it is no part of the task.
    pub(crate) earlier_plan: Option<Proposal<'a>>,
}

/// A plan, or a reply of the agent's that the user's next request refers to.
pub(crate) struct Proposal<'a> {
    /// The index of the turn that holds it.
    pub(crate) turn: usize,
    pub(crate) message: &'a Message,
    /// The labels of the items that the user named.
    pub(crate) picked: Vec<String>,
    /// It lays out steps or options, which are of little use in part.
    pub(crate) has_items: bool,
}

impl<'a> Task<'a> {
    pub(super) fn of(turns: &[Turn<'a>]) -> Self {
        let first = first_turn(turns);
        let unmet_goal = (0..first).rfind(|index| turns[*index].is_open);
        let mut task = Self {
            turns: unmet_goal.into_iter().chain(first..turns.len()).collect(),
            proposals: (first..turns.len()).rev().filter_map(|at| proposal(turns, at)).collect(),
            earlier_plan: None,
        };
        if task.proposals.iter().any(Proposal::is_plan) {
            return task;
        }
        let names_plan = turns[first..].iter().any(|turn| {
            let request = turn.request;
            request.is_human() && refers_back(&request.text) && mentions_plan(&request.text)
        });
        let goes_on = turns[first..].iter().any(|turn| asks_to_go_on(turn.request));
        let mut earlier = (first.saturating_sub(MAX_TURNS_TO_PLAN)..first).rev();
        // "Implement the plan" approves one that was passed over for a question or two.
        let plan = earlier.find_map(|index| {
            let unanswered = || if names_plan { last_word(turns, index) } else { None };
            proposal(turns, index).or_else(unanswered).filter(Proposal::is_plan)
        });
        match plan {
            Some(plan) if names_plan || goes_on => {
                task.turns.extend([plan.turn, plan.turn + 1]);
                task.turns.sort_unstable();
                task.turns.dedup();
                task.proposals.insert(0, plan);
            }
            plan => task.earlier_plan = plan,
        }
        task
    }

    pub(super) fn has_plan(&self) -> bool {
        self.earlier_plan.is_some() || self.proposals.iter().any(Proposal::is_plan)
    }

    pub(crate) fn holds(&self, turn: usize) -> bool {
        self.turns.binary_search(&turn).is_ok()
    }
}

impl Proposal<'_> {
    pub(crate) fn is_plan(&self) -> bool {
        !self.message.is_assistant() || is_plan(&self.message.text)
    }
}

/// The first open turn, or else the last, and from there back to a request that stands alone.
fn first_turn(turns: &[Turn<'_>]) -> usize {
    let open = turns.iter().position(|turn| turn.is_open && !turn.request.is_goal());
    let mut first = open.unwrap_or(turns.len().saturating_sub(1));
    // The words that were typed into a template say whether it stands alone.
    if turns.get(first + 1).is_some_and(|next| turns[first].request.is_template_of(next.request)) {
        first += 1;
    }
    let mut steps = 0;
    while first > 0
        && steps < MAX_STEPS_BACK
        && (!stands_alone(turns[first].request)
            || joined(&turns[first - 1], &turns[first])
            || awaits_approval(&turns[first - 1]))
    {
        steps += usize::from(!asks_to_go_on(turns[first].request));
        first -= 1;
    }
    let has_template = first > 0 && turns[first - 1].request.is_template_of(turns[first].request);
    first - usize::from(has_template)
}

fn stands_alone(request: &Message) -> bool {
    let text = &request.text;
    request.is_goal()
        || (request.is_human()
            && is_substantive(text)
            && !refers_back(text)
            && !says_to_go_on(text))
}

/// Whether a request was typed while the agent was at work on the one before, and so adds to it.
fn joined(before: &Turn<'_>, turn: &Turn<'_>) -> bool {
    let is_mid_turn =
        matches!(turn.request.speaker, Speaker::Human { delivery: Delivery::MidTurn, .. });
    is_mid_turn && before.is_open == turn.is_open
}

/// Whether a turn closed on a plan that was asked for or that asks for leave, so that the next request answers it.
fn awaits_approval(turn: &Turn<'_>) -> bool {
    if turn.was_cut_off() {
        return false;
    }
    let asks_for_plan = || {
        turn.request
            .text
            .to_lowercase()
            .split(|c: char| !c.is_alphabetic())
            .any(|word| word == "plan")
            && !refers_back(&turn.request.text)
    };
    let last = turn.replies().next_back();
    turn.proposal().is_some()
        || last.is_some_and(|last| {
            is_plan(&last.text) && (last.text.ends_with('?') || asks_for_plan())
        })
}

fn asks_to_go_on(request: &Message) -> bool {
    request.is(&Notice::Handoff) || (request.is_human() && says_only_to_go_on(&request.text))
}

/// The plan that opens this turn, or what the turn put to the user if the next request takes that up.
fn proposal<'a>(turns: &[Turn<'a>], index: usize) -> Option<Proposal<'a>> {
    let turn = &turns[index];
    let next = turns.get(index + 1).map(|next| next.request);
    let is_approved = |plan: &Message| plan.is(&Notice::ApprovedPlan);
    if next.is_some_and(is_approved) {
        return None;
    }
    if is_approved(turn.request) && turn.proposal().is_none() {
        return Some(Proposal {
            turn: index,
            message: turn.request,
            picked: Vec::new(),
            has_items: true,
        });
    }
    // "Go on" approves a plan, but not the last thing said before a limit.
    let answer = next.filter(|next| {
        let follows_reply = !turn.is_open && !turn.was_cut_off();
        follows_reply
            && (asks_to_go_on(next)
                || (next.is_human() && refers_back(&next.text))
                || awaits_approval(turn))
    });
    let mut proposal = last_word(turns, index)?;
    match answer {
        Some(answer) if answer.is_human() => proposal.picked = picked_labels(&answer.text),
        None if proposal.message.is_assistant() => return None,
        _ => {}
    }
    Some(proposal)
}

/// The plan that a turn put to the user, or else its last reply.
fn last_word<'a>(turns: &[Turn<'a>], index: usize) -> Option<Proposal<'a>> {
    let message = turns[index].proposal().or_else(|| turns[index].replies().next_back())?;
    let has_items = !message.is_assistant() || has_items(&message.text);
    Some(Proposal { turn: index, message, picked: Vec::new(), has_items })
}
