//! Detects replayed history. Resuming in an editor can append the whole history again, with new
//! uuids and the old times.

use foldhash::HashSet;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Detects records that repeat earlier ones.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Replays {
    /// Each prompt's time and text, hashed.
    prompts: HashSet<u64>,
    replay: Replay,
}

/// Whether a replay is under way.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
enum Replay {
    #[default]
    None,
    /// The chain has restarted, and the next prompt will tell why.
    Possible,
    Until(Timestamp),
}

impl Replays {
    pub(super) fn chain_restarted(&mut self) {
        self.replay = Replay::Possible;
    }

    pub(super) fn prompts_seen(&self) -> usize {
        self.prompts.len()
    }

    /// Whether the record at `time` is a copy. `latest` is the latest time before it.
    pub(super) fn is_replayed(
        &mut self,
        prompt: Option<&str>,
        time: Option<Timestamp>,
        latest: Option<Timestamp>,
    ) -> bool {
        let seed = time.map_or(0, |time| time.as_millisecond() as u64);
        let is_known = prompt
            .map(|text| !self.prompts.insert(xxh3_64_with_seed(text.trim().as_bytes(), seed)));
        self.replay = match (self.replay, is_known) {
            (_, Some(false)) => Replay::None,
            (Replay::Possible, Some(true)) => latest.map_or(Replay::None, Replay::Until),
            (Replay::Until(end), _) if time > Some(end) => Replay::None,
            (replay, _) => replay,
        };
        matches!(self.replay, Replay::Until(_))
    }
}
