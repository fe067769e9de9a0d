//! Weighs what one session's record shows of a file, a line or a commit.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use jiff::Timestamp;
use segue_handoff::{Edited, Facts};
use segue_repo::Commit;
use segue_session::text::clean;
use segue_session::{Event, Kind, Line, paths};

use super::target::{COMMIT_DELAY, Target};
use super::{Basis, BlamedChange};
use crate::Result;
use segue_history::History;
use segue_history::Source;
use segue_history::select::select;

/// A line with fewer letters and digits, such as `} else {`, is in too many edits to tell them apart.
const MIN_TELLING_CHARS: usize = 6;

pub(super) struct Evidence<'a> {
    history: &'a History,
    target: &'a Target,
    /// Every path that a session knew the files by.
    paths: HashSet<&'a str>,
    /// When each of the commit's files was committed before it.
    previous: HashMap<&'a str, Option<Timestamp>>,
}

impl<'a> Evidence<'a> {
    pub(super) fn new(history: &'a History, target: &'a Target, paths: HashSet<&'a str>) -> Self {
        Self { history, target, paths, previous: HashMap::new() }
    }

    /// With no requests yet.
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
        let own_lines =
            edits.iter().filter(|(edit, _)| edit.within.is_none()).map(|(edit, _)| edit.line);
        let writing = self.writing(source, &own_lines.collect())?;
        let mut changes = Vec::new();
        for (edit, path) in edits {
            let has_written = match edit.within {
                Some((subagent, line)) if self.target.line.is_some() => {
                    !self.writing(&select(self.history, subagent)?, &[*line].into())?.is_empty()
                }
                _ => writing.contains(&edit.line),
            };
            // A file that is written whole repeats the lines that it had.
            let was_there = |commit: &Commit| {
                edit.time.is_some_and(|edited| edited.as_second() > commit.committed.as_second())
            };
            let basis = match &self.target.commit {
                commit if has_written && !commit.as_ref().is_some_and(was_there) => {
                    Basis::WroteLine
                }
                Some(commit) if self.led_to(commit, &path, edit.time) => Basis::EditedForCommit,
                Some(_) => continue,
                None => Basis::Edited,
            };
            let path = Some(clean(&paths::shown(cwd, &path)));
            changes.push(BlamedChange {
                line: edit.line,
                time: edit.time,
                basis,
                path,
                rewound: edit.rewound,
                request: None,
            });
        }
        if let Some(commit) = &self.target.commit {
            let made = facts.commits().filter(|(_, time, said)| is_making_of(commit, *time, *said));
            let change = |(line, time, _)| BlamedChange {
                line,
                time,
                basis: Basis::Committed,
                path: None,
                rewound: false,
                request: None,
            };
            changes.extend(made.map(change));
        }
        Ok(changes)
    }

    /// Those of these lines whose call adds the target's line.
    fn writing(&self, source: &Source, lines: &HashSet<Line>) -> Result<HashSet<Line>> {
        let is_telling = |text: &&String| {
            text.chars().filter(|c| c.is_alphanumeric()).count() >= MIN_TELLING_CHARS
        };
        let span = lines.iter().min().zip(lines.iter().max());
        let mut found = HashSet::new();
        if let Some((wanted, (first, last))) =
            self.target.line.as_ref().filter(is_telling).zip(span)
        {
            source.read_from(*first, &mut |event: Event<'_>| {
                let line = event.line;
                if lines.contains(&line)
                    && matches!(event.kind, Kind::Call { .. })
                    && adds(&event.cleaned().text, wanted)
                {
                    found.insert(line);
                }
                if line > *last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
        }
        Ok(found)
    }

    fn led_to(&mut self, commit: &'a Commit, path: &str, edited: Option<Timestamp>) -> bool {
        let is_this =
            |file: &&String| path.strip_suffix(&**file).is_some_and(|rest| rest.ends_with('/'));
        // Commits are timed to the second.
        let edited = edited
            .map(Timestamp::as_second)
            .filter(|edited| *edited <= commit.authored.as_second());
        let Some((file, edited)) =
            commit.files.iter().filter(is_this).max_by_key(|file| file.len()).zip(edited)
        else {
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

/// By the id that git printed. A rebase changes that, and a quiet commit prints none, but the time stays.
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

/// Whether a call's text adds the line, and does not merely quote it to say where an edit goes.
fn adds(call: &str, line: &str) -> bool {
    if call.contains("*** Begin Patch") || call.contains("\n@@") || call.contains(": @@") {
        let count = |sign| {
            call.lines()
                .filter(|row| row.strip_prefix(sign).is_some_and(|row| row.trim() == line))
                .count()
        };
        return count('+') > count('-');
    }
    // Arguments are spelled one after another, each behind its name: `old_string: `, `newText: `.
    let (mut is_old, mut balance) = (false, 0);
    for row in call.lines() {
        let name = row.split_once(": ").map(|(name, _)| name.to_ascii_lowercase().replace('_', ""));
        match name.as_deref() {
            Some("oldstring" | "oldtext" | "oldstr") => is_old = true,
            Some("newstring" | "newtext" | "newstr") => is_old = false,
            _ => {}
        }
        balance += i32::from(holds_whole(row, line)) * if is_old { -1 } else { 1 };
    }
    balance > 0
}

/// Whether the line is all of a row, of an argument, or of a string in a command.
fn holds_whole(row: &str, line: &str) -> bool {
    row.match_indices(line).any(|(at, _)| {
        let (before, after) = (row[..at].trim_end(), row[at + line.len()..].trim_start());
        let is_name = before.strip_suffix(':').is_some_and(|name| !name.contains(' '));
        (before.is_empty() || is_name || before.ends_with(['"', '\'']) || before.ends_with("\\n"))
            && (after.is_empty() || after.starts_with(['"', '\'', '\\']))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_is_only_quoted_or_removed_is_not_added() {
        let line = "let total = 0;";
        assert!(adds("old_string: a\nnew_string: a\n  let total = 0;", line));
        assert!(adds("cat > a.rs <<E\nlet total = 0;\nE", line));
        assert!(adds("*** Begin Patch\n@@\n+  let total = 0;", line));
        assert!(!adds("old_string: let total = 0;\nnew_string: let total = 0;\nb", line));
        assert!(adds("echo 'let total = 0;' >> a.rs", line));
        assert!(!adds("content: // old: let total = 0; was wrong", line));
        assert!(!adds("oldText: let total = 0;\nnewText: b", line));
        assert!(!adds("*** Begin Patch\n@@\n   let total = 0;\n+b", line));
    }
}
