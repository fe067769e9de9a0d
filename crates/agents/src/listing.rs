//! The sessions that a folder or a database holds, in a form that can be stored and needs no file to be opened.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use jiff::Timestamp;
use segue_session::{FileMetadata, Header, SessionName};
use serde::{Deserialize, Serialize};

use crate::file_metadata::FileStatus;
use crate::transcript::Told;
use crate::{Agent, Format, READER_VERSION, Transcript};

/// About how much a record in a database has to read.
const BYTES_PER_RECORD: u64 = 4 << 10;

/// A session in a database, as its lister gives it. It holds no text.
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
