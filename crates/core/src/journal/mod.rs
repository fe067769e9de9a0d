//! Notes, checkpoints and shared memories, as Markdown under `.segue/`. It needs no store.

mod commits;
mod files;
mod handoff;
mod read;

use std::path::Path;

use schemars::JsonSchema;
use segue_memory::journal::Entry;
use segue_memory::{Kind, Memory, Named, Source, Status, wording};
use segue_repo::{Checkout, Project};
use segue_session::text::clean;
use serde::Serialize;

pub(crate) use files::text_of;
pub(crate) use handoff::JOURNAL;
pub(crate) use read::Extent;
pub use read::JournalSize;

use crate::memory::{Judge, checked, checked_if_any};
use crate::{Error, MemoryList, Result, Schema, Segue, ShownMemory};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Journaled {
    #[serde(flatten)]
    pub entry: ShownMemory,
    /// The file that it was written to.
    pub path: String,
    /// That file was deleted instead.
    pub removed: bool,
}

impl Schema for Journaled {
    const NAME: &'static str = "segue.journal/1";
}

impl Segue {
    pub fn note(&self, text: &str, detail: Option<&str>) -> Result<Journaled> {
        self.append(Kind::Note, text, detail)
    }

    pub fn checkpoint(&self, text: &str, next: Option<&str>) -> Result<Journaled> {
        self.append(Kind::Checkpoint, text, next)
    }

    /// The latest in the journal, and then the latest that was written before a compaction.
    pub fn checkpoints(&self) -> Result<MemoryList> {
        self.with_store(|| {
            let reach = self.reach()?;
            let mut journal = self.journal(&reach.here, Extent::Latest);
            journal.keep_latest();
            let mut all =
                self.journals_memories(&journal, |entry| entry.kind == Kind::Checkpoint)?;
            all.extend(self.automatic_checkpoint(&reach.here)?);
            let mut judge = Judge::new(self);
            Ok(MemoryList {
                memories: all.iter().map(|memory| judge.shown(memory)).collect(),
                total: all.len(),
            })
        })
    }

    /// Writes a memory into the journal of the project that it is about, or takes it out.
    pub fn share(&self, id: &str, remove: bool) -> Result<Journaled> {
        self.with_store(|| {
            let (memory, mut judge) = (self.memory_with_id(id)?.cleaned(), Judge::new(self));
            let root = self.journal_root(&memory).ok_or_else(|| {
                Error::usage(
                    format!("the folder of {} is not here", memory.project.name()),
                    "Run this in a clone of it.",
                )
            })?;
            let earlier = files::shared_file(&root, &memory.id);
            earlier.iter().try_for_each(|path| self.refuse_if_edited(path, &memory))?;
            let refusal = |what: &str| {
                Error::usage(
                    format!("{} is {what}", memory.id),
                    "Only an active memory that holds on every branch can be shared.",
                )
            };
            let path = match earlier {
                Some(path) if remove => std::fs::remove_file(&path)
                    .map(|()| path.clone())
                    .map_err(crate::Error::io("remove", &path))?,
                None if remove => {
                    return Err(Error::usage(
                        format!("{} has no file of its own in the journal", memory.id),
                        "`segue memory show` says where it is.",
                    ));
                }
                _ if memory.kind.is_journals() => return Err(refusal("in the journal already")),
                _ if memory.status != Status::Active => return Err(refusal(memory.status.name())),
                _ if memory.scope.branch().is_some() => return Err(refusal("for one branch")),
                _ => files::write_shared(&root, &memory)?,
            };
            Ok(Journaled {
                entry: judge.shown(&memory),
                path: path.to_string_lossy().into_owned(),
                removed: remove,
            })
        })
    }

    fn refuse_if_edited(&self, path: &Path, memory: &Memory) -> Result<()> {
        let mut states =
            self.store()?.map(|store| store.revisions(&memory.id)).transpose()?.unwrap_or_default();
        states.push(memory.clone());
        let words = |text: &str, more: &Option<String>| {
            wording(&format!("{text} {}", more.as_deref().unwrap_or_default()))
        };
        let is_known = |entry: &Entry| {
            states
                .iter()
                .any(|state| words(&state.text, &state.reason) == words(&entry.text, &entry.more))
        };
        let text = text_of(path, read::MAX_FILE_BYTES).map_err(crate::Error::io("read", path))?;
        match segue_memory::journal::read(&text, memory.kind, "")
            .entries
            .iter()
            .all(|(_, entry)| is_known(entry))
        {
            true => Ok(()),
            false => Err(Error::usage(
                format!("{} was edited since it was shared, and was left alone", path.display()),
                "Edit or delete it by hand.",
            )),
        }
    }

    fn journal_root(&self, memory: &Memory) -> Option<std::path::PathBuf> {
        let here = Checkout::of(&self.cwd);
        let is_about_none = memory.scope == segue_memory::Scope::User && memory.anchors.is_empty();
        let project = if is_about_none { here } else { self.whereabouts(&memory.project, &here)? };
        Some(files::home_of(&project).root().to_owned())
    }

    /// A change to the store leaves the journal as it is, for the team to read.
    pub(crate) fn warn_if_shared(&self, memory: &Memory, is_forgotten: bool) {
        let shared =
            self.journal_root(memory).and_then(|root| files::shared_file(&root, &memory.id));
        match (shared, &memory.source.file) {
            (Some(path), _) if is_forgotten => self.warn(format!("{} still holds it, for every brief; delete that file", path.display())),
            (Some(path), _) => self.warn(format!("others still read what {} says; `segue memory share` updates it, or with --remove deletes it", path.display())),
            (None, Some(file)) => self.warn(format!("others still read it in {file}; edit it there")),
            (None, None) => {}
        }
    }

    fn append(&self, kind: Kind, text: &str, more: Option<&str>) -> Result<Journaled> {
        let here = files::home_of(&Checkout::of(&self.cwd));
        let entry = Entry {
            more: checked_if_any(more)?,
            branch: Project::of(here.root()).branch().as_deref().map(clean),
            commit: (kind == Kind::Checkpoint).then(|| segue_repo::head(here.root())).flatten(),
            ..Entry::new(
                kind,
                &checked(text)?,
                jiff::Timestamp::from_second(self.now.as_second()).ok(),
            )
        };
        self.take_in_commits(&here)?;
        let path = files::append(&here, kind, &segue_memory::journal::write(&entry), self.now)?;
        let file = here.relative(Path::new(&path));
        let memory = entry.to_memory(&here, Source { file, ..Source::default() });
        Ok(Journaled {
            entry: Judge::new(self).shown(&memory),
            path: path.to_string_lossy().into_owned(),
            removed: false,
        })
    }
}

/// Whether a session's name stands for the journal.
pub(crate) fn names_journal(session: &str) -> bool {
    session.split(':').next().is_some_and(|word| word.eq_ignore_ascii_case(JOURNAL))
}
