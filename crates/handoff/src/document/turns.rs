//! Gives each message of the conversation its one place on the page, and quotes it there.

use segue_session::{Line, Notice};

use super::page::Section::{Chain, Earlier, InHand, Task, Words};
use super::page::Slot;
use super::readback::label;
use super::{Writer, quote};
use crate::digest::{Proposal, Turn};
use crate::facts::{Message, Speaker};
use crate::language::outline::Interest;
use crate::language::pasted;

/// How much of a paste is shown once its turn has been answered.
const PASTE_BYTES: usize = 400;

/// How much of a template is shown, which is long and says the same every time, unless it is the task.
const TEMPLATE_BYTES: usize = 140;

/// How much of a template in the task is quoted. Its opening says what it is for.
const TASK_TEMPLATE_BYTES: usize = 1500;

/// The shortest request that is shown as a repeat. A shorter one costs no more than saying so.
const REPEAT_BYTES: usize = 80;

/// How many later turns are looked through for a repeat.
const REPEAT_REACH: usize = 200;

/// How much of its request goes with a reply, at least.
const REQUEST_BYTES: usize = 120;

/// The item of the chain's section that holds the request that began the work.
const BEGINNING: u64 = u64::MAX;

impl<'a> Writer<'a> {
    pub(super) fn turn(&self, index: usize) -> &'a Turn<'a> {
        &self.digest.turns[index]
    }

    /// The turns that are no part of the task, newest first.
    pub(super) fn earlier_turns(&self) -> impl Iterator<Item = usize> + Clone + use<'a> {
        let digest = self.digest;
        (0..digest.turns.len()).rev().filter(|index| !digest.task.holds(*index))
    }

    /// The slot of a turn's request. The task reads forwards, and all that came before it
    /// backwards.
    pub(super) fn request_slot(&self, index: usize) -> Slot {
        if self.digest.task.holds(index) {
            (Task, index as u64, 0)
        } else if self.beginning == Some(index) {
            (Chain, BEGINNING, 0)
        } else if self.is_direction(index) {
            (Words, newest_first(index), 0)
        } else {
            (Earlier, newest_first(index), 0)
        }
    }

    pub(super) fn offer_request(&mut self, index: usize, limit: usize) -> bool {
        let turn = self.turn(index);
        let slot = self.request_slot(index);
        let request = turn.request;
        let lead = if slot.0 == Chain { label::BEGINNING } else { "- " };
        let mut item = format!("{lead}{}", quote::pointer_to(request));
        for label in self.labels(turn, slot) {
            item.extend([" ", label]);
        }
        if request.is(&Notice::Handoff) {
            return self.page.offer(slot, item);
        }
        if let Some(later) = self.quoted_repeat(index) {
            return self.page.offer(slot, format!("{item} {}", label::repeat_of(later)));
        }
        if let Speaker::Human { command: Some(command), .. } = &request.speaker {
            item += &format!(" {}", quote::name(command));
        }
        let text = &request.text;
        let next = self.digest.turns.get(index + 1);
        let is_template = next.is_some_and(|next| request.is_template_of(next.request));
        let limit = match request.speaker {
            _ if is_template && slot.0 == Task => limit.min(TASK_TEMPLATE_BYTES),
            _ if slot.0 == Task || limit <= TEMPLATE_BYTES => limit,
            Speaker::Notice(Notice::Request) => TEMPLATE_BYTES,
            Speaker::Human { .. } if limit > PASTE_BYTES => limit.min(
                PASTE_BYTES + pasted::typed(text).iter().map(|typed| typed.len()).sum::<usize>(),
            ),
            _ => limit,
        };
        self.page.offer_excerpt(slot, text, limit, |limit| match request.speaker {
            Speaker::Notice(Notice::ApprovedPlan) => {
                format!("{item}{}", quote::message(text, limit, Interest::default()))
            }
            _ if is_template => format!("{item} {}", quote::opening(text, limit)),
            _ => format!("{item} {}", quote::request(text, limit)),
        })
    }

    fn labels(&self, turn: &Turn<'_>, (section, ..): Slot) -> impl Iterator<Item = &'static str> {
        let request = turn.request;
        let state = match section {
            _ if request.is_goal() && turn.is_open => Some(label::UNMET),
            _ if turn.is_open => None,
            _ if turn.was_cut_off() => Some(label::CUT_OFF),
            Task | Chain => Some(label::ANSWERED),
            _ => None,
        };
        let source = match &request.speaker {
            Speaker::Notice(Notice::Handoff) => Some(label::HANDOFF),
            Speaker::Notice(Notice::ApprovedPlan) => Some(label::APPROVED),
            Speaker::Notice(_) => Some(label::NOT_TYPED),
            _ if request.inherited => Some(label::TO_PARENT),
            _ => None,
        };
        state.into_iter().chain(source)
    }

    /// The line of the last request on the page that says the same as this long one, and comes after it.
    fn quoted_repeat(&self, index: usize) -> Option<Line> {
        let own = self.turn(index).request;
        if own.text.len() <= REPEAT_BYTES || self.digest.task.holds(index) {
            return None;
        }
        let is_it = |later: &usize| {
            let request = self.turn(*later).request;
            request.text == own.text
                && request.speaker == own.speaker
                && request.carried.is_none()
                && self.page.has(self.request_slot(*later))
        };
        let later = (index + 1..self.digest.turns.len()).take(REPEAT_REACH).rfind(is_it)?;
        Some(self.turn(later).request.line)
    }

    /// Quotes a message that followed the request of a turn: under that request, or as work in hand.
    pub(super) fn offer_reply(&mut self, index: usize, reply: &'a Message, limit: usize) -> bool {
        let turn = self.turn(index);
        let is_own = |message: &Message| std::ptr::eq(message, reply);
        let part = 1 + turn.rest.iter().rposition(is_own).unwrap_or(0) as u64;
        let proposal = self.digest.task.proposals.iter().find(|known| is_own(known.message));
        let closes = !turn.is_open && turn.replies().next_back().is_some_and(is_own);
        let in_task = self.digest.task.holds(index);
        let (slot, lead) = if in_task && reply.is_assistant() && !closes && proposal.is_none() {
            ((InHand, (index as u64) << 32 | part, 0), "- ")
        } else if in_task {
            self.offer_request(index, REQUEST_BYTES);
            ((Task, index as u64, part), label::REPLY)
        } else if reply.is(&Notice::Choice) {
            ((Words, newest_first(index) - part, 0), "- ")
        } else {
            self.offer_earlier_item(index);
            ((Earlier, newest_first(index), part), label::REPLY)
        };
        let item = format!("{lead}{}", quote::pointer_to(reply));
        let interest = Interest {
            picked: proposal.map_or(&[], |proposal| &proposal.picked),
            in_question: in_task,
        };
        let text = &reply.text;
        self.page.offer_excerpt(slot, text, limit, |limit| match &reply.speaker {
            Speaker::Notice(Notice::Choice) => {
                format!("{item} {} {}", label::CHOICE, quote::choice(text, limit))
            }
            Speaker::Notice(_) => {
                format!("{item} {}{}", label::PLAN, quote::message(text, limit, interest))
            }
            _ => format!("{item}{}", quote::message(text, limit, interest)),
        })
    }

    pub(super) fn offer_proposal(&mut self, proposal: &Proposal<'a>, limit: usize) -> bool {
        if proposal.message.is_request() {
            self.offer_request(proposal.turn, limit)
        } else {
            self.offer_reply(proposal.turn, proposal.message, limit)
        }
    }

    /// The line of an earlier turn that its replies stand under.
    fn offer_earlier_item(&mut self, index: usize) {
        let slot = (Earlier, newest_first(index), 0);
        if self.offer_request(index, REQUEST_BYTES) && !self.page.has(slot) {
            let pointer = quote::pointer_to(self.turn(index).request);
            self.page.offer(slot, format!("- {pointer} {}", label::QUOTED_ELSEWHERE));
        }
    }
}

/// The number of a turn's item in a section that reads backwards. The numbers just below it are free.
pub(super) fn newest_first(index: usize) -> u64 {
    u64::MAX - ((index as u64) << 32)
}
