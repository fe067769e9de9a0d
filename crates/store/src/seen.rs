//! How much of a session one machine has seen, without its text.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use jiff::Timestamp;
use segue_session::{
    Actor, Event, Kind, Line, LineRange, Notice, ParseResult, REDACTED, SessionName,
};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::memories::{from_json, to_json};
use crate::wire::fingerprint;
use crate::{Result, Store, StoredSession};

/// Stands for the words of a prompt that holds a secret, since two machines may redact it differently.
const ANY_WORDS: u32 = 0;

/// An outline of some copies of a session, by which new work is known in another copy. It is stored and sent as JSON.
///
/// Copies of the same work need not be equal: agents rewrite their transcripts, and machines read and redact
/// them with different versions of segue. But work that went on has a later event, a prompt of its own, or a
/// step such as a reply or a call that matches none by its time and none by its words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    last_time: Option<Timestamp>,
    last_line: Line,
    prompts: BTreeSet<Prompt>,
    /// The [`moment`] of each other event.
    moments: BTreeSet<u32>,
    /// The [`wording`] of each event. The archive keeps one event of those with the same words on the same line,
    /// whatever their times, so that one has to stand for the others.
    wordings: BTreeSet<u32>,
}

/// Hashes of when the user typed something, and of their words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Prompt(u32, u32);

/// What an event says about the way that a session went.
enum Role {
    /// The user typed it.
    Prompt,
    /// Any other part of the work.
    Step,
    /// It only accompanies the work, and another version of segue may make no event of its record.
    Aside,
}

impl Seen {
    /// Takes note of a redacted event.
    pub fn add(&mut self, event: &Event<'_>) {
        self.last_time = self.last_time.max(event.time);
        self.last_line = self.last_line.max(event.line);
        match Role::of(event) {
            Role::Prompt => self.prompts.insert(Prompt::of(event)),
            // What is an aside to this version of segue may be a step to another.
            Role::Step | Role::Aside => self.moments.insert(moment(event)),
        };
        self.wordings.insert(wording(event));
    }

    /// Takes note of a transcript's last records, of which another reader may make events.
    pub fn add_end(&mut self, parsed: &ParseResult) {
        self.last_time = self.last_time.max(parsed.header.updated);
        self.last_line = self.last_line.max(parsed.last_line);
    }

    /// Takes note of all that another has seen.
    pub fn merge(&mut self, other: &Self) {
        self.last_time = self.last_time.max(other.last_time);
        self.last_line = self.last_line.max(other.last_line);
        self.prompts.extend(&other.prompts);
        self.moments.extend(&other.moments);
        self.wordings.extend(&other.wordings);
    }

    /// Whether a redacted event of some copy is part of the work that was seen.
    pub fn has(&self, event: &Event<'_>) -> bool {
        // The archive keeps no event without text of a transcript's earlier versions.
        if event.text.is_empty() {
            return true;
        }
        if event.time > self.last_time || event.line > self.last_line {
            return false;
        }
        match Role::of(event) {
            Role::Prompt => self.has_prompt(Prompt::of(event)),
            Role::Step => {
                self.moments.contains(&moment(event)) || self.wordings.contains(&wording(event))
            }
            Role::Aside => true,
        }
    }

    /// The time of the latest record that was seen.
    pub fn last_time(&self) -> Option<Timestamp> {
        self.last_time
    }

    fn has_prompt(&self, Prompt(when, words): Prompt) -> bool {
        let mut at_that_time = self.prompts.range(Prompt(when, u32::MIN)..=Prompt(when, u32::MAX));
        at_that_time.any(|seen| seen.1 == words || seen.1 == ANY_WORDS || words == ANY_WORDS)
    }
}

impl Prompt {
    fn of(event: &Event<'_>) -> Self {
        let when = moment(event);
        if event.text.contains(REDACTED) {
            return Self(when, ANY_WORDS);
        }
        Self(when, xxh3_64_with_seed(event.text.as_bytes(), when.into()) as u32)
    }
}

impl Role {
    fn of(event: &Event<'_>) -> Self {
        match event.kind {
            Kind::Human { .. } => Self::Prompt,
            Kind::Call { .. } if event.actor == Actor::UserShell => Self::Prompt,
            Kind::Notice(
                Notice::Request | Notice::Choice | Notice::ProposedPlan | Notice::ApprovedPlan,
            ) => Self::Step,
            Kind::Notice(_) => Self::Aside,
            _ => Self::Step,
        }
    }
}

/// A hash of an event's time, or else its line. Unlike its kind and its words, these are the same for every reader.
fn moment(event: &Event<'_>) -> u32 {
    match event.time {
        Some(time) => xxh3_64(&time.as_nanosecond().to_le_bytes()) as u32,
        None => event.line.0,
    }
}

/// A hash of an event's line and words.
fn wording(event: &Event<'_>) -> u32 {
    fingerprint(event) as u32
}

impl Store {
    /// What was seen of the other copies of a session that have been merged into this one.
    pub fn merged(&self, name: &SessionName) -> Result<Seen> {
        let sql = "SELECT seen FROM merged WHERE name = ?";
        Ok(self.rows(sql, [name.as_str()], from_json)?.pop().unwrap_or_default())
    }

    pub fn note_merged(&self, name: &SessionName, mut seen: Seen) -> Result<()> {
        seen.merge(&self.merged(name)?);
        self.write(|sql| {
            sql.execute("REPLACE INTO merged VALUES (?, ?)", (name.as_str(), to_json(&seen)))?;
            Ok(())
        })
    }

    /// Passes on every event that the archive has of a session: its own, and then the superseded ones.
    pub fn read_all(&self, stored: &StoredSession, mut sink: impl FnMut(&Event<'_>)) -> Result<()> {
        let mut pass_on = |event: Event<'_>| {
            sink(&event);
            ControlFlow::Continue(())
        };
        self.read(stored, 0, &mut pass_on)?;
        self.read_superseded(stored, LineRange::ALL, pass_on)
    }
}
