//! The work in hand: what the agent said during the task, and what its last commands printed.

use segue_session::Line;

use super::page::Section::{InHand, Output};
use super::{Writer, offer_each, quote, secrets};
use crate::facts::Message;

/// The shortest message that counts in full. A shorter message mostly announces the next call, as
/// "Now the tests:" does.
const MIN_TELLING_BYTES: usize = 70;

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
        let title = if digest.is_unfinished() {
            "## The work in hand (the agent's words, oldest first)"
        } else {
            "## The agent's words along the way"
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

    /// Offers what the agent said during the task, newest first. What only announces a call counts
    /// for half.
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

    /// Offers the output of the last commands of an unfinished turn.
    pub(super) fn outputs(&mut self, count: usize, limit: usize) {
        const COMMAND_BYTES: usize = 160;
        self.page.set_heading(Output, "## The last output");
        let finished_at = self.digest.finished_at;
        let outputs = self.digest.facts.outputs.iter().enumerate().rev();
        let current = outputs.filter(|(_, output)| {
            output.returned.line > finished_at && !secrets::may_be_in_line(&output.command)
        });
        offer_each(current.take(count), |(index, output)| {
            let returned = &output.returned;
            let item = format!(
                "- {} {}, {}:",
                output.position.line,
                quote::command(&output.command, COMMAND_BYTES),
                returned.line
            );
            self.page.offer_excerpt((Output, index as u64, 0), &returned.text, limit, |limit| {
                format!("{item}\n{}", quote::printed(&returned.text, limit))
            })
        });
    }

    /// The first line of the task in this session.
    pub(super) fn task_start(&self) -> Line {
        let first = self.digest.task.turns.first().map(|index| self.turn(*index));
        first.filter(|turn| !turn.is_carried()).map_or(Line(0), |turn| turn.request.line)
    }
}
