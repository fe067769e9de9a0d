//! Logs commits for git's hook. They wait in a file that git ignores, so the tree stays clean, and
//! join the journal with the next note or checkpoint.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use segue_config::Invocation;
use segue_history::{Error, Result};
use segue_repo::{Checkout, Project};
use segue_session::text::{clean, shortened};

use super::format::{JournalEntry, read, write};
use super::layout::{self, LOCAL, TOP};
use crate::{Kind, MemoryError};

/// The most commits that wait. Beyond it the oldest go, and git still has them.
const MAX_WAITING: usize = 200;

const MAX_SUBJECT_BYTES: usize = 400;

/// Logs HEAD, if the user has asked for that in this project. A hooks folder may serve many.
pub fn log_commit(invocation: &Invocation) -> Result<()> {
    let settings = invocation.config.project(&invocation.cwd);
    if !invocation.is_enabled() || !settings.is_some_and(|(_, project)| project.git_hook) {
        return Ok(());
    }
    let here = Checkout::of(&invocation.cwd);
    let Some(commit) = segue_repo::commit(here.root(), "HEAD") else { return Ok(()) };
    let branch = Project::of(here.root()).branch().as_deref().map(clean);
    let ancestors = segue_repo::ancestors(here.root(), MAX_WAITING);
    let subject = shortened(&clean(&commit.subject), MAX_SUBJECT_BYTES);
    let entry = JournalEntry::new(Kind::Commit, &subject, Some(commit.authored));
    layout::write_once(&layout::create(here.root(), LOCAL)?.join(".gitignore"), "*\n")?;
    with_waiting(&here, |waiting| {
        // Amending, resetting and rebasing leave commits behind.
        waiting.retain(|earlier| {
            earlier.branch.is_some() && (earlier.branch != branch || is_among(earlier, &ancestors))
        });
        waiting.drain(..waiting.len().saturating_sub(MAX_WAITING));
        waiting.push(JournalEntry { branch, commit: Some(commit.id), ..entry });
        Ok(())
    })
}

/// Moves the waiting commits that are in this branch's history into the journal.
pub(super) fn take_in_commits(here: &Checkout, now: Timestamp) -> Result<()> {
    let is_any_waiting = layout::is_plain_folder(&here.root().join(TOP).join(LOCAL))
        && waiting_path(here).metadata().is_ok_and(|file| file.len() > 0);
    if !is_any_waiting {
        return Ok(());
    }
    let branch = Project::of(here.root()).branch();
    let ancestors = segue_repo::ancestors(here.root(), MAX_WAITING);
    with_waiting(here, |waiting| {
        let taken = waiting.extract_if(.., |entry| is_among(entry, &ancestors));
        let text = String::from_iter(taken.map(|entry| write(&entry)));
        waiting.retain(|entry| entry.branch != branch);
        if !text.is_empty() {
            layout::append(here, Kind::Note, &clean(&text), now)?;
        }
        Ok(())
    })
}

fn is_among(entry: &JournalEntry, commits: &[String]) -> bool {
    entry.commit.as_ref().is_some_and(|commit| commits.contains(commit))
}

fn waiting_path(here: &Checkout) -> PathBuf {
    here.root().join(TOP).join(LOCAL).join("commits.md")
}

/// Changes the list of waiting commits, with no other process in between.
fn with_waiting(
    here: &Checkout,
    change: impl FnOnce(&mut Vec<JournalEntry>) -> Result<()>,
) -> Result<()> {
    let path = waiting_path(here);
    if path.is_symlink() {
        return Err(MemoryError::JournalBlocked(path).into());
    }
    let (file, text) = lock_and_read(&path).map_err(Error::io("read", &path))?;
    let mut entries =
        read(&text, Kind::Commit, "").entries.into_iter().map(|(_, entry)| entry).collect();
    change(&mut entries)?;
    overwrite(file, &String::from_iter(entries.iter().map(write)))
        .map_err(Error::io("write", &path))
}

fn lock_and_read(path: &Path) -> io::Result<(File, String)> {
    let mut file =
        File::options().create(true).truncate(false).read(true).write(true).open(path)?;
    file.lock()?;
    let mut text = String::new();
    file.read_to_string(&mut text)?;
    Ok((file, text))
}

fn overwrite(mut file: File, text: &str) -> io::Result<()> {
    file.rewind()?;
    file.write_all(text.as_bytes())?;
    file.set_len(text.len() as u64)
}
