//! Locks between processes, and waiting for them.

use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};

use backon::{BlockingRetryable, ConstantBuilder};

use crate::Error;

const PAUSE: Duration = Duration::from_millis(5);

/// A lock on a file, held until this is dropped or the process dies.
pub struct FileLock(File);

impl FileLock {
    /// Takes the lock alone, unless another process has it.
    pub fn exclusive(file: File) -> Result<Self, TryLockError> {
        file.try_lock()?;
        Ok(Self(file))
    }

    /// Takes a share in the lock, unless another process has it alone.
    pub(crate) fn shared(file: File) -> Result<Self, TryLockError> {
        file.try_lock_shared()?;
        Ok(Self(file))
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Closing is not enough. A child that another thread is starting has the file open until it runs its program.
        let _ = self.0.unlock();
    }
}

/// Makes the attempt once, and again while it fails with [`Error::Busy`] and there is time.
pub fn retry_while_busy<T>(
    timeout: Duration,
    attempt: impl Fn() -> Result<T, Error>,
) -> Result<T, Error> {
    let deadline = Instant::now() + timeout;
    attempt
        .retry(ConstantBuilder::new().with_delay(PAUSE).without_max_times())
        .when(|error| matches!(error, Error::Busy) && Instant::now() < deadline)
        .call()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_ends_with_its_guard_though_a_copy_of_its_file_stays_open() {
        for take in [FileLock::exclusive, FileLock::shared] {
            let named = tempfile::NamedTempFile::new().unwrap();
            let open = || File::open(named.path()).unwrap();
            let file = open();
            let _inherited = file.try_clone().unwrap();

            let lock = take(file).unwrap();
            assert!(matches!(FileLock::exclusive(open()), Err(TryLockError::WouldBlock)));
            drop(lock);
            assert!(FileLock::exclusive(open()).is_ok());
        }
    }
}
