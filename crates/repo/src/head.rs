//! Reads a worktree's HEAD and its log from the files of a git directory, in either of git's formats.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::reftable::Stack;

/// What the file `HEAD` names in a reftable repository, to keep older programs from using it.
const PLACEHOLDER_BRANCH: &str = ".invalid";

/// The branch that HEAD is on. `None` if it is detached.
pub(crate) fn branch(git_directory: &Path) -> Option<String> {
    let head = fs::read_to_string(git_directory.join("HEAD")).ok()?;
    let branch = head.trim().strip_prefix("ref: refs/heads/")?;
    if branch != PLACEHOLDER_BRANCH {
        return Some(branch.to_owned());
    }
    let target = Stack::open(git_directory)?.head_target()?;
    Some(target.strip_prefix("refs/heads/")?.to_owned())
}

/// The time of the latest entry in HEAD's log.
pub(crate) fn last_moved(git_directory: &Path) -> Option<Timestamp> {
    match log_file(git_directory).metadata() {
        Ok(metadata) => metadata.modified().ok()?.try_into().ok(),
        Err(_) => Stack::open(git_directory)?.last_head_entry()?.time(),
    }
}

/// The first entry in HEAD's log, as a line of `logs/HEAD`.
pub(crate) fn first_log_line(git_directory: &Path) -> Option<Vec<u8>> {
    match File::open(log_file(git_directory)) {
        Ok(log) => BufReader::new(log).split(b'\n').next()?.ok(),
        Err(_) => Some(Stack::open(git_directory)?.first_head_entry()?.line()),
    }
}

/// The time of the first entry in HEAD's log.
pub(crate) fn first_moved(git_directory: &Path) -> Option<Timestamp> {
    let line = first_log_line(git_directory)?;
    // Before the message comes `<email> seconds zone`.
    let line = String::from_utf8_lossy(&line);
    let seconds = line.split('\t').next()?.rsplit(' ').nth(1)?;
    Timestamp::from_second(seconds.parse().ok()?).ok()
}

fn log_file(git_directory: &Path) -> PathBuf {
    git_directory.join("logs").join("HEAD")
}
