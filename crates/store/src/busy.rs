//! Waits for locks that have no timeout of their own.

use std::time::{Duration, Instant};

use crate::{Error, Result};

const PAUSE: Duration = Duration::from_millis(5);

/// Makes the attempt once, and again while it fails with [`Error::Busy`] and there is time.
pub(crate) fn retry_while_busy(timeout: Duration, attempt: impl Fn() -> Result<()>) -> Result<()> {
    let deadline = Instant::now() + timeout;
    loop {
        match attempt() {
            Err(Error::Busy) if Instant::now() < deadline => std::thread::sleep(PAUSE),
            done => return done,
        }
    }
}
