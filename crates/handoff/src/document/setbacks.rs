//! Approaches that failed or were taken back, so that the next agent does not try them again.

use foldhash::HashSet;
use segue_session::text;

use super::page::Section::{Earlier, Setbacks};
use super::turns::newest_first;
use super::{Writer, offer_each, quote};
use crate::digest::Digest;
use crate::facts::{EffectOutcome, Message};
use crate::language::setbacks;

/// How many of the agent's last messages are looked through for setbacks, and how much of each.
const MAX_SEARCHED_MESSAGES: usize = 150;
const MAX_SEARCHED_BYTES: usize = 3000;

/// The item number of the first rejected side effect. Reverts are printed first, then rejected side
/// effects, then the agent's words.
const FIRST_REJECTED: u64 = 1 << 32;
const FIRST_SAID: u64 = 2 << 32;

/// Where the agent says that something failed or was taken back.
pub(super) struct Setback<'a> {
    turn: usize,
    part: u64,
    message: &'a Message,
    /// The words that say so, redacted.
    words: String,
}

/// The setbacks in the agent's last messages, newest first.
fn find_setbacks<'a>(digest: &Digest<'a>) -> Vec<Setback<'a>> {
    let messages = digest.turns.iter().enumerate().rev().flat_map(|(turn, held)| {
        let numbered = held.rest.iter().enumerate().rev();
        numbered.map(move |(index, message)| (turn, index as u64 + 1, message))
    });
    let said = messages.filter(|(.., message)| message.is_assistant()).take(MAX_SEARCHED_MESSAGES);
    said.filter_map(|(turn, part, message)| {
        setbacks::find(text::head(&message.text, MAX_SEARCHED_BYTES))?;
        // A secret may begin before the words do.
        let words = setbacks::find(&text::clean(&message.text))?.to_owned();
        Some(Setback { turn, part, message, words })
    })
    .collect()
}

impl Writer<'_> {
    /// What git took back, and what the agent said had not worked, newest first.
    pub(super) fn setbacks(&mut self, count: usize, limit: usize) {
        self.page.set_heading(Setbacks, "## Setbacks and reverts");
        let mut reverts = Vec::from_iter(&self.digest.facts.reverts);
        reverts.sort_by_key(|revert| &revert.position);
        offer_each(reverts.into_iter().enumerate().rev().take(count), |(index, revert)| {
            let item = format!(
                "- {} ran {}",
                quote::pointer(&revert.position),
                quote::command(&revert.command, 120)
            );
            self.page.offer((Setbacks, index as u64, 0), item)
        });
        self.rejected_effects(count);
        let digest = self.digest;
        let found = self.setbacks;
        let found = found.get_or_init(|| find_setbacks(digest));
        offer_each((FIRST_SAID..).zip(found).take(count), |(index, setback)| {
            let Setback { turn, part, message, ref words } = *setback;
            // What is said during the task, or is on the page already, grows where it stands.
            if digest.task.holds(turn) || self.page.has((Earlier, newest_first(turn), part)) {
                return self.offer_reply(turn, message, limit);
            }
            let item = format!("- {}", quote::pointer_to(message));
            self.page.offer_excerpt((Setbacks, index, 0), words, limit, |limit| {
                format!("{item} {}", quote::opening(words, limit))
            })
        });
    }

    /// Side effects that were refused, and then tried again, each reason once.
    fn rejected_effects(&mut self, count: usize) {
        let current =
            HashSet::from_iter(self.current_effects().into_iter().map(|(index, ..)| index));
        let mut seen = HashSet::default();
        let numbered = self.digest.effects().into_iter().enumerate().rev();
        let rejected = numbered.filter_map(|(index, (effect, outcome))| {
            let index = index as u64;
            let (line, reason) = effect.evidence.as_ref()?;
            let is_new = outcome == EffectOutcome::Failed
                && !current.contains(&index)
                && seen.insert(reason);
            if is_new { Some((index, effect, *line, reason)) } else { None }
        });
        offer_each(rejected.take(count), |(index, effect, line, reason)| {
            let item = format!(
                "- {} {} failed at that try: {} {}",
                quote::pointer(&effect.position),
                quote::call(&effect.call, 60),
                quote::pointer_beside(&effect.position, line),
                quote::output(reason, 160)
            );
            self.page.offer((Setbacks, FIRST_REJECTED + index, 0), item)
        });
    }
}
