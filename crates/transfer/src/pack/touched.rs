//! Which of a worktree's files a piece of work made or changed.
//!
//! Only evidence counts: a recorded edit, or a file that appeared while a command that names it was running.

use std::collections::{HashMap, HashSet};
use std::ops::{ControlFlow, RangeInclusive};
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use segue_history::chain::facts_in_chain;
use segue_history::{Result, Source, View};
use segue_repo::resolve;
use segue_session::{Action, CallId, Event, Kind, paths};

/// How far a transcript's times may be from a file's. Some agents record whole seconds.
const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_secs(1);

/// The files that a session, its subagents and the sessions that it continues have edited, from the worktree's top.
/// That is at `root` now, and was at `recorded_root` for the session.
pub(super) fn edited(
    view: &View,
    source: &Source,
    root: &Path,
    recorded_root: &str,
) -> Result<HashSet<String>> {
    let (facts, parsed) = facts_in_chain(view, source, None)?;
    let cwd = parsed.header.cwd.unwrap_or_default();
    let mut edited = HashSet::new();
    for edit in facts.edits() {
        let absolute = paths::join(&cwd, edit.path);
        // An agent may have reached the worktree through a link.
        let Some(path) = paths::inside(recorded_root, &absolute).or_else(|| {
            paths::inside(&root.to_string_lossy(), &resolve(Path::new(&absolute)).to_string_lossy())
        }) else {
            continue;
        };
        // What has taken a deleted file's place may be anybody's.
        if !edit.deleted || root.join(&path).symlink_metadata().is_err() {
            edited.insert(path);
        }
    }
    Ok(edited)
}

/// Those of the `untracked` files that the sessions' commands made, such as `cp` or a generator of code.
pub(super) fn made_by_commands<'a>(
    sources: &[&Source],
    root: &Path,
    untracked: impl Iterator<Item = &'a str>,
) -> Result<HashSet<String>> {
    let mut by_age =
        Vec::from_iter(untracked.filter_map(|path| Some((created(&root.join(path))?, path))));
    by_age.sort_unstable();
    let mut made = HashSet::new();
    if by_age.is_empty() {
        return Ok(made);
    }
    for source in sources {
        for_each_run(source, |run| {
            let first = by_age.partition_point(|(time, _)| time < run.period.start());
            let appeared = by_age[first..].iter().take_while(|(time, _)| run.period.contains(time));
            for (_, path) in appeared {
                if run.names_as_new(root, path) {
                    made.insert((*path).to_owned());
                }
            }
        })?;
    }
    Ok(made)
}

/// A shell line, from its call to one of its results.
struct Run<'a> {
    line: &'a str,
    output: &'a str,
    period: RangeInclusive<Timestamp>,
}

impl Run<'_> {
    /// Whether it names a file, or a folder above that file which appeared while it ran.
    fn names_as_new(&self, root: &Path, path: &str) -> bool {
        let is_new = |part: &&Path| {
            created(&root.join(part)).is_some_and(|time| self.period.contains(&time))
        };
        let new_parts = Path::new(path).ancestors().take_while(is_new);
        let mut names = new_parts.filter_map(|part| part.file_name()?.to_str());
        names.any(|name| has_name(self.line, name) || has_name(self.output, name))
    }
}

fn for_each_run(source: &Source, mut take: impl FnMut(Run<'_>)) -> Result<()> {
    let mut calls: HashMap<CallId, (Timestamp, String)> = HashMap::new();
    source.read(&mut |event: Event<'_>| {
        match (&event.kind, event.time) {
            (Kind::Call { id, action: Action::Command { .. }, .. }, Some(began)) => {
                calls.insert(*id, (began, event.text.to_string()));
            }
            (Kind::Result { id, .. }, Some(ended)) => {
                if let Some((began, line)) = calls.get(id)
                    && let Ok(from) = began.checked_sub(CLOCK_TOLERANCE)
                    && let Ok(until) = ended.checked_add(CLOCK_TOLERANCE)
                {
                    take(Run { line, output: &event.text, period: from..=until });
                }
            }
            _ => {}
        }
        ControlFlow::Continue(())
    })?;
    Ok(())
}

/// When a file or folder was made. Where the file system does not record that, a file's last change stands for it.
fn created(path: &Path) -> Option<Timestamp> {
    let metadata = path.symlink_metadata().ok()?;
    let time = match metadata.created() {
        Ok(time) => time,
        Err(_) if metadata.is_dir() => return None,
        Err(_) => metadata.modified().ok()?,
    };
    Timestamp::try_from(time).ok()
}

/// Whether a text has a file's name, and not only as a part of a longer one.
fn has_name(text: &str, name: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    text.match_indices(name).any(|(at, _)| {
        !text[..at].ends_with(is_in_name) && !text[at + name.len()..].starts_with(is_in_name)
    })
}
