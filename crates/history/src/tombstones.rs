//! The sessions that were forgotten, and what has become of their transcripts since.

use std::ops::ControlFlow;
use std::sync::Arc;

use foldhash::HashSet;
use jiff::Timestamp;
use segue_agents::read_header;
use segue_repo::{Checkout, Relation};
use segue_session::{LineRange, SessionName};
use segue_store::{Archived, Maker, Result as StoreResult, Seen, SkipRecord, Store};

use crate::{History, Result, Session, Sessions, Source, View};

/// The names of the forgotten sessions. Threads can share it.
#[derive(Clone)]
pub(crate) enum Tombstones {
    Stored(Arc<Store>),
    /// From the second copy, where there is no database to ask.
    Listed(Arc<HashSet<SessionName>>),
}

impl Tombstones {
    pub(crate) fn has(&self, name: &SessionName) -> StoreResult<bool> {
        match self {
            Self::Stored(store) => Ok(store.forgotten_at(name)?.is_some()),
            Self::Listed(names) => Ok(names.contains(name)),
        }
    }

    pub(crate) fn is_empty(&self) -> StoreResult<bool> {
        match self {
            Self::Stored(store) => Ok(!store.has_forgotten()?),
            Self::Listed(names) => Ok(names.is_empty()),
        }
    }

    /// Those whose ids begin so, in any letter case.
    pub(crate) fn starting_with(&self, start: &str) -> StoreResult<Vec<SessionName>> {
        match self {
            Self::Stored(store) => store.forgotten_names_from(start),
            Self::Listed(names) => {
                Ok(names.iter().filter(|name| name.id_starts_with(start)).cloned().collect())
            }
        }
    }
}

impl History {
    /// Removes sessions, and leaves tombstones that cover as much of them as this machine has.
    /// [`Store::erase`] then takes their text off the disk.
    pub fn forget(&self, names: &[SessionName]) -> Result<()> {
        let store = self.store_to_write()?;
        let mut tombstones = Vec::new();
        for name in names {
            tombstones.push((name.clone(), self.view().seen_of(name, &store)?));
        }
        store.add_tombstones(&tombstones, Maker::User)?;
        Ok(store.forget(names, self.invocation().now)?)
    }
}

impl View {
    /// All that this machine has of a session, in the archive and in its transcript.
    fn seen_of(&self, name: &SessionName, store: &Store) -> Result<Seen> {
        let mut seen = store.merged(name)?;
        if let Some(Archived { stored, parsed }) = store.archived(name)? {
            store.read_all(&stored, |event| seen.add(event))?;
            seen.add_end(&parsed);
        }
        let Some(session) = self.find(name)? else { return Ok(seen) };
        if let Some(transcript) = session.unread_transcript() {
            let read = Source::of_transcript(transcript.clone()).read_redacted(
                LineRange::ALL,
                |_| true,
                |event| {
                    seen.add(&event);
                    ControlFlow::Continue(())
                },
            );
            // A session that cannot be read can still be forgotten.
            if let Ok(parsed) = read {
                seen.add_end(&parsed);
            }
        }
        Ok(seen)
    }

    pub fn is_forgotten(&self, name: &SessionName) -> Result<bool> {
        Ok(self.tombstones()?.has(name)?)
    }

    /// Whether any session has been forgotten.
    pub fn has_forgotten(&self) -> Result<bool> {
        Ok(!self.tombstones()?.is_empty()?)
    }

    /// The names of all forgotten sessions, in every project.
    pub fn forgotten(&self) -> Result<HashSet<SessionName>> {
        match self.tombstones()? {
            Tombstones::Stored(store) => Ok(store.forgotten()?),
            Tombstones::Listed(names) => Ok(Arc::unwrap_or_clone(names)),
        }
    }

    pub(crate) fn tombstones(&self) -> Result<Tombstones> {
        if let Some(store) = self.store()? {
            return Ok(Tombstones::Stored(store));
        }
        let listed = || Arc::new(self.folder().forgotten_names().into_iter().collect());
        Ok(Tombstones::Listed(self.listed_tombstones.get_or_init(listed).clone()))
    }

    /// Gives [`passed_over`](Self::passed_over) as a warning. A hook has nowhere to show one.
    pub fn warn_if_continued(&self, sessions: &Sessions) -> Result<()> {
        if !self.is_agent_waiting()
            && let Some(warning) = self.passed_over(sessions)?
        {
            self.invocation.warn(warning);
        }
        Ok(())
    }

    /// Words on the forgotten sessions that began in the selected project and have been worked in since.
    /// Without them, an older session would pass for the latest.
    pub fn passed_over(&self, sessions: &Sessions) -> Result<Option<String>> {
        let Some((store, project)) = self.store()?.zip(sessions.project.as_ref()) else {
            return Ok(None);
        };
        let mut continued = Vec::new();
        for session in &sessions.forgotten {
            if self.has_gone_on(session, &store)? && self.began_in(session, project)? {
                continued.push(session);
            }
        }
        let Some(newest) = continued.iter().max_by_key(|session| session.modified) else {
            return Ok(None);
        };
        let name = self.short_name(&newest.name);
        Ok(Some(match continued.len() {
            1 => format!("{name} has gone on since it was forgotten, and is left out"),
            count => format!(
                "{count} sessions have gone on since they were forgotten and are left out, the newest being {name}"
            ),
        }))
    }

    /// A file's time alone does not show it, since a copy or a restore sets that too.
    pub(crate) fn has_gone_on(&self, session: &Session, store: &Store) -> Result<bool> {
        let skips = store.skips(&session.name)?;
        let then = skips.iter().find(|skip| skip.context == SkipRecord::FORGOTTEN);
        if let Some((then, now)) = then.zip(session.file_metadata)
            && then.inode == now.inode
        {
            return Ok(now.size > then.size);
        }
        let Some(time) = store.forgotten_at(&session.name)? else { return Ok(false) };
        let is_known = time != Timestamp::UNIX_EPOCH;
        Ok(is_known && session.modified > time && self.last_active(session) > time)
    }

    /// Whether it is no subagent, and began in a part of the project that is not excluded.
    fn began_in(&self, session: &Session, project: &Checkout) -> Result<bool> {
        let Some(transcript) = &session.transcript else { return Ok(false) };
        let Ok(header) = read_header(transcript) else { return Ok(false) };
        let triage = self.triage(Some(project))?;
        Ok(header.parent.is_none()
            && triage.relation(&header) != Relation::Unrelated
            && !triage.excludes(transcript, &header))
    }
}
