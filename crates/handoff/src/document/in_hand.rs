//! The work in hand: what the agent said during the task, its last outputs, its subagents and its setbacks.

use segue_session::{Line, Outcome, text};

use super::page::Section::{Earlier, InHand, Output, Setbacks, Subagents};
use super::turns::newest_first;
use super::{Writer, offer_each, quote};
use crate::digest::Digest;
use crate::facts::{Delegation, Message};
use crate::language::setbacks;

/// How many of the agent's last messages are looked through for setbacks, and how much of each.
const MAX_SEARCHED_MESSAGES: usize = 150;
const MAX_SEARCHED_BYTES: usize = 3000;

/// A shorter message mostly announces the next call, as "Now the tests:" does.
const MIN_TELLING_BYTES: usize = 70;

/// The numbers of a section's second kind of item begin here.
const SECOND_KIND: u64 = 1 << 63;

/// Where the agent says that something failed or was taken back.
pub(super) struct Setback<'a> {
    turn: usize,
    part: u64,
    message: &'a Message,
    /// The words that say so, redacted.
    words: String,
}

/// Newest first.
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

impl<'a> Writer<'a> {
    /// What the agent said during the task, newest first, each with the index of its turn.
    fn task_replies(&self) -> impl Iterator<Item = (usize, &'a Message)> + use<'a> {
        let digest = self.digest;
        let turns = digest.task.turns.iter().rev();
        turns.flat_map(|index| digest.turns[*index].replies().rev().map(|reply| (*index, reply)))
    }

    /// The agent's last words, and then how it closed the last finished turn before those.
    pub(super) fn last_replies(&mut self, count: usize, limit: usize) {
        let digest = self.digest;
        let title = match digest.is_unfinished() {
            true => "## The work in hand (the agent's words, oldest first)",
            false => "## The agent's words along the way",
        };
        self.page.set_heading(InHand, title);
        let last = self.task_replies().next();
        let before = last.map_or(digest.turns.len(), |(index, _)| index);
        let finished = digest.turns[..before].iter().enumerate().rev();
        let previous = finished
            .filter(|(_, turn)| !turn.is_open && !turn.was_cut_off())
            .find_map(|(index, turn)| Some((index, turn.replies().next_back()?)));
        for (index, reply) in last.into_iter().chain(previous).take(count) {
            self.offer_reply(index, reply, limit);
        }
    }

    /// The newest first, but what only announces a call counts for half.
    pub(super) fn narration(&mut self, count: usize, limit: usize) {
        let is_unfinished = self.digest.is_unfinished();
        // A finished turn's last reply says what came of the rest.
        let mut halves = if is_unfinished { 2 * count } else { count / 2 };
        let digest = self.digest;
        let replies = self.task_replies().filter(|(index, reply)| {
            let turn = &digest.turns[*index];
            turn.proposal().is_none_or(|plan| !reply.text.contains(&plan.text))
        });
        let counted = replies.take_while(|(_, reply)| {
            let has_room = halves > 0;
            halves =
                halves.saturating_sub(if reply.text.len() < MIN_TELLING_BYTES { 1 } else { 2 });
            has_room
        });
        offer_each(counted, |(index, reply)| self.offer_reply(index, reply, limit));
    }

    /// The last commands of an unfinished turn.
    pub(super) fn outputs(&mut self, count: usize, limit: usize) {
        const COMMAND_BYTES: usize = 160;
        self.page.set_heading(Output, "## The last output");
        let finished_at = self.digest.finished_at;
        let outputs = self.digest.facts.outputs.iter().enumerate().rev();
        let current = outputs.filter(|(_, output)| output.returned.line > finished_at);
        offer_each(current.take(count), |(index, output)| {
            let returned = &output.returned;
            let item = format!(
                "- {} {}, {}:",
                output.place.line,
                quote::command(&output.command, COMMAND_BYTES),
                returned.line
            );
            self.page.offer_excerpt((Output, index as u64, 0), (&returned.text, limit), |limit| {
                format!("{item}\n{}", quote::printed(&returned.text, limit))
            })
        });
    }

    /// Those of the task, and earlier ones that have not ended, newest first. The rest come last.
    pub(super) fn subagents(&mut self, count: usize, limit: usize) {
        self.page.set_heading(Subagents, "## Subagents");
        let facts = self.digest.facts;
        let mut delegations: Vec<&Delegation> = facts.delegations.iter().collect();
        delegations.sort_by_key(|delegation| &delegation.place);
        let since = self.task_start();
        let is_current = |delegation: &Delegation| match &delegation.report {
            Some(report) if delegation.place.within.is_none() => {
                report.line >= since || report.outcome == Outcome::Running
            }
            _ => delegation.place.line >= since,
        };
        let numbered = delegations.into_iter().enumerate().rev();
        let wanted = numbered.filter(|(_, delegation)| {
            count > facts.delegations.len().max(8) || is_current(delegation)
        });
        offer_each(wanted.take(count), |(index, delegation)| {
            self.offer_subagent(index as u64, delegation, limit)
        });
        let unfinished = (SECOND_KIND..).zip(&facts.unfinished_subagents);
        offer_each(unfinished.take(count), |(index, said)| {
            let item = format!(
                "- One did not finish, and last said {} {}",
                quote::name(&said.session),
                said.line
            );
            self.page.offer_excerpt((Subagents, index, 0), (&said.text, limit), |limit| {
                format!("{item}{}", quote::report(&said.text, limit))
            })
        });
    }

    fn offer_subagent(&mut self, index: u64, delegation: &Delegation, limit: usize) -> bool {
        let Delegation { place, task, report, .. } = delegation;
        let state = match report.as_ref().map(|report| report.outcome) {
            None | Some(Outcome::Running) => "has not reported",
            Some(Outcome::Succeeded | Outcome::Unknown) => "returned",
            Some(Outcome::Failed(_)) => "failed",
            Some(Outcome::Interrupted) => "was stopped",
            Some(Outcome::Refused) => "was not started",
        };
        let task_bytes = (limit / 3).clamp(80, 600);
        let fits = self.page.offer_excerpt((Subagents, index, 0), (task, task_bytes), |limit| {
            format!("- {} {} {state}", quote::pointer(place), quote::opening(task, limit))
        });
        let Some(report) = report
            .as_ref()
            .filter(|report| report.outcome != Outcome::Running && !report.text.is_empty())
        else {
            return fits;
        };
        let item = format!("  → {}", quote::pointer_beside(place, report.line));
        self.page.offer_excerpt((Subagents, index, 1), (&report.text, limit), |limit| {
            format!("{item}{}", quote::report(&report.text, limit))
        })
    }

    /// The first line of the task in this session.
    pub(super) fn task_start(&self) -> Line {
        let first = self.digest.task.turns.first().map(|index| self.turn(*index));
        first.filter(|turn| !turn.is_carried()).map_or(Line(0), |turn| turn.request.line)
    }

    /// What git took back, and what the agent said had not worked, newest first.
    pub(super) fn setbacks(&mut self, count: usize, limit: usize) {
        self.page.set_heading(Setbacks, "## Setbacks and reverts");
        let mut reverts = Vec::from_iter(&self.digest.facts.reverts);
        reverts.sort_by_key(|revert| &revert.place);
        offer_each(reverts.into_iter().enumerate().rev().take(count), |(index, revert)| {
            let item = format!(
                "- {} ran {}",
                quote::pointer(&revert.place),
                quote::command(&revert.command, 120)
            );
            self.page.offer((Setbacks, index as u64, 0), item)
        });
        let (digest, found) = (self.digest, self.setbacks);
        let found = found.get_or_init(|| find_setbacks(digest));
        offer_each((SECOND_KIND..).zip(found).take(count), |(index, setback)| {
            let Setback { turn, part, message, ref words } = *setback;
            // What is said during the task, or is on the page already, grows where it stands.
            if digest.task.holds(turn) || self.page.has((Earlier, newest_first(turn), part)) {
                return self.offer_reply(turn, message, limit);
            }
            let item = format!("- {}", quote::pointer_to(message));
            self.page.offer_excerpt((Setbacks, index, 0), (words, limit), |limit| {
                format!("{item} {}", quote::opening(words, limit))
            })
        });
    }
}
