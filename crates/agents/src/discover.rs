//! Lists the transcripts in the agents' stores, each session once.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use segue_session::SessionName;

use crate::file_metadata::FileStatus;
use crate::finder::{Findings, Found, Wanted};
use crate::format::ANYWHERE;
use crate::transcript::segment_order;
use crate::walk::{is_jsonl, walk};
use crate::{AGENTS, Agent, Environment, ReadError, Transcript, places};

#[derive(Debug, Default)]
pub struct Discovery {
    /// One per session or subagent, in order of name.
    pub transcripts: Vec<Transcript>,
    /// For each of those, its [`file_metadata`](Transcript::file_metadata), if stamps were asked for.
    pub file_metadatas: Vec<Option<FileStatus>>,
    /// What was found but could not be read.
    pub problems: Vec<(&'static Agent, ReadError)>,
    /// By id, the sessions that go by another's name.
    pub merged: HashMap<String, SessionName>,
    listed: Vec<PathBuf>,
}

/// A project, and the time from which on its sessions are wanted.
pub struct Near<'a> {
    /// The tops of its worktrees.
    pub roots: &'a [PathBuf],
    pub since: Timestamp,
}

/// A session that one agent runs in another.
pub(crate) struct Hosted {
    pub(crate) id: String,
    /// `None` if only the other agent's copy can be read.
    pub(crate) transcript: Box<dyn FnOnce() -> Result<Transcript, ReadError>>,
    /// The other agent's name for it.
    pub(crate) copy: Option<SessionName>,
    /// The id that it had before it was moved to that agent.
    pub(crate) earlier: Option<String>,
}

impl Near<'_> {
    pub(crate) fn is_recent(&self, file_metadata: Option<FileStatus>) -> bool {
        file_metadata.is_some_and(|(_, modified)| modified >= self.since)
    }
}

impl Discovery {
    /// Whether every session that this database still holds is among the transcripts.
    pub fn has_listed(&self, path: &Path) -> bool {
        self.listed.iter().any(|listed| listed == path)
    }
}

/// A session that one agent hosts is left to the other's copy, if that is found or `is_archived`.
pub fn discover(
    environment: &Environment,
    with_metadata: bool,
    is_archived: &dyn Fn(&SessionName) -> bool,
) -> Discovery {
    let (mut findings, mut merged) = (Findings::default(), HashMap::default());
    for agent in AGENTS {
        findings.search(agent, environment, Wanted::All { with_metadata });
    }
    for agent in AGENTS.into_iter().filter(|_| !environment.is_hurried) {
        let hosted = (agent.hosted)(environment, None)
            .map_err(|problem| findings.problems.push((agent, problem)));
        for Hosted { id, transcript, copy, earlier } in hosted.into_iter().flatten() {
            let is_found = |copy: &SessionName| {
                findings.found.iter().any(|found| found.transcript.name == *copy)
            };
            match copy.filter(|copy| is_found(copy) || is_archived(copy)) {
                Some(copy) => {
                    merged.extend(earlier.into_iter().chain([id]).map(|id| (id, copy.clone())))
                }
                None => match transcript() {
                    Ok(transcript) => findings.found.push(stamped(transcript)),
                    Err(problem) => findings.problems.push((agent, problem)),
                },
            }
        }
    }
    gather(findings, merged)
}

/// The `known` sessions and, if `near` is given, those written since its time where its project's can be.
pub fn discover_near(
    environment: &Environment,
    near: Option<&Near<'_>>,
    known: impl IntoIterator<Item = (SessionName, Option<PathBuf>)>,
) -> Discovery {
    let (mut findings, mut wanted) = (Findings::default(), HashSet::default());
    for (name, path) in known {
        let Some(agent) = crate::agent(name.agent()) else { continue };
        let best = agent.formats.first().filter(|format| format.sessions.is_none());
        let is_best = |path: &PathBuf| {
            let place = best.and_then(|format| format.places.first());
            path.is_file()
                && place
                    .is_some_and(|place| *place == ANYWHERE || places::fit(place, path).is_some())
        };
        match best
            .zip(path.filter(is_best))
            .map(|(format, path)| Transcript::of(agent, format, path))
        {
            Some(Ok(transcript)) => {
                wanted.insert(transcript.name.clone());
                findings.found.push(stamped(transcript));
            }
            Some(Err(problem)) => findings.problems.push((agent, problem)),
            None if near.is_none() => findings.search(agent, environment, Wanted::One(name.id())),
            None => {}
        }
        wanted.insert(name);
    }
    if let Some(near) = near {
        AGENTS
            .into_iter()
            .for_each(|agent| findings.search(agent, environment, Wanted::Near(near)));
        let recent = findings.found.iter().filter(|found| near.is_recent(found.file_metadata));
        wanted.extend(recent.map(|found| found.transcript.name.clone()));
    }
    findings.found.retain(|found| wanted.contains(&found.transcript.name));
    gather(findings, HashMap::default())
}

/// A session that its agent does not list, and may know all the same.
pub fn ask_for(environment: &Environment, name: &SessionName) -> Option<Transcript> {
    let hosted = (crate::agent(name.agent())?.hosted)(environment, Some(name.id())).ok()?.pop()?;
    (hosted.transcript)().ok()
}

/// The sessions in a folder that need not be a store, with the errors of files that ought to hold one.
pub fn discover_in(folder: &Path) -> (Vec<Transcript>, Vec<ReadError>) {
    let may_hold = |name: &OsStr| {
        let extension = Path::new(name).extension().and_then(OsStr::to_str);
        is_jsonl(name)
            || matches!(
                extension,
                Some("json" | "db" | "vscdb" | "sqlite3" | "chat" | "txt" | "pb")
            )
    };
    let (mut found, mut problems) = (Vec::new(), Vec::new());
    for file in walk(folder, may_hold, false) {
        match file.and_then(|(path, _)| Transcript::all_at(&path)) {
            Ok(held) => found.extend(held),
            Err(ReadError::Unknown(path, _) | ReadError::Empty(path))
                if !is_jsonl(path.as_os_str()) => {}
            Err(problem) => problems.push(problem),
        }
    }
    // Of one session in several forms, the best. Two in the same form may be different sessions.
    found.sort_by_cached_key(|found| (found.name.clone(), found.rank(), found.path.clone()));
    found.dedup_by(|other, kept| {
        other.name == kept.name && (other.rank() != kept.rank() || other.is_part_of(kept))
    });
    (found, problems)
}

fn stamped(transcript: Transcript) -> Found {
    Found { file_metadata: transcript.file_metadata(), transcript, rank: 0 }
}

fn gather(findings: Findings, mut merged: HashMap<String, SessionName>) -> Discovery {
    let Findings { mut found, problems, listed } = findings;
    found.sort_by_cached_key(|found| found.transcript.name.sort_key());
    found.dedup_by(|other, kept| {
        let is_same = other.transcript.name == kept.transcript.name;
        if is_same && is_better(other, kept) {
            std::mem::swap(other, kept);
        }
        is_same
    });
    let engines = found.iter().filter_map(|own| {
        let name = SessionName::new(own.transcript.agent.engine?, own.transcript.name.id());
        found.binary_search_by_key(&&name, |other| &other.transcript.name).ok().map(|_| name)
    });
    let engines: HashMap<String, SessionName> =
        engines.map(|name| (name.id().to_owned(), name)).collect();
    found.retain(|own| {
        own.transcript.agent.engine.is_none() || !engines.contains_key(own.transcript.name.id())
    });
    merged.extend(engines);
    let (transcripts, file_metadatas) =
        found.into_iter().map(|found| (found.transcript, found.file_metadata)).unzip();
    Discovery { transcripts, file_metadatas, problems, merged, listed }
}

/// Of two files of one session in one format, a later segment has the greater name and a later copy is longer.
fn is_better(found: &Found, other: &Found) -> bool {
    let (path, other_path) = (&found.transcript.path, &other.transcript.path);
    let size = |found: &Found| {
        found
            .file_metadata
            .or_else(|| found.transcript.file_metadata())
            .map_or(0, |(file_metadata, _)| file_metadata.size)
    };
    let by_name =
        other.rank.cmp(&found.rank).then(segment_order(path).cmp(&segment_order(other_path)));
    by_name.then_with(|| size(found).cmp(&size(other))).then_with(|| other_path.cmp(path)).is_gt()
}
