//! The sections that quote the conversation: requests, rules, earlier turns and the agent's notes.

use std::cmp::Reverse;

use segue_session::{Ending, Notice};

use super::frame::LAST_REQUEST;
use super::page::Section::{Earlier, Narration, Requests, Rules, Stop, Summary};
use super::page::Slot;
use super::readback::{EARLIER_HEADING, REQUESTS_HEADING, RULES_HEADING, WITHDRAWN, repeat_of};
use super::{Writer, offer_each, quote};
use crate::digest::{Rule, Turn};
use crate::facts::{Message, Speaker, Statement};
use crate::language::pasted;
use crate::language::requests::{is_bare, is_substantive};

/// The parts of a turn's item, in the order in which they are printed.
const QUESTION: u8 = 1;
const FIRST_CHOICE: u8 = 2;
const REPLY: u8 = u8::MAX;

/// Requests that were taken over from another session come before this.
const FIRST_OWN_REQUEST: u64 = 1 << 16;

/// How much of the question is shown with a bare "yes".
const QUESTION_BYTES: usize = 220;

/// How much of a paste is shown once its turn has been answered.
const PASTE_BYTES: usize = 400;

/// A shorter request costs no more than saying that it is repeated.
const REPEAT_BYTES: usize = 80;

impl<'a> Writer<'a> {
    fn turns(&self) -> impl DoubleEndedIterator<Item = (usize, &'a Turn<'a>)> + Clone + use<'a> {
        self.digest.turns.iter().enumerate()
    }

    /// With no request open, the last one is what the agent's last words answer, and stands beside them.
    fn slot(&self, index: usize, part: u8) -> Slot {
        let turns = &self.digest.turns;
        match turns[index].is_open {
            true => (Requests, FIRST_OWN_REQUEST + index as u64, part),
            false if index + 1 == turns.len() => (Stop, LAST_REQUEST, part),
            false => (Earlier, index as u64, part),
        }
    }

    pub(super) fn offer_request(&mut self, index: usize, limit: usize) -> bool {
        let (turn, slot) = (&self.digest.turns[index], self.slot(index, 0));
        let Message { line, text, .. } = turn.request;
        let typed = || pasted::typed(text).iter().map(|typed| typed.len()).sum::<usize>();
        let limit = if turn.is_open || limit <= PASTE_BYTES {
            limit
        } else {
            limit.min(typed() + PASTE_BYTES)
        };
        let repeat = self.quoted_repeat(index).filter(|_| slot.0 == Earlier);
        let request = || match &turn.request.speaker {
            Speaker::Human { command: Some(command), .. } => {
                format!("{} {}", quote::name(command), quote::request(text, limit))
            }
            Speaker::Human { .. } if turn.request.inherited => {
                format!("(to the parent) {}", quote::request(text, limit))
            }
            Speaker::Human { .. } => quote::request(text, limit),
            Speaker::Notice(Notice::Handoff) => format!(
                "(pasted) {}",
                quote::opening(text.lines().next().unwrap_or_default(), limit)
            ),
            // A template is long and says the same every time, but an open one is the task in hand.
            _ => format!(
                "(not typed) {}",
                quote::opening(text, limit.min(if slot.0 == Earlier { 140 } else { 2000 }))
            ),
        };
        let request = repeat.map_or_else(request, |later| repeat_of(later.line));
        let lead = if slot.0 == Stop { "Last request," } else { "-" };
        let fate = if slot.0 == Earlier && turn.was_cut_off() { " (cut off)" } else { "" };
        let item = format!("{lead} {line}{fate} {request}");
        let fits =
            if repeat.is_some() { self.page.offer(slot, item) } else { self.page.grow(slot, item) };
        if slot.0 != Earlier || limit >= 300 {
            self.offer_question(index, limit.clamp(120, QUESTION_BYTES));
        }
        fits
    }

    /// The last request on the page that says the same as this long one, and comes after it.
    fn quoted_repeat(&self, index: usize) -> Option<&'a Message> {
        let own =
            Some(self.digest.turns[index].request).filter(|own| own.text.len() > REPEAT_BYTES)?;
        let is_it = |(later, turn): &(usize, &Turn<'_>)| {
            turn.request.text == own.text
                && turn.request.speaker == own.speaker
                && self.page.has(self.slot(*later, 0))
        };
        self.turns()
            .rev()
            .take_while(|(later, _)| *later > index)
            .find(is_it)
            .map(|(_, turn)| turn.request)
    }

    fn offer_question(&mut self, index: usize, limit: usize) {
        let turn = &self.digest.turns[index];
        if let Some(question) = turn.preceding.filter(|_| {
            matches!(turn.request.speaker, Speaker::Human { command: None, .. })
                && is_bare(&turn.request.text)
        }) {
            let text = format!(
                "  in reply to {} {}",
                question.line,
                quote::closing(&question.text, limit)
            );
            self.page.grow(self.slot(index, QUESTION), text);
        }
    }

    fn offer_reply(&mut self, index: usize, reply: Option<&Message>, limit: usize) -> bool {
        let is_last_words = |reply: &&Message| {
            self.digest.last_words().is_some_and(|last| std::ptr::eq(last, *reply))
        };
        let Some(reply) = reply.filter(|reply| !is_last_words(reply)) else { return true };
        let text = match limit >= 1000 && reply.text.contains('\n') {
            true => format!("  → {}:\n{}", reply.line, quote::block(&reply.text, limit)),
            false => format!("  → {} {}", reply.line, quote::opening(&reply.text, limit)),
        };
        self.page.grow(self.slot(index, REPLY), text)
    }

    /// The newest first, then from the oldest on: the work in hand is often in the first.
    pub(super) fn open_requests(&mut self, count: usize, limit: usize) {
        self.page.set_heading(Requests, REQUESTS_HEADING);
        let mut open = self
            .turns()
            .filter(|(index, _)| self.slot(*index, 0).0 != Earlier)
            .collect::<Vec<_>>()
            .into_iter();
        let order = open.next_back().into_iter().chain(open);
        offer_each(order.take(count), |(index, _)| self.offer_request(index, limit));
        self.inherited_requests(count, limit, |_| true);
    }

    pub(super) fn inherited_requests(
        &mut self,
        count: usize,
        limit: usize,
        is_wanted: impl Fn(&str) -> bool,
    ) {
        let requests = (0..)
            .zip(self.digest.inherited_requests())
            .filter(|(_, request)| is_wanted(&request.text));
        offer_each(requests.take(count), |(index, request)| {
            self.page.grow((Requests, index, 0), format!("- {}", quote::elsewhere(request, limit)))
        });
    }

    pub(super) fn first_replies(&mut self, limit: usize) {
        let open = self.turns().rev().filter(|(_, turn)| turn.is_open);
        offer_each(open, |(index, turn)| self.offer_reply(index, turn.replies().next(), limit));
    }

    /// The latest and the first request that name some work, since the very last and first often do not.
    pub(super) fn goal(&mut self, limit: usize) {
        self.page.set_heading(Earlier, EARLIER_HEADING);
        let mut goals = self
            .turns()
            .filter(|(_, turn)| turn.request.is_human() && is_substantive(&turn.request.text));
        for (index, _) in goals.next_back().into_iter().chain(goals.next()) {
            self.offer_request(index, limit);
        }
    }

    pub(super) fn last_finished_turn(&mut self, limit: usize) {
        let finished_at = self.digest.finished_at;
        let Some((index, turn)) = self.turns().rfind(|(_, turn)| !turn.is_open) else { return };
        self.offer_request(index, limit);
        self.offer_reply(index, turn.replies().rfind(|reply| reply.line <= finished_at), limit);
    }

    /// The turns about the topic in focus, each with the reply that says most about it.
    pub(super) fn focused_turns(&mut self, count: usize, limit: usize) {
        let mut turns: Vec<_> = self.turns().filter(|(_, turn)| turn.relevance > 0).collect();
        turns.sort_by_cached_key(|(index, turn)| Reverse((turn.relevance, *index)));
        offer_each(turns.into_iter().take(count), |(index, turn)| {
            let fits = self.offer_request(index, limit);
            self.offer_reply(
                index,
                turn.replies().max_by_key(|reply| reply.topics.count_ones()),
                limit.min(600),
            );
            fits
        });
    }

    pub(super) fn earlier_turns(&mut self, limit: usize) {
        offer_each(self.turns().rev().filter(|(_, turn)| !turn.is_open), |(index, _)| {
            self.offer_request(index, limit)
        });
    }

    /// What the user picked from menus, which are decisions as much as any that they typed.
    pub(super) fn choices(&mut self) {
        let choices = self.turns().rev().flat_map(|(index, turn)| {
            (FIRST_CHOICE..REPLY).zip(turn.choices()).map(move |choice| (index, choice))
        });
        offer_each(choices, |(index, (part, choice))| {
            let text = match choice.text.rsplit_once('\n') {
                Some((question, answer)) => {
                    format!("{} for {}", quote::output(answer, 160), quote::output(question, 140))
                }
                None => quote::output(&choice.text, 240),
            };
            self.page.offer(self.slot(index, part), format!("  {} chose {text}", choice.line))
        });
    }

    pub(super) fn answers(&mut self, limit: usize) {
        offer_each(self.turns().rev().filter(|(_, turn)| !turn.is_open), |(index, turn)| {
            self.page.has(self.slot(index, REPLY))
                || self.offer_reply(index, turn.replies().next_back(), limit)
        });
    }

    /// The most clearly worded first, and of those the newest. A rule is never shown without its withdrawal.
    pub(super) fn rules(&mut self, count: usize, limit: usize) {
        self.page.set_heading(Rules, RULES_HEADING);
        let mut rules: Vec<(u64, &Rule<'_>)> = (0..).zip(&self.digest.rules).collect();
        rules.sort_by_key(|(index, rule)| {
            Reverse((rule.withdrawal.is_none(), rule.statement.strength, *index))
        });
        let cite = |statement: &Statement| {
            let pointer = match &statement.origin {
                Some((session, line)) => format!("{} {line}", quote::name(session)),
                None => statement.line.to_string(),
            };
            format!("{pointer} {}", quote::opening(&statement.text, limit))
        };
        offer_each(rules.into_iter().take(count), |(index, rule)| {
            let withdrawal = rule.withdrawal.map(|later| format!("\n{WITHDRAWN}{}", cite(later)));
            self.page.offer(
                (Rules, index, 0),
                format!("- {}{}", cite(rule.statement), withdrawal.unwrap_or_default()),
            )
        });
    }

    pub(super) fn summary(&mut self, limit: usize) {
        self.page.set_heading(
            Summary,
            "## The agent's own summary at its last compaction (not checked)",
        );
        let last = self
            .digest
            .facts
            .messages
            .iter()
            .rfind(|message| message.speaker == Speaker::Compaction);
        if let Some(summary) = last.filter(|summary| !summary.text.is_empty()) {
            self.page.offer(
                (Summary, 0, 0),
                format!("{}:\n{}", summary.line, quote::block(&summary.text, limit)),
            );
        }
    }

    /// What the agent said along the way in a turn that it did not finish.
    pub(super) fn narration(&mut self, limit: usize) {
        self.page.set_heading(Narration, "## Agent's notes since the last request");
        let unfinished = !matches!(self.digest.ending, Ending::Finished | Ending::Question);
        let Some((_, turn)) =
            self.turns().rfind(|(_, turn)| unfinished && turn.replies().next().is_some())
        else {
            return;
        };
        let mut notes = turn
            .replies()
            .skip(usize::from(turn.is_open))
            .filter(|note| note.line > self.digest.finished_at)
            .collect::<Vec<_>>();
        notes.pop();
        offer_each(notes.into_iter().rev(), |note| {
            self.page.offer(
                (Narration, note.line.0.into(), 0),
                format!("- {} {}", note.line, quote::opening(&note.text, limit)),
            )
        });
    }

    pub(super) fn conversation_left_out(&self) -> [(usize, &'static str); 3] {
        let missing = self.turns().filter(|(index, _)| !self.page.has(self.slot(*index, 0)));
        let inherited = (0..self.digest.inherited_requests().count() as u64)
            .filter(|index| !self.page.has((Requests, *index, 0)));
        let rules =
            (0..self.digest.rules.len() as u64).filter(|index| !self.page.has((Rules, *index, 0)));
        [
            (
                missing.clone().filter(|(_, turn)| turn.is_open).count() + inherited.count(),
                "open request",
            ),
            (rules.count(), "rule"),
            (
                missing.filter(|(_, turn)| !turn.is_open && turn.request.is_human()).count(),
                "user turn",
            ),
        ]
    }
}
