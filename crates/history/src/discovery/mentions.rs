//! Which of other projects' transcripts have still to be searched for mentions of a project.
//!
//! A session belongs to each repository whose files it changed, which only reading tells. Each change to an
//! unarchived transcript has a number, and a project's watermark is the range of numbers that it has searched.

use std::cmp::Reverse;

use segue_session::{SessionName, hash};
use segue_store::{Result, TranscriptQuery, TranscriptRow, TranscriptState, Watermark};

use super::Discovery;

/// The next transcripts to be searched for one project.
pub(crate) struct Unsearched {
    /// What the watermark is stored under.
    pub(crate) context: u64,
    /// `None` if the project has none yet.
    stored: Option<Watermark>,
    /// Those that changed after it, the earliest first, and before it, the latest first.
    above: Vec<(i64, SessionName)>,
    below: Vec<(i64, SessionName)>,
    /// Those whose changes have no numbers yet, the newest first.
    unsaved: Vec<SessionName>,
    /// The watermark that there is once all of them are settled.
    goal: Watermark,
    /// How many more there are.
    pub(crate) remaining: usize,
}

impl Discovery {
    /// About `count` of them. `context` is a hash of what is searched for. The project's own transcripts, known
    /// by their `own_changes` and their names, do not count as remaining.
    pub(crate) fn unsearched(
        &self,
        context: u64,
        count: usize,
        own_changes: &[i64],
        is_own: impl Fn(&SessionName) -> bool,
    ) -> Result<Unsearched> {
        let mut roots = Vec::from_iter(self.stores.keys());
        roots.sort();
        let context = hash(&(context, roots));
        let last = self.tables.ask(|store| store.last_change())?;
        let stored = self.tables.ask(|store| store.watermark(context))?;
        let watermark = stored.unwrap_or(Watermark { low: last, high: last });

        let query = TranscriptQuery::ChangedAfter { change: watermark.high, count };
        let above = self.tables.ask(|store| store.transcripts(query))?;
        let room = count - above.len();
        let query = TranscriptQuery::ChangedUpTo { change: watermark.low, count: room };
        let below = self.tables.ask(|store| store.transcripts(query))?;
        let mut goal = Watermark {
            low: below.last().map_or(watermark.low, |row| row.change - 1),
            high: above.last().map_or(watermark.high, |row| row.change),
        };
        let mut remaining = 0;
        if below.len() < room {
            goal.low = 0;
        } else {
            let own =
                own_changes.iter().filter(|change| **change <= goal.low || **change > goal.high);
            remaining =
                self.tables.ask(|store| store.count_beyond(goal))?.saturating_sub(own.count());
        }

        let is_new = |row: &&TranscriptRow| {
            row.change == 0 && row.state != TranscriptState::Archived && !is_own(&row.name)
        };
        let mut unsaved = Vec::from_iter(self.tables.unsaved().filter(is_new));
        unsaved.sort_by_key(|row| Reverse(row.modified));
        remaining += unsaved.len().saturating_sub(count);
        unsaved.truncate(count);
        let [above, below] = [above, below].map(|rows| {
            let known = rows.into_iter().filter(|row| self.stores.contains_key(&row.root));
            known.map(|row| (row.change, row.name)).collect()
        });
        let unsaved = unsaved.into_iter().map(|row| row.name.clone()).collect();
        Ok(Unsearched { context, stored, above, below, unsaved, goal, remaining })
    }
}

impl Unsearched {
    /// In the order in which they are to be searched. Some may be there twice.
    pub(crate) fn names(&self) -> impl Iterator<Item = &SessionName> {
        let stored = self.above.iter().chain(&self.below).map(|(_, name)| name);
        self.unsaved.iter().chain(stored)
    }

    /// The watermark that stops, on each side, at the first transcript that is still open.
    pub(crate) fn advanced(&self, is_open: impl Fn(&SessionName) -> bool) -> Watermark {
        let first_open = |changes: &[(i64, SessionName)]| {
            changes.iter().find(|(_, name)| is_open(name)).map(|(change, _)| *change)
        };
        Watermark {
            low: first_open(&self.below).unwrap_or(self.goal.low),
            high: first_open(&self.above).map_or(self.goal.high, |change| change - 1),
        }
    }

    /// Whether a watermark says more than the stored one.
    pub(crate) fn is_worth_storing(&self, watermark: Watermark) -> bool {
        self.stored != Some(watermark) && !(self.above.is_empty() && self.below.is_empty())
    }

    /// The transcripts that a watermark has left behind.
    pub(crate) fn covered_by(&self, watermark: Watermark) -> impl Iterator<Item = &SessionName> {
        let stored = self.above.iter().chain(&self.below);
        let covered =
            stored.filter(move |(change, _)| (watermark.low + 1..=watermark.high).contains(change));
        covered.map(|(_, name)| name)
    }
}
