//! Adds the work of a subagent, or of an earlier session in the chain, to a session's own.

use foldhash::HashSet;
use segue_session::{Ending, Line};

use super::{Facts, Place};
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
            self.places_mut().filter_map(|place| place.within.clone()).collect();
        earlier.retain_work(|place| place.within.as_ref().is_none_or(|at| !known.contains(at)));
        self.add_work(&mut earlier);
        self.interventions.append(&mut earlier.interventions);
        self.interventions.sort_unstable();
        self.todo_lists.extend(earlier.todo_lists.pop());
        self.documents.append(&mut earlier.documents);
        self.delegations.append(&mut earlier.delegations);
    }

    /// Keeps only the facts at these positions, of those that can be credited to another session.
    pub(crate) fn retain_work(&mut self, keeps: impl Fn(&Place) -> bool) {
        self.edits.retain(|edit| keeps(&edit.place));
        self.checks.retain(|check| keeps(&check.place));
        self.effects.retain(|effect| keeps(&effect.place));
        self.kills.retain(|kill| keeps(&kill.place));
        self.pull_requests.retain(|request| keeps(&request.place));
        self.reverts.retain(|revert| keeps(&revert.place));
        self.todo_lists.retain(|list| keeps(&list.place));
        self.documents.retain(|document| keeps(&document.place));
        self.delegations.retain(|delegation| keeps(&delegation.place));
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
        let call = |place: &Place| (place.line, place.sequence.0);
        let mut calls: Vec<_> = self.places_mut().map(|place| call(place)).collect();
        calls.extend(self.interventions.iter().map(|(line, (call, _))| (*line, *call)));
        calls.sort_unstable();
        calls.dedup();
        let rank = |call| calls.partition_point(|earlier| *earlier < call) as u32;
        for (own_line, (call, _)) in &mut self.interventions {
            *call = rank((*own_line, *call));
            *own_line = line;
        }
        for place in self.places_mut() {
            place.sequence.0 = rank(call(place));
            let own_line = std::mem::replace(&mut place.line, line);
            place.within.get_or_insert_with(|| Box::new((name.to_owned(), own_line)));
        }
    }

    fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        (self.edits.iter_mut().map(|edit| &mut edit.place))
            .chain(self.checks.iter_mut().map(|check| &mut check.place))
            .chain(self.effects.iter_mut().map(|effect| &mut effect.place))
            .chain(self.kills.iter_mut().map(|kill| &mut kill.place))
            .chain(self.pull_requests.iter_mut().map(|request| &mut request.place))
            .chain(self.reverts.iter_mut().map(|revert| &mut revert.place))
            .chain(self.todo_lists.iter_mut().map(|list| &mut list.place))
            .chain(self.documents.iter_mut().map(|document| &mut document.place))
            .chain(self.delegations.iter_mut().map(|delegation| &mut delegation.place))
    }
}
