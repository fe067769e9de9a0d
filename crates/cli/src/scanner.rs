//! Archives what is new on a thread of its own, for the faces that stay open.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{SyncSender, sync_channel};

use segue_core::{Progress, ScanRequest};

use crate::failure::Failure;
use crate::surroundings::Surroundings;

pub(crate) struct Scanner {
    wishes: SyncSender<(PathBuf, bool)>,
    bytes: Arc<Bytes>,
}

#[derive(Default)]
struct Bytes {
    done: AtomicU64,
    total: AtomicU64,
}

impl Scanner {
    /// After each scan, `tell` hears whether it read anything.
    pub(crate) fn start(
        surroundings: Surroundings,
        tell: impl Fn(Result<bool, Failure>) + Send + 'static,
    ) -> Self {
        let ((wishes, wished), bytes) =
            (sync_channel::<(PathBuf, bool)>(1), Arc::<Bytes>::default());
        let progress = bytes.clone();
        std::thread::spawn(move || {
            crate::background::yield_thread();
            for (project, all) in wished {
                let request = ScanRequest {
                    paths: &[],
                    all,
                    check: false,
                    embed: false,
                    no_calibrate: false,
                    progress: &*progress,
                };
                let scan = surroundings.start_in(project).and_then(|history| {
                    Ok(history.view().invocation.archives_unasked()
                        && segue_core::scan(&history, &request)?.read > 0)
                });
                progress.total.store(0, Relaxed);
                tell(scan);
            }
        });
        Self { wishes, bytes }
    }

    /// It is dropped if one is waiting already.
    pub(crate) fn scan(&self, project: PathBuf, all: bool) {
        let _ = self.wishes.try_send((project, all));
    }

    /// How far the scan in hand is.
    pub(crate) fn percent(&self) -> Option<u64> {
        Some(
            (self.bytes.done.load(Relaxed) * 100)
                .checked_div(self.bytes.total.load(Relaxed))?
                .min(100),
        )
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
