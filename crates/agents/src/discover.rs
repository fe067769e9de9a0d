//! Lists the transcripts in the agents' stores, from file names alone where it can.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::transcript::stem;
use crate::{AGENTS, Environment, ReadError, Transcript};

/// Deeper than any agent nests its transcripts.
const MAX_DEPTH: usize = 6;

#[derive(Debug, Default)]
pub struct Discovery {
    /// One per session or subagent, in order of name.
    pub transcripts: Vec<Transcript>,
    /// What was found but could not be read.
    pub problems: Vec<ReadError>,
}

pub fn discover(environment: &Environment) -> Discovery {
    let Discovery { mut transcripts, mut problems } = Discovery::default();
    for agent in AGENTS {
        for found in (agent.stores)(environment).iter().flat_map(|store| files(store)) {
            match found.and_then(|path| Transcript::of(agent, path)) {
                Ok(found) => transcripts.push(found),
                Err(problem) => problems.push(problem),
            }
        }
    }
    transcripts.sort_by(|a, b| a.name.cmp(&b.name));
    transcripts.dedup_by(|other, kept| {
        let is_same = other.name == kept.name;
        if is_same && is_newer(&other.path, &kept.path) {
            std::mem::swap(other, kept);
        }
        is_same
    });
    Discovery { transcripts, problems }
}

/// Of two files of one session, a later segment has the greater name and a later copy is longer.
fn is_newer(path: &Path, other: &Path) -> bool {
    let size = |path: &Path| path.metadata().map_or(0, |metadata| metadata.len());
    let by_name = segment_order(path).cmp(&segment_order(other));
    by_name.then_with(|| size(path).cmp(&size(other))).is_gt()
}

/// Orders a session's files by age. A name's time is local, and may run backwards; the id after
/// an underscore is a clock in UTC, and the first file has none.
pub(crate) fn segment_order(path: &Path) -> Option<&str> {
    stem(path)?.rsplit_once('_').map(|(_, segment)| segment)
}

/// Every `.jsonl` and `.jsonl.zst` file under the folder. Links are followed, but not in circles.
pub fn files(folder: &Path) -> impl Iterator<Item = Result<PathBuf, ReadError>> + use<> {
    let walk = WalkDir::new(folder).follow_links(true).max_depth(MAX_DEPTH);
    walk.into_iter().filter_map(|entry| match entry {
        Ok(entry) => {
            let is_transcript = entry.file_type().is_file() && stem(entry.path()).is_some();
            is_transcript.then(|| Ok(entry.into_path()))
        }
        Err(error) => {
            let path = error.path()?.to_owned();
            let source =
                error.into_io_error().filter(|error| error.kind() != ErrorKind::NotFound)?;
            Some(Err(ReadError::Io { path, source }))
        }
    })
}
