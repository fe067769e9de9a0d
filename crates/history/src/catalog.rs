//! Every session that there is: in the agents' stores, in the archive, or in both.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use jiff::Timestamp;
use segue_agents::{AGENTS, Discovery, Environment, Transcript};
use segue_session::{FileMetadata, SessionName};
use segue_store::{SessionId, Store, StoredSession};

use crate::Result;
use crate::View;
use crate::archive::{Passed, VERSIONS};

pub struct Catalog {
    /// In order of name. Forgotten sessions are not among them.
    pub entries: Vec<Entry>,
    /// The real store if there is one, and then one in memory if that could not be written.
    pub stores: Vec<Arc<Store>>,
    pub forgotten: HashSet<SessionName>,
    /// There is a store that could not be read, so sessions that only it has are missing.
    pub lacks_archive: bool,
}

pub struct Entry {
    pub name: SessionName,
    /// `None` if it is gone.
    pub transcript: Option<Transcript>,
    pub file_metadata: Option<FileMetadata>,
    pub modified: Timestamp,
    pub stored: Option<Box<StoredSession>>,
    pub passed: Option<Passed>,
}

impl View {
    pub fn catalog(&self) -> Result<Catalog> {
        let Some(store) = self.store()? else { return self.catalog_of([]) };
        let stored = std::thread::scope(|scope| {
            let loading = scope.spawn(|| store.sessions());
            self.discovery(true);
            loading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        self.catalog_of(stored?)
    }

    /// Of these stored sessions, which are in order of name, and the transcripts that were discovered.
    pub fn catalog_of(
        &self,
        stored: impl IntoIterator<Item = Box<StoredSession>>,
    ) -> Result<Catalog> {
        let (store, forgotten) = (self.store()?, self.forgotten()?);
        let Discovery { transcripts, file_metadatas, merged, .. } = self.discovery(true);
        let mut entries = Vec::with_capacity(transcripts.len());
        let mut stored = stored.into_iter().peekable();
        let archived = |stored: Box<StoredSession>| {
            Entry::new(stored.name.clone(), self.stray(&stored), None, Some(stored))
        };
        for (index, transcript) in transcripts.iter().enumerate() {
            while let Some(earlier) = stored.next_if(|stored| stored.name < transcript.name) {
                entries.push(archived(earlier));
            }
            let own = stored.next_if(|stored| stored.name == transcript.name);
            if !forgotten.contains(&transcript.name) {
                let file_metadata = file_metadatas.get(index).copied().flatten();
                entries.push(Entry::new(
                    transcript.name.clone(),
                    Some(transcript.clone()),
                    file_metadata,
                    own,
                ));
            }
        }
        entries.extend(stored.map(archived));
        for entry in entries.iter_mut().filter(|_| !merged.is_empty()) {
            let is_merged = merged.get(entry.name.id()).is_some_and(|name| *name != entry.name);
            entry.passed = is_merged.then_some(Passed::Copy);
        }
        let lacks_archive = store.is_none() && self.folder().has_database();
        Ok(Catalog { entries, stores: store.into_iter().collect(), forgotten, lacks_archive })
    }

    /// The transcript of a session that was not discovered, if it is still where it was archived from.
    pub fn stray(&self, stored: &StoredSession) -> Option<Transcript> {
        let source = Some(&stored.source)
            .filter(|source| !self.discovery(false).has_listed(&source.path))?;
        Transcript::again(&stored.name, &source.path, source.file_metadata)
    }

    pub fn originals<'a>(&'a self, catalog: &'a Catalog) -> Originals<'a> {
        Originals::new(&self.invocation.environment, |name| {
            catalog.get(name).is_some() || catalog.forgotten.contains(name)
        })
    }

    /// The names of the transcripts and archived sessions whose ids begin so, in order.
    pub fn names_from(&self, start: &str) -> Result<Vec<SessionName>> {
        let (transcripts, store, mut names) = (self.transcripts(), self.store()?, Vec::new());
        for first in AGENTS.map(|agent| SessionName::new(agent.name, start)) {
            let from = &transcripts[transcripts.partition_point(|found| found.name < first)..];
            let from = from.iter().map(|found| &found.name);
            names
                .extend(from.take_while(|name| name.as_str().starts_with(first.as_str())).cloned());
            if let Some(store) = &store {
                names.extend(store.names_from(first.as_str())?);
            }
        }
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// The names of all transcripts and archived sessions, in order.
    pub fn names(&self) -> Result<Vec<SessionName>> {
        let mut names = self.store()?.map(|store| store.names()).transpose()?.unwrap_or_default();
        names.extend(self.transcripts().iter().map(|transcript| transcript.name.clone()));
        names.sort_by_cached_key(SessionName::sort_key);
        names.dedup();
        Ok(names)
    }

    /// Leaves the freeing of its entries, which is a tenth of a search, to the end of the run.
    pub fn put_away(&self, catalog: Catalog) {
        self.spent.set(catalog.entries);
    }

    /// Every transcript in the agents' stores, in order of name.
    pub fn transcripts(&self) -> &[Transcript] {
        &self.discovery(false).transcripts
    }

    /// It has stamps only if the first caller asked for them.
    pub fn discovery(&self, with_metadata: bool) -> &Discovery {
        self.discovery.get_or_init(|| {
            let is_archived = |name: &SessionName| {
                let store = self.store().ok().flatten();
                store.is_some_and(|store| {
                    matches!(store.stored(name), Ok(Some(_)))
                        || store.forgotten().is_ok_and(|all| all.contains(name))
                })
            };
            let discovery =
                segue_agents::discover(&self.invocation.environment, with_metadata, &is_archived);
            discovery.problems.iter().for_each(|(_, problem)| self.invocation.warn(problem));
            discovery
        })
    }
}

impl Catalog {
    pub fn get(&self, name: &SessionName) -> Option<&Entry> {
        self.entries
            .binary_search_by_key(&name, |entry| &entry.name)
            .ok()
            .map(|index| &self.entries[index])
    }

    /// Makes this the transcript of its session.
    pub fn adopt(&mut self, transcript: Transcript) {
        let name = transcript.name.clone();
        match self.entries.binary_search_by_key(&&name, |entry| &entry.name) {
            Ok(index) => {
                self.entries[index] =
                    Entry::new(name, Some(transcript), None, self.entries[index].stored.take())
            }
            Err(index) => {
                self.entries.insert(index, Entry::new(name, Some(transcript), None, None))
            }
        }
    }

    pub fn store_of(&self, session: SessionId) -> &Arc<Store> {
        self.stores
            .iter()
            .find(|store| store.holds(session))
            .expect("a session comes from one of the stores")
    }
}

impl Entry {
    pub fn new(
        name: SessionName,
        transcript: Option<Transcript>,
        file_metadata: Option<(FileMetadata, Timestamp)>,
        stored: Option<Box<StoredSession>>,
    ) -> Self {
        let (file_metadata, modified) =
            file_metadata.or_else(|| transcript.as_ref()?.file_metadata()).unzip();
        let modified = modified
            .or(stored.as_ref().and_then(|stored| stored.metadata.updated))
            .unwrap_or_default();
        Self {
            name,
            transcript: transcript.filter(|_| file_metadata.is_some()),
            file_metadata,
            modified,
            stored,
            passed: None,
        }
    }

    pub fn is_current(&self) -> bool {
        self.stored
            .as_ref()
            .map_or(self.file_metadata.is_none(), |stored| is_current(stored, self.file_metadata))
    }

    /// Only its start is archived, and there is no transcript to read the rest from.
    pub fn is_partial(&self) -> bool {
        self.transcript.is_none()
            && self.stored.as_ref().is_some_and(|stored| stored.source.is_partial())
    }

    /// About how much of its transcript is yet to be read.
    pub fn unread_bytes(&self) -> u64 {
        unread_bytes(self.stored.as_deref(), self.file_metadata.unwrap_or_default())
    }

    pub fn parent(&self) -> Option<SessionName> {
        Some(SessionName::new(self.name.agent(), self.stored.as_ref()?.metadata.parent.as_ref()?))
    }
}

/// Whether there is nothing to add to it from the file with this stamp, if there is a file.
pub fn is_current(stored: &StoredSession, file_metadata: Option<FileMetadata>) -> bool {
    let source = &stored.source;
    source.versions == VERSIONS
        && file_metadata
            .is_none_or(|file_metadata| source.at_end && source.file_metadata == file_metadata)
}

pub fn unread_bytes(stored: Option<&StoredSession>, now: FileMetadata) -> u64 {
    let read = stored.map(|stored| &stored.source).filter(|source| {
        source.at_end && source.versions == VERSIONS && source.file_metadata.inode == now.inode
    });
    read.and_then(|source| now.size.checked_sub(source.file_metadata.size)).unwrap_or(now.size)
}

/// The sessions that others were imported from.
pub struct Originals<'a> {
    environment: &'a Environment,
    is_known: Box<dyn Fn(&SessionName) -> bool + Sync + 'a>,
    imports: OnceLock<HashMap<SessionName, PathBuf>>,
}

impl<'a> Originals<'a> {
    pub fn new(
        environment: &'a Environment,
        is_known: impl Fn(&SessionName) -> bool + Sync + 'a,
    ) -> Self {
        Self { environment, is_known: Box::new(is_known), imports: OnceLock::new() }
    }

    /// `None` unless the session was imported from one that segue has, or was told to forget.
    pub fn of(&self, name: &SessionName) -> Option<SessionName> {
        let imports = self.imports.get_or_init(|| {
            let of_agent = |agent: &'static segue_agents::Agent| {
                (agent.imports)(self.environment)
                    .into_iter()
                    .map(|(id, path)| (SessionName::new(agent.name, &id), path))
            };
            AGENTS.into_iter().flat_map(of_agent).collect()
        });
        let original = Transcript::named_by(imports.get(name)?)?;
        (self.is_known)(&original).then_some(original)
    }
}
