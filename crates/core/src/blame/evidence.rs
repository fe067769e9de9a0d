//! Weighs what one session's record shows of a file, a line or a commit.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use segue_handoff::{Edited, Facts};
use segue_history::names::named_in_document;
use segue_history::{Result, Source, View};
use segue_repo::Commit;
use segue_session::text::clean;
use segue_session::{Event, Kind, Line, LineRange, paths};

use super::edits::adds;
use super::reply::{Basis, BlamedChange};
use super::target::{COMMIT_DELAY, Target};
use crate::changed::Changers;

/// A line with fewer letters and digits, such as `} else {`, is in too many edits to tell them apart.
const MIN_TELLING_CHARS: usize = 6;

/// Looks through one session after another for one target.
pub(super) struct Evidence<'a> {
    view: &'a View,
    target: &'a Target,
    /// Every path that a session knew the target's files by.
    paths: HashSet<&'a str>,
    /// The text of the target's line, if edits can be told apart by it.
    line: Option<&'a str>,
    /// When each of the commit's files was committed before it.
    previous: HashMap<&'a str, Option<Timestamp>>,
}

impl<'a> Evidence<'a> {
    pub(super) fn new(view: &'a View, target: &'a Target, changers: &'a Changers) -> Self {
        let is_telling =
            |text: &&str| text.chars().filter(|c| c.is_alphanumeric()).count() >= MIN_TELLING_CHARS;
        Self {
            view,
            target,
            paths: changers.values().flatten().map(String::as_str).collect(),
            line: target.line.as_deref().filter(is_telling),
            previous: HashMap::default(),
        }
    }

    /// The session's changes that have to do with the target, with no requests yet.
    pub(super) fn in_session(
        &mut self,
        source: &Source,
        facts: &Facts,
        cwd: &str,
    ) -> Result<Vec<BlamedChange>> {
        let edits: Vec<(Edited<'_>, String)> = facts
            .edits()
            .map(|edit| (edit, paths::join(cwd, edit.path)))
            .filter(|(_, path)| self.paths.contains(&**path))
            .collect();
        let own_edits = edits.iter().filter(|(edit, _)| edit.within.is_none());
        let writing =
            self.lines_that_write(source, &own_edits.map(|(edit, _)| edit.line).collect())?;
        let mut changes = Vec::new();
        for (edit, path) in edits {
            let has_written = match edit.within {
                Some((subagent, line)) => self.subagent_wrote(subagent, *line)?,
                None => writing.contains(&edit.line),
            };
            let basis = match &self.target.commit {
                None if has_written => Basis::WroteLine,
                None => Basis::Edited,
                // A file that is written whole repeats the lines that it had.
                Some(commit) if has_written && !is_after(commit, edit.time) => Basis::WroteLine,
                Some(commit) if self.led_to(commit, &path, edit.time) => Basis::EditedForCommit,
                Some(_) => continue,
            };
            let Edited { line, time, rewound, .. } = edit;
            let path = Some(clean(&paths::shown(cwd, &path)));
            changes.push(BlamedChange { line, time, basis, path, rewound, request: None });
        }
        if let Some(commit) = &self.target.commit {
            for (line, time, said) in facts.commits() {
                if is_making_of(commit, time, said) {
                    let basis = Basis::Committed;
                    changes.push(BlamedChange {
                        line,
                        time,
                        basis,
                        path: None,
                        rewound: false,
                        request: None,
                    });
                }
            }
        }
        Ok(changes)
    }

    /// Whether a subagent's call on one of its own lines adds the target's line.
    fn subagent_wrote(&self, short_name: &str, line: Line) -> Result<bool> {
        if self.line.is_none() {
            return Ok(false);
        }
        let Some(name) = named_in_document(self.view, short_name) else { return Ok(false) };
        let Some(source) = self.view.source(&name)? else { return Ok(false) };
        Ok(!self.lines_that_write(&source, &[line].into())?.is_empty())
    }

    /// Those of these lines whose call adds the target's line.
    fn lines_that_write(&self, source: &Source, lines: &BTreeSet<Line>) -> Result<BTreeSet<Line>> {
        let mut found = BTreeSet::new();
        let (Some(wanted), Some(first), Some(last)) = (self.line, lines.first(), lines.last())
        else {
            return Ok(found);
        };
        let is_call = |event: &Event<'_>| {
            lines.contains(&event.line) && matches!(event.kind, Kind::Call { .. })
        };
        source.read_redacted(LineRange { first: *first, last: *last }, is_call, |event| {
            if adds(&event.text, wanted) {
                found.insert(event.line);
            }
            ControlFlow::Continue(())
        })?;
        Ok(found)
    }

    /// Whether an edit is of one of the commit's files, after that file's previous commit and before this one.
    fn led_to(&mut self, commit: &'a Commit, path: &str, edited: Option<Timestamp>) -> bool {
        // Commits are timed to the second.
        let Some(edited) = edited.map(Timestamp::as_second) else { return false };
        if edited > commit.authored.as_second() {
            return false;
        }
        let is_edited =
            |file: &&String| path.strip_suffix(&**file).is_some_and(|rest| rest.ends_with('/'));
        let Some(file) = commit.files.iter().filter(is_edited).max_by_key(|file| file.len()) else {
            return false;
        };
        let root = self.target.project.root();
        let previous = self
            .previous
            .entry(file)
            .or_insert_with(|| segue_repo::last_change_before(root, commit, file));
        previous.is_none_or(|previous| previous.as_second() <= edited)
    }
}

fn is_after(commit: &Commit, edited: Option<Timestamp>) -> bool {
    edited.is_some_and(|edited| edited.as_second() > commit.committed.as_second())
}

/// Whether a `git commit` made this commit, by the id that git printed. A rebase changes that, and a quiet
/// commit prints none, but the time stays.
fn is_making_of(commit: &Commit, called: Option<Timestamp>, said: Option<&str>) -> bool {
    let is_then = called.is_some_and(|called| {
        (-1..COMMIT_DELAY.as_secs()).contains(&commit.authored.duration_since(called).as_secs())
    });
    let Some((bracket, subject)) = said.and_then(|said| said.split_once(']')) else {
        return is_then && said.is_none();
    };
    let id = bracket.rsplit(' ').next().unwrap_or_default();
    (id.len() >= 4 && commit.id.starts_with(id)) || (is_then && subject.trim() == commit.subject)
}
