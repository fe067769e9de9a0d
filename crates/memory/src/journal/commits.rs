//! Logs commits for git's hook. They wait in a file that git ignores, so the tree stays clean, and
//! join the journal with the next note or checkpoint.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;

use crate::Kind;
use crate::journal::format::{Entry, read, write};
use segue_repo::{Checkout, Project};
use segue_session::text::{clean, shortened};

use super::files::{self, LOCAL, TOP};
use segue_history::View;
use segue_history::{Error, Result};

/// Past this, the oldest of the waiting commits go. Git still has them.
const MAX_WAITING: usize = 200;

/// Logs HEAD, if the user has asked for that in this project. A hooks folder may serve many.
pub fn log_commit(view: &View) -> Result<()> {
    let is_wanted = view.require_enabled().is_ok()
        && view
            .invocation
            .config
            .project(&view.invocation.cwd)
            .is_some_and(|(_, project)| project.git_hook);
    let here = Checkout::of(&view.invocation.cwd);
    let Some(commit) = is_wanted.then(|| segue_repo::commit(here.root(), "HEAD")).flatten() else {
        return Ok(());
    };
    let (branch, history) = (
        Project::of(here.root()).branch().as_deref().map(clean),
        segue_repo::ancestors(here.root(), MAX_WAITING),
    );
    let entry =
        Entry::new(Kind::Commit, &shortened(&clean(&commit.subject), 400), Some(commit.authored));
    files::write_once(&files::create(here.root(), LOCAL)?.join(".gitignore"), "*\n")?;
    with_waiting(&here, |waiting| {
        // Amending, resetting and rebasing leave commits behind.
        waiting.retain(|earlier| {
            earlier.branch.is_some() && (earlier.branch != branch || is_among(earlier, &history))
        });
        waiting.drain(..waiting.len().saturating_sub(MAX_WAITING));
        waiting.push(Entry { branch, commit: Some(commit.id), ..entry });
        Ok(())
    })
}

/// Those that are in this branch's history.
pub(super) fn take_in_commits(view: &View, here: &Checkout) -> Result<()> {
    let is_there = files::is_plain_folder(&here.root().join(TOP).join(LOCAL))
        && waiting_path(here).metadata().is_ok_and(|file| file.len() > 0);
    if !is_there {
        return Ok(());
    }
    let (branch, history) =
        (Project::of(here.root()).branch(), segue_repo::ancestors(here.root(), MAX_WAITING));
    with_waiting(here, |waiting| {
        let text: String = waiting
            .extract_if(.., |entry| is_among(entry, &history))
            .map(|entry| write(&entry))
            .collect();
        waiting.retain(|entry| entry.branch != branch);
        if text.is_empty() {
            Ok(())
        } else {
            files::append(here, Kind::Note, &clean(&text), view.invocation.now).map(drop)
        }
    })
}

fn is_among(entry: &Entry, history: &[String]) -> bool {
    entry.commit.as_ref().is_some_and(|commit| history.contains(commit))
}

fn waiting_path(here: &Checkout) -> PathBuf {
    here.root().join(TOP).join(LOCAL).join("commits.md")
}

/// Changes the file's entries, with no other process in between.
fn with_waiting(here: &Checkout, change: impl FnOnce(&mut Vec<Entry>) -> Result<()>) -> Result<()> {
    let path = waiting_path(here);
    if path.is_symlink() {
        return Err(crate::MemoryError::JournalBlocked(path).into());
    }
    let mut text = String::new();
    let opened =
        File::options().create(true).truncate(false).read(true).write(true).open(&path).and_then(
            |mut file| {
                file.lock()?;
                file.read_to_string(&mut text).map(|_| file)
            },
        );
    let mut file = opened.map_err(Error::io("read", &path))?;
    let mut entries: Vec<Entry> =
        read(&text, Kind::Commit, "").entries.into_iter().map(|(_, entry)| entry).collect();
    change(&mut entries)?;
    let text: String = entries.iter().map(write).collect();
    let written = file
        .rewind()
        .and_then(|()| file.write_all(text.as_bytes()))
        .and_then(|()| file.set_len(text.len() as u64));
    written.map_err(Error::io("write", &path))
}
