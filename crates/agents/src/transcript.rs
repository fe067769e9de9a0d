//! One agent's record of one session.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use segue_session::{FileMetadata, Header, Liveness, SessionName};

use crate::database::Database;
use crate::file_metadata::{FileStatus, status_of};
use crate::format::{ANYWHERE, Reads, Signature};
use crate::listing::Asked;
use crate::walk::files;
use crate::{AGENTS, Agent, Format, locations, read_header, recognise};

#[derive(Clone, Debug)]
pub struct Transcript {
    pub agent: &'static Agent,
    pub format: &'static Format,
    pub name: SessionName,
    /// The newest of its files, or the database that holds it among others.
    pub path: PathBuf,
    pub(crate) told: Option<Arc<Told>>,
}

/// What a list of sessions says of one, and its own records do not.
#[derive(Debug)]
pub(crate) struct Told {
    pub(crate) header: Header,
    pub(crate) file_metadata: Option<FileStatus>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} is empty", .0.display())]
    Empty(PathBuf),
    #[error("{} is not a transcript that segue reads: {}", .0.display(), .1)]
    Unknown(PathBuf, &'static str),
}

impl ReadError {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

impl Transcript {
    /// The session in this file, whatever the file is called, or the newest if it holds several.
    pub fn at(path: &Path) -> Result<Self, ReadError> {
        Ok(Self::all_at(path)?.swap_remove(0))
    }

    /// The sessions in this file, the newest first. There is at least one.
    pub fn all_at(path: &Path) -> Result<Vec<Self>, ReadError> {
        recognise::sessions_in(path)
    }

    /// The session that was once read from this path with this metadata, if it is still there.
    pub fn again(name: &SessionName, path: &Path, then: FileMetadata) -> Option<Self> {
        let agent = crate::agent(name.agent())?;
        status_of(path)?;
        let formats =
            agent.formats.iter().filter(|format| !matches!(format.signature, Signature::Asked));
        let mut forms =
            formats.map(|format| Self::new(agent, format, name.clone(), path.to_owned()));
        let unchanged = forms.find(|form| {
            form.file_metadata().is_some_and(|(file_metadata, _)| file_metadata == then)
        });
        unchanged.or_else(|| Self::all_at(path).ok()?.into_iter().find(|found| found.name == *name))
    }

    pub(crate) fn new(
        agent: &'static Agent,
        format: &'static Format,
        name: SessionName,
        path: PathBuf,
    ) -> Self {
        Self { agent, format, name, path, told: None }
    }

    /// Agents resume a session by the id in its file's name, so that one comes before its records'.
    pub(crate) fn of(
        agent: &'static Agent,
        format: &'static Format,
        path: PathBuf,
    ) -> Result<Self, ReadError> {
        let named = format.id_in_path(&path);
        let stem = || stem(&path).or(path.file_stem().and_then(OsStr::to_str)).unwrap_or("session");
        let (name, is_named) =
            (SessionName::new(agent.name, named.unwrap_or_else(stem)), named.is_some());
        let mut transcript = Self::new(agent, format, name, path);
        if !is_named && let Some(id) = read_header(&transcript)?.id.filter(|id| !id.is_empty()) {
            transcript.name = SessionName::new(agent.name, &id);
        }
        Ok(transcript)
    }

    /// What changes whenever it does, and when that last was. `None` if it is gone.
    pub fn file_metadata(&self) -> Option<FileStatus> {
        if let Some(file_metadata) = self.told.as_ref().and_then(|told| told.file_metadata) {
            return Some(file_metadata);
        }
        let Some(list) = self.format.sessions else {
            return Some(self.format.file_metadata(&self.path, status_of(&self.path)?));
        };
        let asked = Asked { only: Some(self.name.id()), before: &[] };
        Some(list(&Database::open(&self.path).ok()?, &asked).ok()?.pop()?.file_metadata())
    }

    /// The argument that names it wherever it lies. `None` if no path does.
    pub fn address(&self) -> Option<String> {
        let path = self.path.to_string_lossy();
        match (self.format.signature, self.format.sessions) {
            (Signature::Asked, _) => None,
            (_, Some(_)) => Some(format!("{path}#{}", self.name.id())),
            (_, None) => Some(path.into_owned()),
        }
    }

    pub(crate) fn describe(&self, header: &mut Header) {
        if let Some(told) = &self.told {
            header.clone_from(&told.header);
        }
        (self.format.describe)(&self.path, header);
    }

    /// Where its form comes among its agent's, the best first.
    pub(crate) fn rank(&self) -> (Option<usize>, Option<usize>) {
        let format = self.agent.formats.iter().position(|format| format.name == self.format.name);
        (
            format,
            self.format
                .locations
                .iter()
                .position(|place| locations::fit(place, &self.path).is_some()),
        )
    }

    /// Whether the two are files of one folder that is read as a whole.
    pub(crate) fn is_part_of(&self, other: &Self) -> bool {
        matches!(self.format.reads, Reads::Whole(_)) && self.path.parent() == other.path.parent()
    }

    /// The session that a file's name stands for, whether or not the file still exists.
    pub fn named_by(path: &Path) -> Option<SessionName> {
        let named = |agent: &Agent| {
            Some(SessionName::new(
                agent.name,
                agent.formats.iter().find_map(|format| format.id_in_path(path))?,
            ))
        };
        AGENTS.into_iter().find_map(named)
    }

    /// Its subagents, as far as the agent files them under it. It may never have heard back from some.
    pub fn subagents(&self) -> Vec<Self> {
        let paths = (self.agent.subagent_folder)(&self.path)
            .into_iter()
            .flat_map(|folder| files(&folder))
            .flatten();
        let format =
            self.agent.formats.iter().find(|format| matches!(format.reads, Reads::Lines(_)));
        let mut subagents: Vec<Self> =
            paths.filter_map(|path| Self::of(self.agent, format?, path).ok()).collect();
        subagents.sort_by(|a, b| a.name.cmp(&b.name));
        subagents
    }

    /// The transcript of a subagent that this session started.
    pub fn subagent(&self, id: &str) -> Option<Self> {
        // The id comes from the transcript, and must not lead out of the store.
        let name = SessionName::new(self.agent.name, id);
        let id = Some(name.id()).filter(|id| !id.starts_with('.'))?;
        let beside = || match self.format.sessions {
            Some(_) => Some(self.path.clone()),
            None => self
                .format
                .locations
                .iter()
                .find_map(|place| locations::beside(place, &self.path, id)),
        };
        let path = (self.agent.subagent)(&self.path, id).or_else(beside);
        let found = path.map(|path| Self::new(self.agent, self.format, name.clone(), path));
        found
            .filter(|found| found.file_metadata().is_some())
            .or_else(|| self.subagents().into_iter().find(|found| found.name == name))
    }
}

impl Format {
    pub(crate) fn id_in_path<'a>(&self, path: &'a Path) -> Option<&'a str> {
        let placed = || {
            self.locations
                .iter()
                .filter(|place| **place != ANYWHERE)
                .find_map(|place| locations::fit(place, path)?)
        };
        stem(path).and_then(self.id_in_name).or_else(placed)
    }
}

/// One file of a transcript.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Part {
    pub(crate) path: PathBuf,
    /// False for a file of the session that this one was forked from.
    pub(crate) own: bool,
    /// The first record, by the agent's own numbering, that the session went on without.
    pub(crate) until: Option<u64>,
    pub(crate) liveness: Liveness,
}

impl Part {
    pub(crate) fn whole(path: &Path) -> Self {
        Self { path: path.to_owned(), own: true, until: None, liveness: Liveness::Live }
    }
}

/// Orders a session's files by age. A name's time is local, and may run backwards; the id after
/// an underscore is a clock in UTC, and the first file has none.
pub(crate) fn segment_order(path: &Path) -> Option<&str> {
    stem(path)?.rsplit_once('_').map(|(_, segment)| segment)
}

/// The file's name without `.jsonl` or `.jsonl.zst`, if it has such an ending.
pub(crate) fn stem(path: &Path) -> Option<&str> {
    stem_of_name(path.file_name()?)
}

pub(crate) fn stem_of_name(name: &OsStr) -> Option<&str> {
    let name = name.to_str()?;
    name.strip_suffix(".zst").unwrap_or(name).strip_suffix(".jsonl")
}

/// The name of the folder so many levels above the file.
pub(crate) fn folder_name(path: &Path, levels: usize) -> Option<&str> {
    path.ancestors().nth(levels)?.file_name()?.to_str()
}
