//! A session as the history knows it: in an agent's store, in the archive, or in both.

use std::cmp::Reverse;

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_agents::{Found, Transcript};
use segue_config::Invocation;
use segue_repo::{Checkout, Relation};
use segue_session::text::counted;
use segue_session::{FileMetadata, SessionName};
use segue_store::StoredSession;
use serde::Serialize;

use crate::archive::VERSIONS;

/// How many unread sessions are named.
const MAX_NAMED: usize = 20;

/// One session, without its events.
pub struct Session {
    pub name: SessionName,
    /// `None` if it is gone.
    pub transcript: Option<Transcript>,
    pub(crate) file_metadata: Option<FileMetadata>,
    /// When its transcript was last written or, if that is gone, the time of its last record.
    pub(crate) modified: Timestamp,
    /// `None` if none of it is archived.
    pub stored: Option<Box<StoredSession>>,
    /// How it stands to the selected project. With none selected, all count as near.
    pub relation: Relation,
    /// Only an [`inventory`](crate::View::inventory) has sessions that are skipped.
    pub skip: Option<Skip>,
}

/// Why a session is neither archived nor shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Skip {
    /// The configuration says so, or its parent was forgotten.
    Excluded,
    /// It only repeats a session that it was imported from.
    Copy,
    /// It has nothing to do with the selected project.
    Elsewhere,
}

/// The sessions of a [`Selection`](crate::Selection), in order of name.
pub struct Sessions {
    pub(crate) all: Vec<Session>,
    /// How many unread transcripts began in other projects, and may have changed the selected one's files.
    pub(crate) unchecked: usize,
    /// The newest of those, unless the caller may not know of them.
    pub(crate) newest_unchecked: Vec<(SessionName, Timestamp)>,
    /// How many transcripts record no folder, and so may be the selected project's.
    pub(crate) without_folder: usize,
    /// The forgotten sessions that may have been the selected project's, and still have transcripts.
    pub(crate) forgotten: Vec<Session>,
    pub(crate) project: Option<Checkout>,
}

/// What an answer may lack.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Unread {
    /// How many transcripts that may bear on it have not been read to their end.
    pub transcripts: usize,
    /// The newest 20 of them.
    pub sessions: Vec<SessionName>,
}

impl Session {
    pub(crate) fn new(
        name: SessionName,
        found: Option<Found>,
        stored: Option<Box<StoredSession>>,
    ) -> Self {
        let (file_metadata, modified) = found.as_ref().map(|found| found.status).unzip();
        let last_record = stored.as_ref().and_then(|stored| stored.metadata.updated);
        Self {
            name,
            transcript: found.map(|found| found.transcript),
            file_metadata,
            modified: modified.or(last_record).unwrap_or_default(),
            stored,
            relation: Relation::SameWorktree,
            skip: None,
        }
    }

    /// Whether the archive has all that there is of it.
    pub fn is_current(&self) -> bool {
        match &self.stored {
            Some(stored) => is_current(stored, self.file_metadata),
            None => self.file_metadata.is_none(),
        }
    }

    /// Its transcript, if that holds something that is not archived.
    pub fn unread_transcript(&self) -> Option<&Transcript> {
        if self.is_current() { None } else { self.transcript.as_ref() }
    }

    /// Whether only its start is archived, and there is no transcript to read the rest from.
    pub fn is_partial(&self) -> bool {
        self.transcript.is_none()
            && self.stored.as_ref().is_some_and(|stored| stored.source.is_partial())
    }

    /// About how much of its transcript is yet to be read.
    pub fn unread_bytes(&self) -> u64 {
        unread_bytes(self.stored.as_deref(), self.file_metadata.unwrap_or_default())
    }

    /// The size of its transcript, now or when that was last read.
    pub fn size(&self) -> u64 {
        let last_read = self.stored.as_ref().map(|stored| stored.source.file_metadata);
        self.file_metadata.or(last_read).unwrap_or_default().size
    }

    /// The session that started it, if it is an archived subagent.
    pub fn parent(&self) -> Option<SessionName> {
        Some(SessionName::new(self.name.agent(), self.stored.as_ref()?.metadata.parent.as_ref()?))
    }

    /// The machine that it was worked on, if it came by a sync.
    pub fn machine(&self) -> Option<&str> {
        if self.transcript.is_some() {
            return None;
        }
        self.stored.as_ref()?.source.machine.as_deref()
    }

    /// Whether it is from the machine that a filter names. `here` stands for this one, and for no other of its name.
    pub fn is_from(&self, wanted: Option<&str>, invocation: &Invocation) -> bool {
        let Some(wanted) = wanted.map(str::trim) else { return true };
        if wanted.eq_ignore_ascii_case("here") {
            return self.machine().is_none();
        }
        self.machine().unwrap_or(&invocation.machine()).to_lowercase() == wanted.to_lowercase()
    }
}

impl Sessions {
    pub fn iter(&self) -> std::slice::Iter<'_, Session> {
        self.all.iter()
    }

    pub fn get(&self, name: &SessionName) -> Option<&Session> {
        let index = self.all.binary_search_by_key(&name, |session| &session.name).ok()?;
        Some(&self.all[index])
    }

    /// What is archived of them.
    pub fn stored(&self) -> impl Iterator<Item = &StoredSession> {
        self.all.iter().filter_map(|session| session.stored.as_deref())
    }

    /// What is archived of those that hold a request or a reply, without subagents.
    pub fn conversations(&self) -> Vec<&StoredSession> {
        self.stored()
            .filter(|stored| stored.metadata.ending.is_some() && stored.metadata.parent.is_none())
            .collect()
    }

    /// How many transcripts that may bear on the selection are not archived to their end.
    pub fn unread_count(&self) -> usize {
        self.unchecked + self.iter().filter(|session| !session.is_current()).count()
    }

    /// What an answer from the archive lacks. The caller is warned of it, with the sessions' `short_name`s.
    pub(crate) fn unread(
        &self,
        invocation: &Invocation,
        short_name: impl Fn(&SessionName) -> String,
    ) -> Unread {
        let dated = |session: &Session| (session.name.clone(), session.modified);
        let own = self.iter().filter(|session| session.unread_transcript().is_some());
        let mut unread = Vec::from_iter(own.map(dated));
        let count = unread.len() + self.unchecked;
        unread.extend(self.newest_unchecked.iter().cloned());
        let newest = |sessions: &[(SessionName, Timestamp)]| {
            sessions.iter().min_by_key(|(_, time)| Reverse(*time)).map(|(name, _)| short_name(name))
        };
        if count > 0 {
            let named = newest(&unread).map(|name| format!(", the newest of them {name}"));
            invocation.warn(format!(
                "{} not yet read{}; `segue scan{}` reads the rest",
                counted(count, "transcript"),
                named.unwrap_or_default(),
                if self.project.is_some() { "" } else { " --all" },
            ));
        }
        let partial = Vec::from_iter(self.iter().filter(|session| session.is_partial()).map(dated));
        if let Some(name) = newest(&partial) {
            invocation.warn(format!(
                "only the start of {} was archived before the transcript went, the newest being {name}",
                counted(partial.len(), "session"),
            ));
        }
        let transcripts = count + partial.len();
        unread.extend(partial);
        unread.sort_by_key(|(_, time)| Reverse(*time));
        let sessions = unread.into_iter().take(MAX_NAMED).map(|(name, _)| name).collect();
        Unread { transcripts, sessions }
    }
}

/// Whether there is nothing to add to a session from its file, if there is a file.
pub(crate) fn is_current(stored: &StoredSession, file: Option<FileMetadata>) -> bool {
    let source = &stored.source;
    !source.versions.is_older_than(VERSIONS)
        && file.is_none_or(|file| source.at_end && source.file_metadata == file)
}

/// About how many bytes of a file are not in the archive.
pub(crate) fn unread_bytes(stored: Option<&StoredSession>, file: FileMetadata) -> u64 {
    let Some(StoredSession { source, .. }) = stored else { return file.size };
    if source.at_end && source.versions == VERSIONS && source.file_metadata.inode == file.inode {
        file.size.checked_sub(source.file_metadata.size).unwrap_or(file.size)
    } else {
        file.size
    }
}
