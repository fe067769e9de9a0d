//! The section on side effects: what went through, what did not, and what may still be running.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::order::Subset;
use super::page::Section::Effects;
use super::{Writer, offer_each, quote};
use crate::facts::{CallText, Effect, EffectOutcome};
use crate::shell::{EffectKind, git};

const HEADING: &str = "## Side effects (do not repeat what went through)";

/// The item number of the pull request, which is printed after the side effects.
const PULL_REQUEST: u64 = 1 << 31;

/// How many of the newest side effects come first, whatever their kind.
const ALWAYS_NEWS: usize = 3;

/// How many calls without a result the handoff names at its top.
const OPEN_CALLS_NAMED: usize = 3;

impl<'a> Writer<'a> {
    /// The side effects that still matter, newest first, each with its item's number.
    pub(super) fn current_effects(&self) -> Vec<(u64, &'a Effect, EffectOutcome)> {
        let open_calls = &self.digest.facts.open_calls;
        let is_open_call = |effect: &Effect| {
            let mut named = open_calls.iter().rev().take(OPEN_CALLS_NAMED);
            effect.position.line > self.digest.finished_at
                && named.any(|open| open.line == effect.position.line)
        };
        let mut repeated = HashSet::default();
        let mut retried = HashSet::default();
        let mut current = Vec::new();
        for (index, (effect, outcome)) in self.digest.effects().into_iter().enumerate().rev() {
            let is_repeatable = matches!(effect.kind, EffectKind::Push | EffectKind::Process);
            let is_repeat = is_repeatable && !repeated.insert(&effect.call);
            let is_retried = !retried.insert(operation(effect)) && outcome == EffectOutcome::Failed;
            if !(is_repeat || is_retried || is_open_call(effect) || outcome == EffectOutcome::Ended)
            {
                current.push((index as u64, effect, outcome));
            }
        }
        current
    }

    /// Offers the side effects. What others can see comes before commits, which git shows anyway.
    pub(super) fn effects(&mut self, subset: Subset, count: usize, limit: usize) {
        let only_open = subset == Subset::Urgent;
        self.page.set_heading(Effects, HEADING);
        let mut effects = self.current_effects();
        effects
            .retain(|(_, effect, _)| !only_open || effect.position.line > self.digest.finished_at);
        let newest = match effects.get(ALWAYS_NEWS - 1) {
            Some((index, ..)) if !only_open => *index,
            _ => 0,
        };
        effects.sort_by_key(|(index, effect, _)| {
            Reverse((*index >= newest, effect.kind == EffectKind::Published))
        });
        offer_each(effects.into_iter().take(count), |(index, effect, outcome)| {
            let is_proven = outcome == EffectOutcome::Done && effect.evidence.is_some();
            let call = match &effect.call {
                // Git's confirmation holds the commit's message, so the command need not.
                CallText::Command(line) if is_proven && line.starts_with("git commit") => {
                    "`git commit`".to_owned()
                }
                call if is_proven && only_open => quote::call(call, limit / 3),
                call => quote::call(call, limit),
            };
            let state = match outcome {
                EffectOutcome::Done if is_proven => "",
                EffectOutcome::Done => " went through",
                EffectOutcome::Failed => " **failed**",
                EffectOutcome::Running => " started in the background, no end recorded",
                EffectOutcome::Ended => " has ended",
                EffectOutcome::Unknown if effect.outcome == EffectOutcome::Running => {
                    " started in the background, and may have ended"
                }
                EffectOutcome::Unknown => " (outcome not shown; check first)",
            };
            let mut text = format!("- {} {call}{state}", quote::pointer(&effect.position));
            if let Some((line, evidence)) = &effect.evidence {
                let pointer = quote::pointer_beside(&effect.position, *line);
                text += &format!(" → {pointer} {}", quote::output(evidence, limit.max(120)));
            }
            self.page.offer((Effects, index, 0), text)
        });
    }

    /// Offers the pull request that the session last opened or worked on.
    pub(super) fn pull_request(&mut self) {
        let Some(request) = self.digest.pull_request() else { return };
        self.page.set_heading(Effects, HEADING);
        let quoted = match git::pull_requests(&request.text).next() {
            Some((address, _)) => quote::output(address, 200),
            None => quote::command(&request.text, 60),
        };
        let pointer = quote::pointer_beside(&request.position, request.line);
        // The side effect that printed the address takes this item's place if there is room for it.
        let prints_it = |effect: &Effect| {
            effect.position == request.position
                && effect.evidence.as_ref().is_some_and(|(_, said)| said.contains(&request.text))
        };
        let effect = self.current_effects().into_iter().find(|(_, effect, _)| prints_it(effect));
        let slot = (Effects, effect.map_or(PULL_REQUEST, |(index, ..)| index), 0);
        if !self.page.has(slot) {
            self.page.offer(slot, format!("- The pull request in hand: {pointer} {quoted}"));
        }
    }
}

/// What a later attempt at the same thing has in common with this one, such as `gh pr merge 7`.
fn operation(effect: &Effect) -> Vec<&str> {
    let words = match effect.kind {
        EffectKind::Commit | EffectKind::Push => 2,
        EffectKind::Published | EffectKind::Process => 4,
    };
    match &effect.call {
        CallText::Command(line) => {
            line.split(' ').take(words).take_while(|word| !word.starts_with('-')).collect()
        }
        CallText::Tool(tool, _) => vec![tool],
        CallText::Question(_) | CallText::Edit(_) => Vec::new(),
    }
}
