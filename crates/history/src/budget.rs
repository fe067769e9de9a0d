//! How much work a refresh may do.

use std::time::{Duration, Instant};

use segue_config::Config;

use crate::archive::BATCH_BYTES;

/// Each thread may hold a line of 32 MiB.
const MAX_THREADS: usize = 8;

/// The time that a command spends archiving when its answer does not depend on that.
const BEST_EFFORT: Duration = Duration::from_millis(15);

/// The limits of one refresh.
#[derive(Clone, Copy)]
pub struct Budget<'a> {
    /// No batch is begun after this.
    pub deadline: Option<Instant>,
    /// The answer does not depend on the refresh, so it uses one thread and begins nothing long.
    pub is_best_effort: bool,
    /// Transcripts that seem unchanged are compared with the archive too.
    pub is_thorough: bool,
    /// The least of a transcript that goes into one transaction.
    pub batch_bytes: u64,
    pub destination: Destination,
    pub progress: &'a dyn Progress,
}

/// Where a refresh puts what it reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Destination {
    Store,
    /// What the store will not take is held in memory for this run.
    StoreOrMemory,
    /// For a file from elsewhere, which only `scan` archives.
    Memory,
}

/// An observer of long work.
pub trait Progress: Sync {
    /// A stage with so many bytes to go through begins.
    fn begin(&self, _stage: &'static str, _bytes: u64) {}
    fn advance(&self, _bytes: u64) {}
    /// Says what cannot wait for the end, such as what is about to cost time, traffic or money.
    fn announce(&self, _sentence: &str) {}
}

impl Progress for () {}

impl Budget<'_> {
    /// All that is new, however long it takes.
    pub fn unlimited() -> Self {
        Self {
            deadline: None,
            is_best_effort: false,
            is_thorough: false,
            batch_bytes: BATCH_BYTES,
            destination: Destination::Store,
            progress: &(),
        }
    }

    /// As much as can be stored until then.
    pub fn until(deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..Self::unlimited() }
    }

    /// As much as can be read until then, for an answer that comes from the archive alone.
    pub fn for_answer(deadline: Instant) -> Self {
        Self { destination: Destination::StoreOrMemory, ..Self::until(deadline) }
    }

    /// A little, for a command that can answer from the transcripts.
    pub fn best_effort(config: &Config) -> Self {
        let deadline = Instant::now() + BEST_EFFORT.min(config.refresh);
        Self { is_best_effort: true, ..Self::until(deadline) }
    }

    pub(crate) fn has_time(&self) -> bool {
        self.deadline.is_none_or(|deadline| Instant::now() < deadline)
    }
}

/// How many threads heavy work is shared among.
pub fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS)
}
