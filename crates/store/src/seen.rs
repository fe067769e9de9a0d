//! How much of a session one machine has seen, without its text.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use jiff::Timestamp;
use segue_session::{Actor, Event, Kind, Line, LineRange, ParseResult, REDACTED, SessionName};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::memories::{from_json, to_json};
use crate::{Result, Store, StoredSession};

/// Stands for the words of a prompt that holds a secret, since two machines may redact it differently.
const ANY_WORDS: u32 = 0;

/// An outline of some copies of a session, by which new work is known in another copy. It is stored and sent as JSON.
///
/// Copies of the same work need not be equal: agents rewrite their transcripts, and machines read and redact
/// them with different versions of segue. But work that went on either has later events or, if it went another
/// way, starts with a prompt of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    last_time: Option<Timestamp>,
    last_line: Line,
    prompts: BTreeSet<Prompt>,
}

/// Hashes of when the user typed something, and of their words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Prompt(u32, u32);

impl Seen {
    /// Takes note of a redacted event.
    pub fn add(&mut self, event: &Event<'_>) {
        self.last_time = self.last_time.max(event.time);
        self.last_line = self.last_line.max(event.line);
        self.prompts.extend(Prompt::of(event));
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
    }

    /// Whether a redacted event of some copy is part of the work that was seen.
    pub fn has(&self, event: &Event<'_>) -> bool {
        let is_later = event.time > self.last_time || event.line > self.last_line;
        // The archive keeps no event without text of a transcript's earlier versions.
        event.text.is_empty()
            || (!is_later && Prompt::of(event).is_none_or(|prompt| self.has_prompt(prompt)))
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
    fn of(event: &Event<'_>) -> Option<Self> {
        let is_typed = match event.kind {
            Kind::Human { .. } => true,
            Kind::Call { .. } => event.actor == Actor::UserShell,
            _ => false,
        };
        if !is_typed {
            return None;
        }
        let when = match event.time {
            Some(time) => xxh3_64(&time.as_nanosecond().to_le_bytes()),
            None => event.line.0.into(),
        };
        let words = if event.text.contains(REDACTED) {
            ANY_WORDS
        } else {
            xxh3_64_with_seed(event.text.as_bytes(), when) as u32
        };
        Some(Self(when as u32, words))
    }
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
