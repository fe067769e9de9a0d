//! Earlier work: each turn with the conclusion of its reply, the last summary, and the sessions before.

use std::cmp::Reverse;

use foldhash::HashSet;
use segue_session::text::counted;

use super::page::Section::{Chain, Summary};
use super::{Writer, offer_each, quote};
use crate::facts::{Message, Speaker};
use crate::language::outline::Interest;

/// The shortest message that is quoted beside its turn's conclusion.
const MIN_NARRATION_BYTES: usize = 120;

impl<'a> Writer<'a> {
    pub(super) fn conclusions(&mut self, count: usize, limit: usize) {
        let turns = &self.digest.turns;
        let answered = (0..turns.len()).rev().filter(|index| !turns[*index].is_open);
        offer_each(answered.take(count), |index| {
            let turn = self.turn(index);
            let reply = turn.conclusion();
            // "Done." adds nothing to its request.
            match reply.filter(|reply| reply.text.contains(' ') || !reply.text.is_ascii()) {
                Some(reply) => self.offer_reply(index, reply, limit),
                None if self.is_only_a_rule(index) => true,
                None => self.offer_request(index, limit.min(200)),
            }
        });
    }

    pub(super) fn earlier_plan(&mut self, limit: usize) {
        if let Some(plan) = &self.digest.task.earlier_plan {
            self.offer_proposal(plan, limit);
        }
    }

    pub(super) fn earlier_narration(&mut self, count: usize, limit: usize) {
        let digest = self.digest;
        let replies = self
            .earlier_turns()
            .flat_map(|index| digest.turns[index].replies().rev().map(move |reply| (index, reply)));
        let telling = replies.filter(|(_, reply)| reply.text.len() >= MIN_NARRATION_BYTES);
        offer_each(telling.take(count), |(index, reply)| self.offer_reply(index, reply, limit));
    }

    /// The turns about the topic in focus, each with the reply that says most about it.
    pub(super) fn focused_turns(&mut self, count: usize, limit: usize) {
        let numbered = self.digest.turns.iter().enumerate();
        let mut turns: Vec<_> = numbered.filter(|(_, turn)| turn.relevance > 0).collect();
        turns.sort_by_key(|(index, turn)| Reverse((turn.relevance, *index)));
        offer_each(turns.into_iter().take(count), |(index, turn)| {
            let fits = self.offer_request(index, limit);
            if let Some(reply) = turn.replies().max_by_key(|reply| reply.topics.count_ones()) {
                self.offer_reply(index, reply, limit.min(600));
            }
            fits
        });
    }

    fn last_summary(&self) -> Option<&'a Message> {
        let mut messages = self.digest.facts.messages.iter();
        let last = messages.rfind(|message| message.speaker == Speaker::Compaction);
        last.filter(|summary| !summary.text.is_empty())
    }

    pub(super) fn current_summary(&mut self, limit: usize) {
        if self.last_summary().is_some_and(|summary| summary.line >= self.task_start()) {
            self.summary(limit);
        }
    }

    pub(super) fn summary(&mut self, limit: usize) {
        let Some(summary) = self.last_summary() else { return };
        let age = self.age_of(summary.line);
        let title = format!("## The agent's summary at its last compaction (not checked; {age})");
        self.page.set_heading(Summary, title);
        self.page.offer_excerpt((Summary, 0, 0), &summary.text, limit, |limit| {
            format!("{}{}", summary.line, quote::message(&summary.text, limit, Interest::default()))
        });
    }

    /// How much has happened in this session since a line, as a phrase.
    pub(super) fn age_of(&self, line: segue_session::Line) -> String {
        let facts = self.digest.facts;
        let later = facts.messages.iter().rev().take_while(|message| message.line > line);
        let turns = later.filter(|message| message.is_human()).count();
        let calls =
            counted(facts.calls.iter().rev().take_while(|call| **call > line).count(), "call");
        match turns {
            0 => format!("{calls} since"),
            _ => format!("{} and {calls} since", counted(turns, "user turn")),
        }
    }

    /// The sessions whose work it went on with, newest first, and the request that began that work.
    pub(super) fn chain(&mut self, count: usize, limit: usize) {
        let Some(link) = self.digest.link() else { return };
        self.page.set_heading(Chain, "## Earlier sessions of this work");
        let carried = self.digest.turns.iter().rev().filter_map(|turn| turn.request.session());
        let mut seen = HashSet::from_iter([&*link.session]);
        let before = Vec::from_iter(
            carried.filter(|name| seen.insert(name)).take(count - 1).map(quote::name),
        );
        let mut text =
            format!("It took over from {}, at {}.", quote::name(&link.session), link.line);
        if !before.is_empty() {
            text += &format!(" Before that: {}.", before.join(", "));
        }
        self.page.offer((Chain, 0, 0), text);
        if let Some(index) = self.beginning.filter(|index| !self.digest.task.holds(*index)) {
            self.offer_request(index, limit);
        }
    }
}
