//! One agent's record of one session, and how to tell whose it is.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use segue_session::{SessionName, Standing};

use crate::discover::files;
use crate::json::Fields;
use crate::lines::{self, Record};
use crate::{AGENTS, Agent, read_header};

/// How many lines may pass before a file counts as no agent's.
const MAX_LINES_TO_RECOGNISE: usize = 200;

#[derive(Clone, Debug)]
pub struct Transcript {
    pub agent: &'static Agent,
    pub name: SessionName,
    /// The newest of its files.
    pub path: PathBuf,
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
    /// The transcript in this file, whatever the file is called.
    pub fn at(path: &Path) -> Result<Self, ReadError> {
        let agent = recognise(path)?;
        Self::of(agent, (agent.newest)(path))
    }

    /// Agents resume a session by the id in its file's name, so that one comes before its records'.
    pub(crate) fn of(agent: &'static Agent, path: PathBuf) -> Result<Self, ReadError> {
        let stem = stem(&path).unwrap_or("session");
        let named = (agent.id_in_name)(stem);
        let (name, is_named) =
            (SessionName::new(agent.name, named.unwrap_or(stem)), named.is_some());
        let mut transcript = Self { agent, name, path };
        if !is_named && let Some(id) = read_header(&transcript)?.id.filter(|id| !id.is_empty()) {
            transcript.name = SessionName::new(agent.name, &id);
        }
        Ok(transcript)
    }

    /// The session that a file's name stands for, whether or not the file still exists.
    pub fn named_by(path: &Path) -> Option<SessionName> {
        let named =
            |agent: &Agent| Some(SessionName::new(agent.name, (agent.id_in_name)(stem(path)?)?));
        AGENTS.into_iter().find_map(named)
    }

    /// Its subagents, as far as the agent files them under it. It may never have heard back from some.
    pub fn subagents(&self) -> Vec<Self> {
        let paths = (self.agent.subagent_folder)(&self.path)
            .into_iter()
            .flat_map(|folder| files(&folder))
            .flatten();
        let mut subagents: Vec<Self> =
            paths.filter_map(|path| Self::of(self.agent, path).ok()).collect();
        subagents.sort_by(|a, b| a.name.cmp(&b.name));
        subagents
    }

    /// The transcript of a subagent that this session started.
    pub fn subagent(&self, id: &str) -> Option<Self> {
        // The id comes from the transcript, and must not lead out of the store.
        let name = SessionName::new(self.agent.name, id);
        let path = (self.agent.subagent)(&self.path, name.id())?;
        Some(Self { agent: self.agent, name, path })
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
    pub(crate) standing: Standing,
}

impl Part {
    pub(crate) fn whole(path: &Path) -> Self {
        Self { path: path.to_owned(), own: true, until: None, standing: Standing::Live }
    }
}

/// The file's name without `.jsonl` or `.jsonl.zst`, if it has such an ending.
pub(crate) fn stem(path: &Path) -> Option<&str> {
    stem_of_name(path.file_name()?)
}

pub(crate) fn stem_of_name(name: &OsStr) -> Option<&str> {
    let name = name.to_str()?;
    name.strip_suffix(".zst").unwrap_or(name).strip_suffix(".jsonl")
}

fn recognise(path: &Path) -> Result<&'static Agent, ReadError> {
    let mut lines = lines::open(path, lines::SMALL_BUFFER).map_err(ReadError::io(path))?;
    let (mut seen, mut objects) = (0, 0);
    while seen < MAX_LINES_TO_RECOGNISE {
        let Some(record) = lines.next().map_err(ReadError::io(path))? else { break };
        seen += usize::from(!matches!(record, Record::Blank));
        if let Record::Text { text, .. } = record
            && text.starts_with('{')
            && let Ok(fields) = serde_json::from_str::<Fields<'_>>(&text)
        {
            objects += 1;
            if let Some(agent) = AGENTS.into_iter().find(|agent| (agent.recognises)(&fields)) {
                return Ok(agent);
            }
        }
    }
    Err(match (seen, objects) {
        (0, _) => ReadError::Empty(path.into()),
        (_, 0) => ReadError::Unknown(path.into(), "it does not have one JSON object per line"),
        _ => ReadError::Unknown(path.into(), "its records are in no known agent's format"),
    })
}
