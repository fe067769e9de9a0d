//! Lists the transcripts in the agents' stores, from file names alone where it can.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use segue_session::Stamp;
use walkdir::cursor::Cursor;

use crate::stamp::{stamp, stamp_of};
use crate::transcript::{stem, stem_of_name};
use crate::{AGENTS, Agent, Environment, ReadError, Transcript};

/// Deeper than any agent nests its transcripts.
const MAX_DEPTH: usize = 6;

#[derive(Debug, Default)]
pub struct Discovery {
    /// One per session or subagent, in order of name.
    pub transcripts: Vec<Transcript>,
    /// For each of those, its [`stamp_of`](crate::stamp_of), if stamps were asked for.
    pub stamps: Vec<Option<(Stamp, Timestamp)>>,
    /// What was found but could not be read.
    pub problems: Vec<ReadError>,
}

/// A project, and the time from which on its sessions are wanted.
pub struct Near<'a> {
    /// The tops of its worktrees.
    pub roots: &'a [PathBuf],
    pub since: Timestamp,
}

/// Stamps take a system call each, but half the time that they would take later, by path.
pub fn discover(environment: &Environment, with_stamps: bool) -> Discovery {
    let found = AGENTS.into_iter().flat_map(|agent| {
        let stores = (agent.stores)(environment).into_iter();
        stores.flat_map(move |store| walk(&store, with_stamps)).map(move |found| (agent, found))
    });
    gather(found, with_stamps)
}

/// The `known` transcripts and, if `near` is given, those written since its time in the folders where
/// its project's can be. It takes as long as that project is busy, however large the history is.
pub fn discover_near(
    environment: &Environment,
    near: Option<&Near<'_>>,
    known: impl IntoIterator<Item = (&'static Agent, PathBuf)>,
) -> Discovery {
    let mut found: Vec<_> = known
        .into_iter()
        .filter_map(|(agent, path)| Some((agent, Ok((path.clone(), Some(stamp_of(&path)?))))))
        .collect();
    for (agent, near) in AGENTS.into_iter().filter_map(|agent| Some((agent, near?))) {
        let is_recent =
            |(_, stamp): &Stamped| stamp.is_some_and(|(_, modified)| modified >= near.since);
        let folders =
            (agent.stores)(environment).into_iter().flat_map(|store| (agent.near)(&store, near));
        let files = folders.flat_map(|folder| walk(&folder, true));
        found.extend(
            files.filter(|file| file.as_ref().is_ok_and(is_recent)).map(|file| (agent, file)),
        );
    }
    gather(found, true)
}

fn gather(
    found: impl IntoIterator<Item = (&'static Agent, Result<Stamped, ReadError>)>,
    with_stamps: bool,
) -> Discovery {
    let (mut all, mut problems) = (Vec::new(), Vec::new());
    for (agent, found) in found {
        match found.and_then(|(path, stamp)| Ok((Transcript::of(agent, path)?, stamp))) {
            Ok(found) => all.push(found),
            Err(problem) => problems.push(problem),
        }
    }
    all.sort_by_cached_key(|(transcript, _)| transcript.name.sort_key());
    all.dedup_by(|other, kept| {
        let is_same = other.0.name == kept.0.name;
        if is_same && is_newer(&other.0.path, &kept.0.path) {
            std::mem::swap(other, kept);
        }
        is_same
    });
    let stamps = all.iter().filter(|_| with_stamps).map(|(_, stamp)| *stamp).collect();
    Discovery {
        transcripts: all.into_iter().map(|(transcript, _)| transcript).collect(),
        stamps,
        problems,
    }
}

/// Of two files of one session, a later segment has the greater name and a later copy is longer.
fn is_newer(path: &Path, other: &Path) -> bool {
    let size = |path: &Path| path.metadata().map_or(0, |metadata| metadata.len());
    let by_name = segment_order(path).cmp(&segment_order(other));
    by_name.then_with(|| size(path).cmp(&size(other))).then_with(|| other.cmp(path)).is_gt()
}

/// Orders a session's files by age. A name's time is local, and may run backwards; the id after
/// an underscore is a clock in UTC, and the first file has none.
pub(crate) fn segment_order(path: &Path) -> Option<&str> {
    stem(path)?.rsplit_once('_').map(|(_, segment)| segment)
}

/// What is directly in the folder, with each one's name.
pub(crate) fn children(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()))
}

/// Every `.jsonl` and `.jsonl.zst` file under the folder. Links are followed, but not in circles.
pub fn files(folder: &Path) -> impl Iterator<Item = Result<PathBuf, ReadError>> + use<> {
    walk(folder, false).map(|found| found.map(|(path, _)| path))
}

type Stamped = (PathBuf, Option<(Stamp, Timestamp)>);

fn walk(
    folder: &Path,
    with_stamps: bool,
) -> impl Iterator<Item = Result<Stamped, ReadError>> + use<> {
    let mut cursor = Cursor::builder().follow_links(true).max_depth(MAX_DEPTH).build(folder);
    let step = move || {
        Some(match cursor.next()? {
            Ok(found) => {
                let entry = found.dir_entry();
                let stamped = || match found.parent() {
                    Some(folder) => stamp(&folder.metadata(entry.file_name()).ok()?),
                    None => stamp_of(entry.path()),
                };
                let is_transcript =
                    entry.file_type().is_file() && stem_of_name(entry.file_name()).is_some();
                is_transcript
                    .then(|| Ok((entry.path().to_owned(), with_stamps.then(stamped).flatten())))
            }
            Err(error) => error.path().map(Path::to_owned).and_then(|path| {
                let source =
                    error.into_io_error().filter(|error| error.kind() != ErrorKind::NotFound)?;
                Some(Err(ReadError::Io { path, source }))
            }),
        })
    };
    std::iter::from_fn(step).flatten()
}
