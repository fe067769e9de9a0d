//! The server's thread that embeds what is new, at low priority. It ends with the server.

use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use crate::surroundings::Surroundings;

/// The silence after a call that the thread waits for, in which the refresh has time to archive
/// what is new.
const QUIET: Duration = Duration::from_secs(2);

/// The handle of that thread.
#[derive(Clone)]
pub(super) struct Worker(Sender<Surroundings>);

impl Worker {
    pub(super) fn start() -> Self {
        let (sender, calls) = channel::<Surroundings>();
        std::thread::spawn(move || {
            crate::background::yield_thread();
            while let Ok(first) = calls.recv() {
                let surroundings =
                    std::iter::from_fn(|| calls.recv_timeout(QUIET).ok()).last().unwrap_or(first);
                if let Ok(history) = surroundings.start_for_agent()
                    && history.view().require_enabled().is_ok()
                    && let Err(error) = segue_core::embed_small_backlog(&history)
                {
                    surroundings.log(&format!("embedding: {error}"));
                }
            }
        });
        Self(sender)
    }

    pub(super) fn wake(&self, surroundings: &Surroundings) {
        // If the thread has gone, searches say what is not embedded.
        let _ = self.0.send(surroundings.clone());
    }
}
