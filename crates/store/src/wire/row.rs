//! The packed columns of the `sessions` and `staged` tables.

use jiff::Timestamp;
use segue_session::{self as domain, FileMetadata, Line};
use serde::{Deserialize, Serialize};

use super::parsed::Branch;
use super::{decode, encode};
use crate::{Error, Result, Superseded, Versions};

wire_enum!(Ending = domain::Ending {
    Finished = Finished,
    Question = Question,
    Interrupted = Interrupted,
    Limit = Limit,
    Error = Error,
    MidTurn = MidTurn,
});

wire_enum!(Kept = crate::Kept { Whole = Whole, Part = Part });

/// What the `summary` of a session holds.
pub(crate) struct SessionRow {
    pub(crate) source: crate::LastRead,
    pub(crate) metadata: crate::SessionMetadata,
    pub(crate) branch: domain::Branch,
    pub(crate) extent: segue_search::Extent,
    pub(crate) superseded: Superseded,
}

/// What the `summary` of a staged generation holds.
pub(crate) struct StagedRow {
    pub(crate) source: crate::LastRead,
    pub(crate) extent: segue_search::Extent,
}

#[derive(Serialize, Deserialize)]
struct LastRead {
    path: String,
    size: u64,
    inode: u64,
    changed: u64,
    at_end: bool,
    versions: i64,
    machine: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct SessionMetadata {
    cwd: Option<String>,
    title: Option<String>,
    git_branches: String,
    #[serde(with = "jiff::fmt::serde::timestamp::microsecond::optional")]
    started: Option<Timestamp>,
    #[serde(with = "jiff::fmt::serde::timestamp::microsecond::optional")]
    updated: Option<Timestamp>,
    ending: Option<Ending>,
    scripted: bool,
    parent: Option<String>,
    origin: Option<String>,
    forked: bool,
    only_imported: bool,
    has_links: bool,
}

#[derive(Serialize, Deserialize)]
struct Extent {
    events: u32,
    bytes: u64,
    messages: u32,
    message_bytes: u64,
}

/// Follows the rest of a session's row, unless it has nothing to say. Format 2 added it.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Trailer {
    superseded_events: u32,
    last_superseded_line: u32,
    kept: Option<Kept>,
    has_grown: bool,
    inherited_title: Option<InheritedTitle>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct InheritedTitle {
    sessions: Vec<String>,
    own: Option<String>,
}

impl SessionRow {
    pub(crate) fn encode(mut self) -> Vec<u8> {
        let inherited = self.metadata.title.inherited.take();
        let trailer = Trailer {
            superseded_events: self.superseded.events,
            last_superseded_line: self.superseded.last_line.0,
            kept: self.source.kept.map(Kept::from),
            has_grown: self.source.has_grown,
            inherited_title: inherited
                .map(|domain::InheritedTitle { sessions, own }| InheritedTitle { sessions, own }),
        };
        let mut bytes = encode(&(
            LastRead::from(self.source),
            SessionMetadata::from(self.metadata),
            Branch::from(&self.branch),
            Extent::from(self.extent),
        ));
        if trailer != Trailer::default() {
            bytes.extend(encode(&trailer));
        }
        bytes
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self> {
        let ((source, metadata, branch, extent), rest) =
            postcard::take_from_bytes::<(LastRead, SessionMetadata, Branch, Extent)>(bytes)
                .map_err(Error::damaged)?;
        let trailer = if rest.is_empty() { Trailer::default() } else { decode(rest)? };
        let mut metadata = crate::SessionMetadata::from(metadata);
        metadata.title.inherited = trailer
            .inherited_title
            .map(|InheritedTitle { sessions, own }| domain::InheritedTitle { sessions, own });
        Ok(Self {
            source: crate::LastRead {
                kept: trailer.kept.map(Into::into),
                has_grown: trailer.has_grown,
                ..source.into()
            },
            metadata,
            branch: branch.into(),
            extent: extent.into(),
            superseded: Superseded {
                events: trailer.superseded_events,
                last_line: Line(trailer.last_superseded_line),
            },
        })
    }
}

impl StagedRow {
    pub(crate) fn encode(self) -> Vec<u8> {
        encode(&(LastRead::from(self.source), Extent::from(self.extent)))
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self> {
        let (source, extent): (LastRead, Extent) = decode(bytes)?;
        Ok(Self { source: source.into(), extent: extent.into() })
    }
}

impl From<crate::LastRead> for LastRead {
    fn from(source: crate::LastRead) -> Self {
        Self {
            // A path that is not Unicode is kept for show only. Its file is found again by its session's name.
            path: source.path.to_string_lossy().into_owned(),
            size: source.file_metadata.size,
            inode: source.file_metadata.inode,
            changed: source.file_metadata.changed,
            at_end: source.at_end,
            versions: source.versions.packed(),
            machine: source.machine,
        }
    }
}

impl From<LastRead> for crate::LastRead {
    fn from(source: LastRead) -> Self {
        let LastRead { path, size, inode, changed, at_end, versions, machine } = source;
        Self {
            path: path.into(),
            file_metadata: FileMetadata { size, inode, changed },
            at_end,
            versions: Versions::from_packed(versions),
            machine,
            kept: None,
            has_grown: false,
        }
    }
}

impl From<crate::SessionMetadata> for SessionMetadata {
    fn from(metadata: crate::SessionMetadata) -> Self {
        Self {
            cwd: metadata.cwd,
            title: metadata.title.text,
            git_branches: metadata.git_branches,
            started: metadata.started,
            updated: metadata.updated,
            ending: metadata.ending.map(Into::into),
            scripted: metadata.scripted,
            parent: metadata.parent,
            origin: metadata.origin,
            forked: metadata.forked,
            only_imported: metadata.only_imported,
            has_links: metadata.has_links,
        }
    }
}

impl From<SessionMetadata> for crate::SessionMetadata {
    fn from(metadata: SessionMetadata) -> Self {
        Self {
            cwd: metadata.cwd,
            title: domain::Title { text: metadata.title, inherited: None },
            git_branches: metadata.git_branches,
            started: metadata.started,
            updated: metadata.updated,
            ending: metadata.ending.map(Into::into),
            scripted: metadata.scripted,
            parent: metadata.parent,
            origin: metadata.origin,
            forked: metadata.forked,
            only_imported: metadata.only_imported,
            has_links: metadata.has_links,
        }
    }
}

impl From<segue_search::Extent> for Extent {
    fn from(extent: segue_search::Extent) -> Self {
        let segue_search::Extent { events, bytes, messages, message_bytes } = extent;
        Self { events, bytes, messages, message_bytes }
    }
}

impl From<Extent> for segue_search::Extent {
    fn from(extent: Extent) -> Self {
        let Extent { events, bytes, messages, message_bytes } = extent;
        Self { events, bytes, messages, message_bytes }
    }
}
