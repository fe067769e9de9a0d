//! The server's thread that embeds what is new, at low priority. It ends with the server.

use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use crate::surroundings::Surroundings;

/// It waits for so long a silence, in which the refresh has time to archive what is new.
const QUIET: Duration = Duration::from_secs(2);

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
                let history = surroundings
                    .start_for_agent()
                    .ok()
                    .filter(|history| history.view().require_enabled().is_ok());
                if let Some(Err(error)) =
                    history.map(|history| segue_core::embed_small_backlog(&history))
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
