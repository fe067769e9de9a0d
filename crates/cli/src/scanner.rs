//! Archives what is new on a thread of its own, for the front ends that stay open.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{SyncSender, sync_channel};

use segue_core::{Progress, ScanRequest};

use crate::failure::Failure;
use crate::surroundings::Surroundings;

/// The handle of that thread.
pub(crate) struct Scanner {
    jobs: SyncSender<Job>,
    bytes: Arc<Bytes>,
}

struct Job {
    project: PathBuf,
    /// Scan every project.
    all: bool,
}

/// The progress of the scan in hand. The total is 0 between scans.
#[derive(Default)]
struct Bytes {
    done: AtomicU64,
    total: AtomicU64,
}

impl Scanner {
    /// Starts the thread. After each scan, `report` is told whether it read anything.
    pub(crate) fn start(
        surroundings: Surroundings,
        report: impl Fn(Result<bool, Failure>) + Send + 'static,
    ) -> Self {
        let (jobs, queue) = sync_channel::<Job>(1);
        let bytes = Arc::<Bytes>::default();
        let progress = bytes.clone();
        std::thread::spawn(move || {
            crate::background::yield_thread();
            for job in queue {
                let result = job.run(&surroundings, &progress);
                progress.total.store(0, Relaxed);
                report(result);
            }
        });
        Self { jobs, bytes }
    }

    /// Asks for a scan, unless one is waiting already.
    pub(crate) fn scan(&self, project: PathBuf, all: bool) {
        let _ = self.jobs.try_send(Job { project, all });
    }

    /// How far the scan in hand is.
    pub(crate) fn percent(&self) -> Option<u64> {
        let done = self.bytes.done.load(Relaxed);
        let percent = (done * 100).checked_div(self.bytes.total.load(Relaxed))?;
        Some(percent.min(100))
    }
}

impl Job {
    /// Whether it read anything.
    fn run(self, surroundings: &Surroundings, progress: &Bytes) -> Result<bool, Failure> {
        let history = surroundings.start_in(self.project)?;
        if !history.invocation().archives_unasked() {
            return Ok(false);
        }
        let request = ScanRequest {
            paths: &[],
            all: self.all,
            check: false,
            embed: false,
            no_calibrate: false,
            progress,
        };
        Ok(segue_core::scan(&history, &request)?.read > 0)
    }
}

impl Progress for Bytes {
    fn begin(&self, _: &'static str, bytes: u64) {
        self.done.store(0, Relaxed);
        self.total.store(bytes, Relaxed);
    }

    fn advance(&self, bytes: u64) {
        self.done.fetch_add(bytes, Relaxed);
    }
}
