//! Remembers which sessions a file holds, so that one that has not changed is not opened.

use std::cell::OnceCell;
use std::io::Write;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use jiff::Timestamp;
use segue_session::{FileMetadata, Header, SessionName, hash};
use serde::{Deserialize, Serialize};

use crate::file_metadata::FileStatus;
use crate::transcript::Told;
use crate::{Agent, Environment, Format, READER_VERSION, Transcript};

/// About how much a record in a database has to read.
const BYTES_PER_RECORD: u64 = 4 << 10;

/// A session in a file. It holds no text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Held {
    pub(crate) id: String,
    /// With none, it is an empty draft.
    pub(crate) records: u64,
    pub(crate) updated: Timestamp,
    /// Changes whenever the session does.
    pub(crate) version: u64,
    /// What its lister can tell of it at less cost than its version.
    pub(crate) sign: u64,
    /// The ids of its subagents, if they do not name it themselves.
    pub(crate) subagents: Vec<String>,
}

/// What a lister is asked for.
#[derive(Default)]
pub(crate) struct Asked<'a> {
    pub(crate) only: Option<&'a str>,
    /// What it answered when the database was last listed.
    pub(crate) before: &'a [Held],
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Listing {
    /// Of the whole file.
    #[serde(rename = "stamp")]
    pub(crate) file_metadata: FileMetadata,
    pub(crate) sessions: Vec<Held>,
}

/// One agent's. They are disposable, so failing to load or save them only costs time.
pub(crate) struct Listings {
    file: Option<PathBuf>,
    known: OnceCell<HashMap<u64, Listing>>,
    has_changed: bool,
}

/// A session as the listing of a folder or a database gives it. It holds no text, and can be stored.
#[derive(Clone, Debug, PartialEq)]
pub struct Listed {
    pub name: SessionName,
    /// Its file, or the database that holds it among others.
    pub path: PathBuf,
    pub status: FileStatus,
    /// It is a row with no records, and so no session yet.
    pub is_draft: bool,
    /// What else a database says of it, encoded. Empty for a file.
    pub details: Vec<u8>,
}

/// The content of [`Listed::details`].
#[derive(Serialize, Deserialize)]
struct Details {
    reader_version: u16,
    /// The id of the session that lists it as a subagent.
    parent: Option<String>,
    held: Held,
}

impl Listed {
    pub(crate) fn file(name: SessionName, path: PathBuf, status: FileStatus) -> Self {
        Self { name, path, status, is_draft: false, details: Vec::new() }
    }

    /// What its lister answered, unless that was another version's.
    pub(crate) fn held(&self) -> Option<Held> {
        let details = self.details()?;
        if details.reader_version == READER_VERSION { Some(details.held) } else { None }
    }

    pub(crate) fn transcript(&self, agent: &'static Agent, format: &'static Format) -> Transcript {
        let mut transcript = Transcript::new(agent, format, self.name.clone(), self.path.clone());
        if let Some(Details { parent: parent @ Some(_), .. }) = self.details() {
            let header = Header { parent, ..Header::default() };
            transcript.told = Some(Told { header, file_metadata: None }.into());
        }
        transcript
    }

    fn details(&self) -> Option<Details> {
        postcard::from_bytes(&self.details).ok()
    }
}

/// The sessions that a lister found in the database at this path.
pub(crate) fn listed(agent: &Agent, path: &Path, held: Vec<Held>) -> Vec<Listed> {
    let mut parents: HashMap<String, String> = HashMap::default();
    for parent in &held {
        parents.extend(parent.subagents.iter().map(|id| (id.clone(), parent.id.clone())));
    }
    let one = |held: Held| Listed {
        name: SessionName::new(agent.name, &held.id),
        path: path.to_owned(),
        status: held.file_metadata(),
        is_draft: held.records == 0,
        details: postcard::to_stdvec(&Details {
            reader_version: READER_VERSION,
            parent: parents.remove(&held.id),
            held,
        })
        .expect("details have no part that cannot be encoded"),
    };
    held.into_iter().map(one).collect()
}

impl Held {
    pub(crate) fn file_metadata(&self) -> (FileMetadata, Timestamp) {
        (
            FileMetadata {
                size: self.records * BYTES_PER_RECORD,
                inode: self.version,
                changed: self.version,
            },
            self.updated,
        )
    }
}

impl Listings {
    pub(crate) fn of(agent: &Agent, environment: &Environment) -> Self {
        let file = environment.listings.as_ref().map(|folder| folder.join(agent.name));
        Self { file, known: OnceCell::new(), has_changed: false }
    }

    pub(crate) fn get(&self, format: &Format, path: &Path) -> Option<&Listing> {
        let load = || postcard::from_bytes(&std::fs::read(self.file.as_ref()?).ok()?).ok();
        self.known.get_or_init(|| load().unwrap_or_default()).get(&key(format, path))
    }

    /// After a [`get`](Self::get).
    pub(crate) fn put(&mut self, format: &Format, path: &Path, listing: Listing) {
        self.known.get_mut().map(|known| known.insert(key(format, path), listing));
        self.has_changed = true;
    }

    /// Only beside a store that is there already.
    pub(crate) fn save(self) -> Option<()> {
        let file = self.file.filter(|_| self.has_changed)?;
        let folder = file.parent()?;
        (folder.is_dir() || std::fs::create_dir(folder).is_ok()).then_some(())?;
        let mut saved = tempfile::NamedTempFile::new_in(folder).ok()?;
        saved.write_all(&postcard::to_stdvec(self.known.get()?).ok()?).ok()?;
        saved.persist(&file).ok().map(drop)
    }
}

fn key(format: &Format, path: &Path) -> u64 {
    hash(&(READER_VERSION, format.name, path))
}
