//! Weighs what one session's record shows of a file, a line or a commit.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use segue_handoff::{Edited, Facts, Fold};
use segue_history::names::named_in_document;
use segue_history::{Result, Source, View};
use segue_repo::Commit;
use segue_session::text::clean;
use segue_session::{Branch, Event, Kind, Line, LineRange, Sink, paths};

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

/// An edit of one of the target's files.
struct Edit {
    line: Line,
    time: Option<Timestamp>,
    path: String,
    rewound: bool,
    /// It adds the target's line.
    has_written: bool,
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
        let mut found = Vec::new();
        for (Edited { line, time, rewound, within, .. }, path) in edits {
            let has_written = match within {
                Some((subagent, line)) => self.subagent_wrote(subagent, *line)?,
                None => writing.contains(&line),
            };
            found.push(Edit { line, time, path, rewound, has_written });
        }
        // An edit that only moved to another line is in both.
        let current = HashSet::from_iter(found.iter().map(|edit| (edit.time, edit.path.clone())));
        let superseded = self.superseded_edits(source, cwd)?.into_iter();
        found.extend(superseded.filter(|edit| !current.contains(&(edit.time, edit.path.clone()))));

        let mut changes = Vec::new();
        for edit in found {
            let Some(basis) = self.basis(&edit) else { continue };
            let Edit { line, time, rewound, .. } = edit;
            let path = Some(clean(&paths::shown(cwd, &edit.path)));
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

    /// `None` if the edit has nothing to do with the target's commit.
    fn basis(&mut self, edit: &Edit) -> Option<Basis> {
        match &self.target.commit {
            None if edit.has_written => Some(Basis::WroteLine),
            None => Some(Basis::Edited),
            // A file that is written whole repeats the lines that it had.
            Some(commit) if edit.has_written && !is_after(commit, edit.time) => {
                Some(Basis::WroteLine)
            }
            Some(commit) if self.led_to(commit, &edit.path, edit.time) => {
                Some(Basis::EditedForCommit)
            }
            Some(_) => None,
        }
    }

    /// The edits that only an earlier version of the transcript has. Losing their record did not undo them.
    fn superseded_edits(&self, source: &Source, cwd: &str) -> Result<Vec<Edit>> {
        let is_wanted =
            |event: &Event<'_>| matches!(event.kind, Kind::Call { .. } | Kind::Result { .. });
        let mut fold = Fold::default();
        let mut writing = HashSet::default();
        for event in source.superseded(LineRange::ALL, &is_wanted)? {
            if self.line.is_some_and(|wanted| adds(&event.text, wanted)) {
                writing.insert(event.line);
            }
            _ = fold.event(event.into_inner());
        }
        let facts = fold.finish(&Branch::default());
        let edits = facts.edits().map(|Edited { line, time, path, .. }| Edit {
            line,
            time,
            path: paths::join(cwd, path),
            rewound: true,
            has_written: writing.contains(&line),
        });
        Ok(edits.filter(|edit| self.paths.contains(&*edit.path)).collect())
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
