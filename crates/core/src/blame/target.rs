//! What `blame` is asked about: a file, a line of one, or a commit.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use jiff::SignedDuration;
use segue_history::projects::checkout_of;
use segue_history::{Result, View};
use segue_repo::{Checkout, Commit};
use segue_store::{SessionId, SessionMetadata};

use crate::changed::{Changers, changers, changers_in};
use crate::error::UseCaseError;

/// How far a commit's time may be from that of the call that made it. Hooks and approvals come between.
pub(super) const COMMIT_DELAY: SignedDuration = SignedDuration::from_mins(2);

pub(super) struct Target {
    pub(super) project: Checkout,
    /// The path as it was typed. `None` for a commit.
    path: Option<String>,
    /// The text of the line that was named.
    pub(super) line: Option<String>,
    /// The commit that was named, or that last changed the line.
    pub(super) commit: Option<Commit>,
    pub(super) exists: bool,
}

impl Target {
    pub(super) fn of(typed: &str, view: &View) -> Result<Self> {
        let on_disk = |path: &str| view.invocation.path(Path::new(path));
        let (path, number) =
            if on_disk(typed).exists() { (typed, None) } else { split_line(typed) };
        let file = on_disk(path);
        let exists = file.exists();
        let mut target =
            Self { project: view.here().clone(), path: None, line: None, commit: None, exists };
        if !exists && let Some(commit) = segue_repo::commit(view.here().root(), typed) {
            return Ok(Self { commit: Some(commit), exists: true, ..target });
        }
        target.path = Some(path.to_owned());
        if let Some(line) = number {
            let missing = || UseCaseError::NoSuchLine { path: path.to_owned(), line };
            target.line = Some(read_line(&file, line).ok_or_else(missing)?);
        }
        let checkout = checkout_of(&file);
        if checkout.is_repository() {
            if let Some(line) = number
                && let Some(relative) = checkout.relative(&file)
            {
                target.commit = segue_repo::commit_of_line(checkout.root(), &relative, line);
            }
            target.project = checkout;
        }
        Ok(target)
    }

    /// Those of the sessions that changed the commit's files, or the file under any name that it has had.
    pub(super) fn changers(&self, view: &View, sessions: &[SessionId]) -> Result<Changers> {
        let Some(typed) = &self.path else {
            let files = self.commit.as_ref().map_or(&[][..], |commit| &commit.files);
            return changers_in(view, sessions, &self.project, files);
        };
        let mut found = changers(view, sessions, typed)?;
        let file = view.invocation.path(Path::new(typed));
        if self.project.is_repository()
            && file.is_file()
            && let Some(relative) = self.project.relative(&file)
        {
            let earlier = segue_repo::earlier_names(self.project.root(), &relative);
            for (session, paths) in changers_in(view, sessions, &self.project, &earlier)? {
                found.entry(session).or_default().extend(paths);
            }
        }
        Ok(found)
    }

    pub(super) fn is_whole_file(&self) -> bool {
        self.path.is_some() && self.line.is_none()
    }

    /// Whether it is a file that no repository holds, which a session from anywhere may have changed.
    pub(super) fn is_outside_projects(&self) -> bool {
        self.exists && !self.project.is_repository()
    }

    pub(super) fn was_committed_during(&self, session: &SessionMetadata) -> bool {
        let (Some(commit), Some(started), Some(updated)) =
            (&self.commit, session.started, session.updated)
        else {
            return false;
        };
        started.duration_since(commit.authored) < COMMIT_DELAY
            && commit.authored.duration_since(updated) < COMMIT_DELAY
    }
}

/// Reads `a.rs:12`, `a.rs:L12`, `a.rs#L12` and a compiler's `a.rs:12:5`.
fn split_line(typed: &str) -> (&str, Option<usize>) {
    fn last_number(text: &str) -> Option<(&str, usize)> {
        let (path, number) = text.trim_end_matches(':').rsplit_once([':', '#'])?;
        Some((path, number.trim_start_matches(['L', 'l']).parse().ok()?))
    }
    let Some((path, number)) = last_number(typed) else { return (typed, None) };
    // If there is another number before it, this one is the column.
    let (path, line) = last_number(path).unwrap_or((path, number));
    (path, Some(line))
}

fn read_line(path: &Path, number: usize) -> Option<String> {
    let lines = BufReader::new(DecodeReaderBytes::new(File::open(path).ok()?)).split(b'\n');
    let line = lines.map_while(std::io::Result::ok).nth(number.checked_sub(1)?)?;
    Some(segue_session::text::clean(String::from_utf8_lossy(&line).trim()))
}
