//! Adds the work of a subagent, or of an earlier session in the chain, to a session's own.

use foldhash::HashSet;
use segue_session::{Ending, Line};

use super::{Facts, Position};
use crate::Quotation;

impl Facts {
    /// Credits a subagent's edits, checks and side effects to this session, as of `line`.
    pub fn credit(&mut self, line: Line, name: &str, mut subagent: Facts) {
        if subagent.ending() != Some(Ending::Finished) {
            let last = subagent.messages.iter().rfind(|message| message.is_assistant());
            self.unfinished_subagents.extend(last.map(|last| Quotation {
                session: name.to_owned(),
                line: last.line,
                text: last.text.clone(),
            }));
        }
        subagent.move_to(line, name);
        self.add_work(&mut subagent);
    }

    /// Credits all that an earlier session did and kept to this one, which took over at `line`.
    pub(crate) fn credit_earlier(&mut self, line: Line, name: &str, mut earlier: Facts) {
        earlier.move_to(line, name);
        // Two links may lead to the same session.
        let known: HashSet<_> =
            self.positions_mut().filter_map(|position| position.within.clone()).collect();
        earlier
            .retain_work(|position| position.within.as_ref().is_none_or(|at| !known.contains(at)));
        self.add_work(&mut earlier);
        self.interventions.append(&mut earlier.interventions);
        self.interventions.sort_unstable();
        self.todo_lists.extend(earlier.todo_lists.pop());
        self.documents.append(&mut earlier.documents);
        self.delegations.append(&mut earlier.delegations);
    }

    /// Keeps only the facts at these positions, of those that can be credited to another session.
    pub(crate) fn retain_work(&mut self, keeps: impl Fn(&Position) -> bool) {
        self.edits.retain(|edit| keeps(&edit.position));
        self.checks.retain(|check| keeps(&check.position));
        self.effects.retain(|effect| keeps(&effect.position));
        self.kills.retain(|kill| keeps(&kill.position));
        self.pull_requests.retain(|request| keeps(&request.position));
        self.reverts.retain(|revert| keeps(&revert.position));
        self.todo_lists.retain(|list| keeps(&list.position));
        self.documents.retain(|document| keeps(&document.position));
        self.delegations.retain(|delegation| keeps(&delegation.position));
    }

    fn add_work(&mut self, other: &mut Facts) {
        self.edits.append(&mut other.edits);
        self.checks.append(&mut other.checks);
        self.effects.append(&mut other.effects);
        self.kills.append(&mut other.kills);
        self.pull_requests.append(&mut other.pull_requests);
        self.reverts.append(&mut other.reverts);
    }

    /// Moves every position to one line of another session, in the order that they had.
    fn move_to(&mut self, line: Line, name: &str) {
        let call = |position: &Position| (position.line, position.sequence.0);
        let mut calls: Vec<_> = self.positions_mut().map(|position| call(position)).collect();
        calls.extend(self.interventions.iter().map(|(line, (call, _))| (*line, *call)));
        calls.sort_unstable();
        calls.dedup();
        let rank = |call| calls.partition_point(|earlier| *earlier < call) as u32;
        for (own_line, (call, _)) in &mut self.interventions {
            *call = rank((*own_line, *call));
            *own_line = line;
        }
        for position in self.positions_mut() {
            position.sequence.0 = rank(call(position));
            let own_line = std::mem::replace(&mut position.line, line);
            position.within.get_or_insert_with(|| Box::new((name.to_owned(), own_line)));
        }
    }

    fn positions_mut(&mut self) -> impl Iterator<Item = &mut Position> {
        (self.edits.iter_mut().map(|edit| &mut edit.position))
            .chain(self.checks.iter_mut().map(|check| &mut check.position))
            .chain(self.effects.iter_mut().map(|effect| &mut effect.position))
            .chain(self.kills.iter_mut().map(|kill| &mut kill.position))
            .chain(self.pull_requests.iter_mut().map(|request| &mut request.position))
            .chain(self.reverts.iter_mut().map(|revert| &mut revert.position))
            .chain(self.todo_lists.iter_mut().map(|list| &mut list.position))
            .chain(self.documents.iter_mut().map(|document| &mut document.position))
            .chain(self.delegations.iter_mut().map(|delegation| &mut delegation.position))
    }
}
