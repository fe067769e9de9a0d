//! Reads all that is new into the archive and the index, however long that takes.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use segue_agents::{ReadError, Transcript, read_header};
use segue_repo::resolve;
use segue_session::SessionName;
use segue_store::StoredSession;
use serde::Serialize;

use crate::embed::backlog::embed;
use crate::{Error, Progress, Result, Schema};
use segue_history::History;
use segue_history::View;
use segue_history::archive::{Passed, Refresh, WRITER_TIMEOUT};
use segue_history::catalog::Catalog;
use segue_history::indexing::unless_busy;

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
    pub embedded: Option<crate::Embedding>,
}

impl Schema for Scan {
    const NAME: &'static str = "segue.scan/1";
}

pub fn scan(history: &History, request: &ScanRequest<'_>) -> Result<Scan> {
    let view = history.view();
    history.with_store(|| {
        let mut given = Vec::new();
        for path in request.paths {
            given.extend(transcripts_at(view, &view.invocation.path(path))?);
        }
        let store = history.store_to_write()?;
        if request.check {
            store.check()?;
        }
        let mut catalog = view.catalog()?;
        let named = adopt(view, given, &mut catalog)?;
        let only = (!request.paths.is_empty() && !request.all).then_some(&named[..]);
        let here = view.here(request.all || only.is_some());
        let refresh = Refresh {
            only,
            is_thorough: request.check,
            progress: request.progress,
            ..Refresh::whole(here.as_ref())
        };
        let refreshed = history.refresh(&mut catalog, &refresh)?;
        refreshed.failure.map_or(Ok(()), Err)?;
        history.index(&store, request.check, request.progress)?;
        // An upgrade, or a `forget` that was killed, leaves something to erase.
        store.erase(WRITER_TIMEOUT).or_else(unless_busy)?;

        let boundary = view.boundary(&catalog, here.as_ref())?;
        let asked = || {
            catalog
                .entries
                .iter()
                .filter(|entry| only.is_none_or(|only| only.binary_search(&entry.name).is_ok()))
        };
        for entry in asked().filter(|_| only.is_some()) {
            match entry.passed {
                Some(Passed::Excluded) => view
                    .invocation
                    .warn(format!("{} is excluded, and was not archived", entry.name)),
                Some(_) => view.invocation.warn(format!(
                    "{} only repeats a session that it was imported from",
                    entry.name
                )),
                None => {}
            }
        }
        let is_named = |stored: &StoredSession| {
            only.is_none_or(|only| only.binary_search(&stored.name).is_ok())
        };
        let embedded = request
            .embed
            .then(|| embed(view, &store, (&catalog, here.as_ref()), request, is_named));
        let outlines = asked()
            .filter(|entry| boundary.holds(entry))
            .filter_map(|entry| Some(&entry.stored.as_ref()?.metadata));
        let scan = Scan {
            read: refreshed.transcripts,
            bytes: refreshed.bytes,
            sessions: outlines
                .filter(|metadata| metadata.ending.is_some() && metadata.parent.is_none())
                .count(),
            unread: asked().filter(|entry| !entry.is_current() && entry.passed.is_none()).count(),
            embedded: embedded.transpose()?,
            named,
        };
        view.put_away(catalog);
        Ok(scan)
    })
}

/// The transcript in a file with its subagents', or all that are in a folder.
fn transcripts_at(view: &View, path: &Path) -> Result<Vec<Transcript>> {
    let path = resolve(path);
    if path.is_file() {
        let held = Transcript::all_at(&path)?;
        return Ok(held
            .into_iter()
            .flat_map(|found| found.subagents().into_iter().chain([found]))
            .collect());
    }
    if !path.is_dir() {
        return Err(if path.exists() { Error::NotAFile(path) } else { Error::NoSuchFile(path) });
    }
    let (found, problems) = segue_agents::discover_in(&path);
    problems.iter().for_each(|problem| view.invocation.warn(problem));
    if found.is_empty() {
        Err(ReadError::Unknown(path, "it is a folder with no transcript in it").into())
    } else {
        Ok(found)
    }
}

/// Puts the transcripts into the catalog, and returns their names in order.
fn adopt(
    view: &View,
    transcripts: Vec<Transcript>,
    catalog: &mut Catalog,
) -> Result<Vec<SessionName>> {
    let mut names = Vec::new();
    for transcript in transcripts {
        if catalog.forgotten.contains(&transcript.name) {
            view.invocation.warn(format!("{} was forgotten, and stays so", transcript.name));
            continue;
        }
        names.push(transcript.name.clone());
        let Some(entry) = catalog.get(&transcript.name) else {
            catalog.adopt(transcript);
            continue;
        };
        // The same name is the same session only if it began at the same time and in the same place.
        let start = |transcript| {
            read_header(transcript).map(|header| (header.started, header.cleaned().cwd))
        };
        let (known, began) = match (&entry.transcript, &entry.stored) {
            (Some(known), _) => (&known.path, start(known)?),
            (None, Some(stored)) => {
                (&stored.source.path, (stored.metadata.started, stored.metadata.cwd.clone()))
            }
            (None, None) => (&transcript.path, start(&transcript)?),
        };
        let own = start(&transcript)?;
        let is_same_start = own.1 == began.1 && own.0.is_some() && own.0 == began.0;
        if resolve(known) != transcript.path && !is_same_start {
            let (session, known) = (entry.name.to_string(), known.clone());
            return Err(Error::NameTaken { path: transcript.path, session, known });
        }
        // An older copy takes nothing away, and the agent's own file is the one that goes on.
        let size = entry
            .file_metadata
            .or(entry.stored.as_ref().map(|stored| stored.source.file_metadata))
            .unwrap_or_default()
            .size;
        let is_longer =
            transcript.file_metadata().is_some_and(|(file_metadata, _)| file_metadata.size >= size);
        let is_in_store =
            view.transcripts().binary_search_by_key(&&entry.name, |found| &found.name).is_ok();
        if !is_in_store && (is_longer || *known == transcript.path) {
            catalog.adopt(transcript);
        }
    }
    names.sort();
    names.dedup();
    Ok(names)
}
