//! What `blame` is asked about: a file, a line of one, or a commit.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use jiff::SignedDuration;
use segue_repo::{Checkout, Commit};
use segue_store::SessionMetadata;

use crate::changed::Changers;
use crate::changed::changers_in;
use crate::{Error, Result};
use segue_history::View;
use segue_history::projects::checkout_of;

/// How far a commit's time may be from that of the call that made it. Hooks and approvals come between.
pub(super) const COMMIT_DELAY: SignedDuration = SignedDuration::from_mins(2);

pub(super) struct Target {
    pub(super) project: Checkout,
    /// As typed.
    path: Option<String>,
    /// The text of the line that was named.
    pub(super) line: Option<String>,
    pub(super) commit: Option<Commit>,
    pub(super) exists: bool,
}

impl Target {
    pub(super) fn of(typed: &str, view: &View) -> Result<Self> {
        let here = || Checkout::of(&view.invocation.cwd);
        let exists = |path: &str| view.invocation.path(Path::new(path)).exists();
        let (path, number) = if exists(typed) { (typed, None) } else { split_line(typed) };
        if !exists(path)
            && let Some(commit) = segue_repo::commit(here().root(), typed)
        {
            return Ok(Self {
                project: here(),
                path: None,
                line: None,
                commit: Some(commit),
                exists: true,
            });
        }
        let on_disk = view.invocation.path(Path::new(path));
        let checkout = checkout_of(&on_disk);
        let line = number.map(|line| {
            read_line(&on_disk, line).ok_or(Error::NoSuchLine { path: path.to_owned(), line })
        });
        let commit =
            number.zip(checkout.relative(&on_disk).filter(|_| checkout.is_repository())).and_then(
                |(line, relative)| segue_repo::commit_of_line(checkout.root(), &relative, line),
            );
        let project = if checkout.is_repository() { checkout } else { here() };
        Ok(Self {
            project,
            path: Some(path.to_owned()),
            line: line.transpose()?,
            commit,
            exists: exists(path),
        })
    }

    pub(super) fn changers(&self, view: &View) -> Result<Changers> {
        let Some(typed) = &self.path else {
            let files = self.commit.as_ref().map_or(&[][..], |commit| &commit.files);
            return changers_in(view, &self.project, files);
        };
        let mut changers = crate::changed::changers(view, typed)?;
        let on_disk = view.invocation.path(Path::new(typed));
        if let Some(relative) = self
            .project
            .relative(&on_disk)
            .filter(|_| self.project.is_repository() && on_disk.is_file())
        {
            let earlier = segue_repo::earlier_names(self.project.root(), &relative);
            for (session, paths) in changers_in(view, &self.project, &earlier)? {
                changers.entry(session).or_default().extend(paths);
            }
        }
        Ok(changers)
    }

    pub(super) fn is_whole_file(&self) -> bool {
        self.path.is_some() && self.line.is_none()
    }

    /// Whether it is a file that no repository holds, which a session from anywhere may have changed.
    pub(super) fn is_outside_projects(&self) -> bool {
        self.exists && !self.project.is_repository()
    }

    pub(super) fn was_committed_during(&self, session: &SessionMetadata) -> bool {
        let span = session.started.zip(session.updated).zip(self.commit.as_ref());
        span.is_some_and(|((started, updated), commit)| {
            started.duration_since(commit.authored) < COMMIT_DELAY
                && commit.authored.duration_since(updated) < COMMIT_DELAY
        })
    }
}

/// Reads `a.rs:12`, `a.rs:L12`, `a.rs#L12` and a compiler's `a.rs:12:5`.
fn split_line(typed: &str) -> (&str, Option<usize>) {
    fn last_number(text: &str) -> Option<(&str, usize)> {
        let (path, number) = text.trim_end_matches(':').rsplit_once([':', '#'])?;
        Some((path, number.trim_start_matches(['L', 'l']).parse().ok()?))
    }
    let split =
        last_number(typed).map(|(path, number)| last_number(path).unwrap_or((path, number)));
    split.map_or((typed, None), |(path, line)| (path, Some(line)))
}

fn read_line(path: &Path, number: usize) -> Option<String> {
    let lines = BufReader::new(DecodeReaderBytes::new(File::open(path).ok()?)).split(b'\n');
    let line = lines.map_while(std::io::Result::ok).nth(number.checked_sub(1)?)?;
    Some(segue_session::text::clean(String::from_utf8_lossy(&line).trim()))
}
