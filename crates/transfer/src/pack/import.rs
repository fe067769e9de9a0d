//! Checks a pack, and stores its sessions.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use segue_agents::agent;
use segue_history::archive::{Ingest, Pace};
use segue_history::{Error, History, Result, View};
use segue_session::{Header, SessionName, Sink, paths};
use segue_store::{Dismissal, StoredSession};

use super::error::PackError;
use super::format::{PackManifest, PackReader, PackedEvent};
use super::relocation::{Relocation, is_nowhere};

/// A pack that has been read to its checksum, so that it may be used.
pub(super) struct CheckedPack {
    path: PathBuf,
    /// Kept open, so that what is imported is what was checked.
    file: File,
    pub(super) manifest: PackManifest,
    /// Each session's name and header, in the pack's order.
    sessions: Vec<(SessionName, Header)>,
}

impl CheckedPack {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::io("read", path))?;
        Ok(Self::check(path, file).map_err(unreadable(path))?)
    }

    /// Stores the sessions in the project at `root`. Returns those that were new, or later than the stored ones.
    pub(super) fn import(&self, history: &History, root: &str) -> Result<Vec<SessionName>> {
        let view = history.view();
        let store = history.store_to_write()?;
        let triage = view.triage(None)?;
        let ingest = Ingest { store: &store, triage: &triage, pace: &Pace::WHOLE };
        let unreadable = unreadable(&self.path);
        (&self.file).rewind().map_err(&unreadable)?;
        let (mut reader, _) = PackReader::new(&self.file).map_err(&unreadable)?;

        let mut imported = Vec::new();
        while let Some(name) = reader.next_session().map_err(&unreadable)? {
            let stored = store.stored(&name)?;
            let relocation = self.relocation(&name, root);
            if !may_import(view, &name, stored.as_ref(), relocation)? {
                reader.events(|_| ()).map_err(&unreadable)?;
                continue;
            }
            let mut draft = ingest.draft(&name, stored.as_ref());
            let read = reader.events(|event| match event {
                PackedEvent::Current(event) => {
                    let _ = draft.event(relocation.event(event));
                }
                PackedEvent::Superseded(event) => draft.add_superseded(relocation.event(event)),
            });
            let mut parsed = read.map_err(&unreadable)?;
            relocation.header(&mut parsed.header);
            if !draft.commit_unpacked(parsed)? {
                continue;
            }
            if let Relocation::Nowhere { .. } = relocation {
                view.invocation.warn(format!(
                    "{name} is another project's session, so this project's hooks and tools will not see it"
                ));
            }
            imported.push(name);
        }

        let mut dismissals = Vec::new();
        for (session, line, words) in self.manifest.dismissed.iter().cloned() {
            if imported.contains(&session) {
                dismissals.push(Dismissal { session, line, words, origin: None });
            }
        }
        store.dismiss(&dismissals, view.invocation.now)?;
        Ok(imported)
    }

    fn check(path: &Path, file: File) -> io::Result<Self> {
        let (mut reader, manifest) = PackReader::new(&file)?;
        let mut sessions = Vec::new();
        while let Some(name) = reader.next_session()? {
            if agent(name.agent()).is_none_or(|agent| agent.name != name.agent()) {
                return Err(io::Error::other(
                    "it has a session of an agent that this segue does not know",
                ));
            }
            sessions.push((name, reader.events(|_| ())?.header));
        }
        if sessions.iter().all(|(name, _)| *name != manifest.session) {
            return Err(io::Error::other("it lacks its session"));
        }
        drop(reader);
        Ok(Self { path: path.to_owned(), file, manifest, sessions })
    }

    /// To unpack is to put one piece of work here. A session of another project that it quotes is not put here too.
    fn relocation<'a>(&'a self, name: &SessionName, root: &'a str) -> Relocation<'a> {
        let is_foreign = match &self.manifest.foreign_sessions {
            _ if *name == self.manifest.session => false,
            Some(foreign) => foreign.contains(name),
            None => !self.seems_to_belong(name),
        };
        if is_foreign {
            Relocation::Nowhere { cwd: self.folder_of(name).unwrap_or_default() }
        } else {
            Relocation::IntoProject { from: &self.manifest.root, to: root }
        }
    }

    /// For a pack that does not say: whether a session, or one that it is a subagent of, began in the packed project.
    fn seems_to_belong(&self, name: &SessionName) -> bool {
        let parent = |name: &SessionName| {
            Some(SessionName::new(name.agent(), self.header_of(name)?.parent.as_ref()?))
        };
        let main_folder = self.folder_of(&self.manifest.session);
        // Parents may go in a circle.
        let mut lineage =
            std::iter::successors(Some(name.clone()), parent).take(self.sessions.len());
        lineage.any(|name| {
            name == self.manifest.session
                || self.folder_of(&name).is_some_and(|folder| {
                    Some(folder) == main_folder
                        || paths::inside(&self.manifest.root, folder).is_some()
                })
        })
    }

    fn header_of(&self, name: &SessionName) -> Option<&Header> {
        self.sessions.iter().find(|(other, _)| other == name).map(|(_, header)| header)
    }

    fn folder_of(&self, name: &SessionName) -> Option<&str> {
        self.header_of(name)?.cwd.as_deref()
    }
}

/// Whether a pack's copy of a session may be stored, or replace the stored one.
fn may_import(
    view: &View,
    name: &SessionName,
    stored: Option<&StoredSession>,
    relocation: Relocation<'_>,
) -> Result<bool> {
    let was_read_here =
        view.transcript(name).is_some() || stored.is_some_and(|stored| !stored.source.is_carried());
    if was_read_here || view.is_forgotten(name)? {
        return Ok(false);
    }
    let Relocation::Nowhere { cwd } = relocation else { return Ok(true) };
    // A session that has a project here is not taken out of it.
    let has_project =
        stored.is_some_and(|stored| !stored.metadata.cwd.as_deref().is_some_and(is_nowhere));
    Ok(!has_project && !view.invocation.config.exclude.cover(cwd))
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> PackError {
    |cause| PackError::Unreadable { path: path.to_owned(), cause }
}
