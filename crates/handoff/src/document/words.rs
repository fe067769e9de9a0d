//! The user's words outside the task: rules, and the other turns that direct the agent.

use std::cmp::Reverse;

use segue_session::text;

use super::page::Section::{LiftedRules, Rules};
use super::readback::{heading, label};
use super::{Writer, offer_each, quote};
use crate::digest::{Digest, Rule, Turn};
use crate::facts::Statement;
use crate::language::requests::{is_substantive, subjects};
use crate::language::rules::{self, Strength};
use crate::language::{pasted, sentences};

/// How many of the last turns are weighed, and how much of each.
const MAX_WEIGHED_TURNS: usize = 120;
const MAX_WEIGHED_BYTES: usize = 4000;

/// The longest turn that counts as mere assent if it names nothing, such as "yes, please go ahead".
const MAX_NOD_BYTES: usize = 40;

/// The most typed stretches in a real turn. One with more is a log, some of whose lines look like
/// prose.
const MAX_TYPED_STRETCHES: usize = 3;

/// How many times longer a turn that directs the agent stays relevant than one that does not.
const DIRECTION_LIFETIMES: usize = 4;

/// How directive each of the last turns is apart from its rules, newest first.
pub(super) fn weigh(digest: &Digest<'_>) -> Vec<Strength> {
    let weight = |turn: &Turn<'_>| {
        let text = text::head(&turn.request.text, MAX_WEIGHED_BYTES);
        if !turn.request.is_human() || (text.len() <= MAX_NOD_BYTES && subjects(text).is_empty()) {
            return Strength::None;
        }
        // People write before a paste or after it. What lies between its parts is more of it.
        let mut typed = pasted::typed(text);
        if typed.len() > MAX_TYPED_STRETCHES {
            typed.drain(1..typed.len() - 1);
        }
        let rules = rules_in(digest, turn);
        let sentences = typed.into_iter().flat_map(sentences::split);
        let others = sentences
            .filter(|sentence| rules.iter().all(|(_, rule)| !rule.text.contains(sentence)));
        others.map(rules::directiveness).max().unwrap_or(Strength::None)
    };
    digest.turns.iter().rev().take(MAX_WEIGHED_TURNS).map(weight).collect()
}

/// The rules that were first said in this turn, with their numbers.
fn rules_in<'a>(digest: &Digest<'a>, turn: &Turn<'_>) -> Vec<(u64, &'a Statement)> {
    let request = turn.request;
    let is_here = |statement: &Statement| match &statement.origin {
        Some((session, line)) => request.line == *line && request.session() == Some(session),
        None => request.line == statement.line && request.carried.is_none(),
    };
    let statements = (0..).zip(digest.rules.iter().map(|rule| rule.statement));
    statements.filter(|(_, statement)| is_here(statement)).collect()
}

impl Writer<'_> {
    fn directiveness(&self, index: usize) -> Strength {
        self.weights.get(self.digest.turns.len() - 1 - index).copied().unwrap_or(Strength::None)
    }

    /// Whether the turn says something that may outlast it, besides any rule.
    pub(super) fn is_direction(&self, index: usize) -> bool {
        self.directiveness(index) >= Strength::Doubtful
    }

    /// Offers the rules: those in force before those that were lifted, then the most clearly
    /// worded, then the newest.
    pub(super) fn rules(&mut self, count: usize, limit: usize) {
        let mut rules: Vec<(u64, &Rule<'_>)> = (0..).zip(&self.digest.rules).collect();
        rules.sort_by_key(|(index, rule)| {
            Reverse((rule.withdrawal.is_none(), rule.statement.strength, *index))
        });
        self.page.set_heading(Rules, heading::RULES);
        self.page.set_heading(LiftedRules, heading::LIFTED_RULES);
        offer_each(rules.into_iter().take(count), |(index, rule)| {
            let mut item = format!("- {}", cite(rule.statement, limit));
            for later in &rule.exceptions {
                item += &format!("\n{}{}", label::EXCEPTION, cite(later, limit));
            }
            match rule.withdrawal {
                None => self.page.grow((Rules, index, 0), item),
                Some(later) => {
                    let item = format!("{item}\n{}{}", label::WITHDRAWN, cite(later, limit));
                    self.page.grow((LiftedRules, index, 0), item)
                }
            }
        });
    }

    /// Offers the turns that direct the agent: the most directive first, and of those the newest. A
    /// pick from a menu is one.
    pub(super) fn directions(&mut self, count: usize, limit: usize) {
        let recent = self.earlier_turns().take(MAX_WEIGHED_TURNS);
        let mut turns: Vec<usize> =
            recent.clone().filter(|index| self.is_direction(*index)).collect();
        turns.sort_by_key(|index| Reverse(self.directiveness(*index)));
        offer_each(turns.into_iter().take(count), |index| self.offer_request(index, limit));
        let digest = self.digest;
        let choices = recent
            .flat_map(|index| digest.turns[index].choices().map(move |choice| (index, choice)));
        offer_each(choices.take(count), |(index, choice)| {
            self.offer_reply(index, choice, limit.max(300))
        });
    }

    /// The earlier turns that say something by themselves: the one that began the work, then the least stale.
    pub(super) fn earlier_requests(&mut self, count: usize, limit: usize) {
        let digest = self.digest;
        let beginning = digest.beginning().filter(|index| !digest.task.holds(*index));
        let says_something = |index: &usize| {
            let request = digest.turns[*index].request;
            request.is_human() && is_substantive(&request.text)
        };
        let mut recent: Vec<(usize, usize)> =
            self.earlier_turns().take(MAX_WEIGHED_TURNS).enumerate().collect();
        recent.sort_by_key(|&(age, index)| {
            let is_missing = self.is_direction(index) && !self.page.has(self.request_slot(index));
            if is_missing { age / DIRECTION_LIFETIMES } else { age }
        });
        let recent = recent.into_iter().map(|(_, index)| index);
        let earlier = recent.chain(self.earlier_turns().skip(MAX_WEIGHED_TURNS));
        let turns = beginning.into_iter().chain(earlier.filter(says_something));
        offer_each(turns.take(count), |index| {
            self.is_only_a_rule(index) || self.offer_request(index, limit)
        });
    }

    /// Whether all that the turn says is on the page as a rule.
    pub(super) fn is_only_a_rule(&self, index: usize) -> bool {
        let turn = self.turn(index);
        if self.digest.turns.len() - index > MAX_WEIGHED_TURNS {
            return false;
        }
        let is_all = |(number, rule): &(u64, &Statement)| {
            rule.text == turn.request.text && self.page.has((Rules, *number, 0))
        };
        rules_in(self.digest, turn).iter().any(is_all)
    }

    pub(super) fn conversation_left_out(&self) -> [(usize, &'static str); 3] {
        let turns = 0..self.digest.turns.len();
        let missing = turns.filter(|index| !self.page.has(self.request_slot(*index)));
        let (open, answered): (Vec<_>, Vec<_>) =
            missing.partition(|index| self.turn(*index).is_open);
        let typed = answered
            .iter()
            .filter(|index| self.turn(**index).request.is_human() && !self.is_only_a_rule(**index));
        let standing = (0..).zip(&self.digest.rules).filter(|(_, rule)| rule.withdrawal.is_none());
        let rules = standing.filter(|(index, _)| !self.page.has((Rules, *index, 0)));
        [(open.len(), "open request"), (rules.count(), "rule"), (typed.count(), "user turn")]
    }
}

fn cite(statement: &Statement, limit: usize) -> String {
    let pointer = match &statement.origin {
        Some((session, line)) => format!("{} {line}", quote::name(session)),
        None => statement.line.to_string(),
    };
    format!("{pointer} {}", quote::opening(&statement.text, limit))
}
