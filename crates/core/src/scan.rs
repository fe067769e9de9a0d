//! Reads all that is new into the archive and the index, however long that takes.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use segue_agents::{ReadError, Transcript, read_header};
use segue_history::indexing::unless_busy;
use segue_history::{
    Budget, Error, History, Progress, Result, Selection, Session, Skip, View, WRITER_TIMEOUT,
};
use segue_repo::resolve;
use segue_session::{Redacted, Schema, SessionName};
use segue_store::SessionSet;
use serde::Serialize;

use crate::embed::{EmbedOptions, embed};
use crate::error::UseCaseError;

/// What to scan, and how.
pub struct ScanRequest<'a> {
    /// Transcripts, or folders of them, from anywhere. With none, the agents' stores are read.
    pub paths: &'a [PathBuf],
    /// Every project, not only the current one.
    pub all: bool,
    /// Test every byte of the store, and of the transcripts that seem unchanged.
    pub check: bool,
    /// Also give what is archived its vectors, and download the model first if need be.
    pub embed: bool,
    /// Do not time the devices, even if they never have been.
    pub no_calibrate: bool,
    pub progress: &'a dyn Progress,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Scan {
    /// How many transcripts were new or had changed.
    pub read: usize,
    /// How much of them was read, after decompression.
    pub bytes: u64,
    /// How many of the sessions asked for are now in the archive, without subagents.
    pub sessions: usize,
    /// How many transcripts could not be read. A warning names each.
    pub unread: usize,
    /// The sessions in the paths that were named.
    pub named: Vec<SessionName>,
    /// Null without `--embed`.
    pub embedded: Option<crate::embed::Embedding>,
}

impl Schema for Scan {
    const NAME: &'static str = "segue.scan/1";
}

/// Archives and indexes all that is new in a project, in every project, or in some paths.
pub fn scan(history: &History, request: &ScanRequest<'_>) -> Result<Scan> {
    let view = history.view();
    crate::launch::remove_old_handoff_files(view);
    history.with_store(|| {
        let mut given = Vec::new();
        for path in request.paths {
            given.extend(transcripts_at(view, &view.invocation.path(path))?);
        }
        let store = history.store_to_write()?;
        if request.check {
            store.check()?;
        }
        let Given { names, files } = sort_out(view, given)?;
        let only_named = !request.paths.is_empty() && !request.all;
        let selection =
            if only_named { Selection::Named(names.clone()) } else { view.selection(request.all) };

        let budget = Budget {
            is_thorough: request.check,
            progress: request.progress,
            ..Budget::unlimited()
        };
        let (mut read, mut bytes) = (0, 0);
        for selection in [&Selection::Files(files), &selection] {
            let coverage = history.refresh(selection, &budget)?.require_stored()?;
            read += coverage.transcripts;
            bytes += coverage.bytes;
            if only_named {
                coverage.skipped.iter().for_each(|(name, skip)| warn_of_skip(view, name, *skip));
            }
        }
        let sessions = view.sessions(&selection)?;
        let ids = Vec::from_iter(sessions.stored().map(|stored| stored.id));
        let is_whole = request.all || request.check;
        history.index(
            &store,
            if is_whole { SessionSet::All } else { SessionSet::Only(&ids) },
            &budget,
        )?;
        // An upgrade, or a `forget` that was killed, leaves something to erase.
        store.redo_memories().or_else(unless_busy)?;
        store.erase(WRITER_TIMEOUT).or_else(unless_busy)?;

        let embedded = if request.embed {
            let ScanRequest { no_calibrate, check, progress, .. } = *request;
            let options = EmbedOptions { calibrate: !no_calibrate, check, progress };
            Some(embed(history, &selection, &sessions, &options)?)
        } else {
            None
        };
        Ok(Scan {
            read,
            bytes,
            sessions: sessions.conversations().len(),
            unread: sessions.unread_count(),
            named: names,
            embedded,
        })
    })
}

fn warn_of_skip(view: &View, name: &SessionName, skip: Skip) {
    view.invocation.warn(match skip {
        Skip::Copy => format!("{name} only repeats a session that it was imported from"),
        _ => format!("{name} is excluded, and was not archived"),
    });
}

/// The transcript in a file with its subagents', or all that are in a folder.
fn transcripts_at(view: &View, path: &Path) -> Result<Vec<Transcript>> {
    let path = resolve(path);
    if path.is_file() {
        let held = Transcript::all_at(&path)?.into_iter();
        return Ok(held.flat_map(|found| found.subagents().into_iter().chain([found])).collect());
    }
    if !path.exists() {
        return Err(Error::NoSuchFile(path));
    }
    if !path.is_dir() {
        return Err(Error::NotAFile(path));
    }
    let (found, problems) = segue_agents::discover_in(&path);
    for problem in problems {
        view.invocation.warn(problem);
    }
    if found.is_empty() {
        return Err(ReadError::Unknown(path, "it is a folder with no transcript in it").into());
    }
    Ok(found)
}

/// The transcripts that the user named.
struct Given {
    /// Their sessions, in order.
    names: Vec<SessionName>,
    /// Those that are the best copy of their session.
    files: Vec<Transcript>,
}

fn sort_out(view: &View, mut transcripts: Vec<Transcript>) -> Result<Given> {
    let size =
        |transcript: &Transcript| transcript.file_metadata().map_or(0, |(file, _)| file.size);
    transcripts.sort_by(|a, b| a.name.cmp(&b.name));
    let known = view.inventory(&Selection::Named(
        transcripts.iter().map(|found| found.name.clone()).collect(),
    ))?;
    let mut given = Given { names: Vec::new(), files: Vec::new() };
    for copies in transcripts.chunk_by(|a, b| a.name == b.name) {
        let name = &copies[0].name;
        if view.is_forgotten(name)? {
            view.invocation.warn(format!("{name} was forgotten, and stays so"));
            continue;
        }
        given.names.push(name.clone());
        let session = known.get(name);
        let start = match session {
            Some(session) => Start::of_session(session)?,
            None => Start::of(&copies[0])?,
        };
        for copy in copies {
            start.require_same(copy)?;
        }
        // An older copy takes nothing away, and the agent's own file is the one that goes on.
        let longest = copies.iter().max_by_key(|copy| size(copy)).unwrap_or(&copies[0]);
        let is_best = session
            .is_none_or(|session| size(longest) >= session.size() || start.path == longest.path);
        if is_best && view.transcript(name).is_none() {
            given.files.push(longest.clone());
        }
    }
    Ok(given)
}

/// When and where a session began. Two files with one id are the same session only if they agree on that.
struct Start {
    path: PathBuf,
    time: Option<jiff::Timestamp>,
    cwd: Option<String>,
}

impl Start {
    fn of(transcript: &Transcript) -> Result<Self> {
        let header = Redacted::new(read_header(transcript)?).into_inner();
        Ok(Self { path: transcript.path.clone(), time: header.started, cwd: header.cwd })
    }

    fn of_session(session: &Session) -> Result<Self> {
        match (&session.transcript, &session.stored) {
            (Some(transcript), _) => Self::of(transcript),
            (None, Some(stored)) => Ok(Self {
                path: stored.source.path.clone(),
                time: stored.metadata.started,
                cwd: stored.metadata.cwd.clone(),
            }),
            (None, None) => Err(Error::NoSuchSession(session.name.to_string())),
        }
    }

    fn require_same(&self, transcript: &Transcript) -> Result<()> {
        if resolve(&self.path) == transcript.path {
            return Ok(());
        }
        let other = Self::of(transcript)?;
        if other.time.is_some() && other.time == self.time && other.cwd == self.cwd {
            return Ok(());
        }
        Err(UseCaseError::NameTaken {
            path: other.path,
            session: transcript.name.to_string(),
            known: self.path.clone(),
        }
        .into())
    }
}
