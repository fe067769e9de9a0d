//! Notes, checkpoints and shared memories, as Markdown under `.segue/`. It needs no store.

pub(crate) mod commits;
pub(crate) mod files;
pub mod format;
pub(crate) mod handoff;
pub(crate) mod read;

use std::path::Path;

use crate::journal::format::Entry;
use crate::{Kind, Memory, Named, Source, Status, wording};
use schemars::JsonSchema;
use segue_repo::{Checkout, Project};
use segue_session::text::clean;
use serde::Serialize;

pub use files::text_of;
use handoff::JOURNAL;
pub use read::Extent;
pub use read::JournalSize;

use crate::Judge;
use crate::error::{checked, checked_if_any};
use crate::journal::commits::take_in_commits;
use crate::journal::read::journals_memories;
use crate::lookup::memory_with_id;
use crate::summary::automatic_checkpoint;
use crate::{MemoryList, ShownMemory};
use segue_history::History;
use segue_history::View;
use segue_history::projects::whereabouts;
use segue_history::{Error, Result};
use segue_session::Schema;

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

pub fn note(history: &History, text: &str, detail: Option<&str>) -> Result<Journaled> {
    append(history, Kind::Note, text, detail)
}

pub fn checkpoint(history: &History, text: &str, next: Option<&str>) -> Result<Journaled> {
    append(history, Kind::Checkpoint, text, next)
}

/// The latest in the journal, and then the latest that was written before a compaction.
pub fn checkpoints(history: &History) -> Result<MemoryList> {
    let view = history.view();
    history.with_store(|| {
        let reach = view.scope()?.clone();
        let mut journal = crate::journal::read::journal(view, &reach.here, Extent::Latest);
        journal.keep_latest();
        let mut all = journals_memories(view, &journal, |entry| entry.kind == Kind::Checkpoint)?;
        all.extend(automatic_checkpoint(view, &reach.here)?);
        let mut judge = Judge::new(history);
        Ok(MemoryList {
            memories: all.iter().map(|memory| judge.shown(memory)).collect(),
            total: all.len(),
        })
    })
}

/// Writes a memory into the journal of the project that it is about, or takes it out.
pub fn share(history: &History, id: &str, remove: bool) -> Result<Journaled> {
    let view = history.view();
    history.with_store(|| {
        let (memory, mut judge) = (memory_with_id(view, id)?.cleaned(), Judge::new(history));
        let root = journal_root(view, &memory).ok_or_else(|| {
            Error::usage(
                format!("the folder of {} is not here", memory.project.name()),
                "Run this in a clone of it.",
            )
        })?;
        let earlier = files::shared_file(&root, &memory.id);
        earlier.iter().try_for_each(|path| refuse_if_edited(view, path, &memory))?;
        let refusal = |what: &str| {
            Error::usage(
                format!("{} is {what}", memory.id),
                "Only an active memory that holds on every branch can be shared.",
            )
        };
        let path = match earlier {
            Some(path) if remove => std::fs::remove_file(&path)
                .map(|()| path.clone())
                .map_err(segue_history::Error::io("remove", &path))?,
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

fn refuse_if_edited(view: &View, path: &Path, memory: &Memory) -> Result<()> {
    let mut states =
        view.store()?.map(|store| store.revisions(&memory.id)).transpose()?.unwrap_or_default();
    states.push(memory.clone());
    let words = |text: &str, more: &Option<String>| {
        wording(&format!("{text} {}", more.as_deref().unwrap_or_default()))
    };
    let is_known = |entry: &Entry| {
        states
            .iter()
            .any(|state| words(&state.text, &state.reason) == words(&entry.text, &entry.more))
    };
    let text =
        text_of(path, read::MAX_FILE_BYTES).map_err(segue_history::Error::io("read", path))?;
    match crate::journal::format::read(&text, memory.kind, "")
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

fn journal_root(view: &View, memory: &Memory) -> Option<std::path::PathBuf> {
    let here = Checkout::of(&view.invocation.cwd);
    let is_about_none = memory.scope == crate::Scope::User && memory.anchors.is_empty();
    let project = if is_about_none { here } else { whereabouts(view, &memory.project)? };
    Some(files::home_of(&project).root().to_owned())
}

/// A change to the store leaves the journal as it is, for the team to read.
pub(crate) fn warn_if_shared(view: &View, memory: &Memory, is_forgotten: bool) {
    let shared = journal_root(view, memory).and_then(|root| files::shared_file(&root, &memory.id));
    match (shared, &memory.source.file) {
        (Some(path), _) if is_forgotten => view.invocation.warn(format!("{} still holds it, for every brief; delete that file", path.display())),
        (Some(path), _) => view.invocation.warn(format!("others still read what {} says; `segue memory share` updates it, or with --remove deletes it", path.display())),
        (None, Some(file)) => view.invocation.warn(format!("others still read it in {file}; edit it there")),
        (None, None) => {}
    }
}

fn append(history: &History, kind: Kind, text: &str, more: Option<&str>) -> Result<Journaled> {
    let view = history.view();
    let here = files::home_of(&Checkout::of(&view.invocation.cwd));
    let entry = Entry {
        more: checked_if_any(more)?,
        branch: Project::of(here.root()).branch().as_deref().map(clean),
        commit: (kind == Kind::Checkpoint).then(|| segue_repo::head(here.root())).flatten(),
        ..Entry::new(
            kind,
            &checked(text)?,
            jiff::Timestamp::from_second(view.invocation.now.as_second()).ok(),
        )
    };
    take_in_commits(view, &here)?;
    let path =
        files::append(&here, kind, &crate::journal::format::write(&entry), view.invocation.now)?;
    let file = here.relative(Path::new(&path));
    let memory = entry.to_memory(&here, Source { file, ..Source::default() });
    Ok(Journaled {
        entry: Judge::new(history).shown(&memory),
        path: path.to_string_lossy().into_owned(),
        removed: false,
    })
}

/// Whether a session's name stands for the journal.
pub fn names_journal(session: &str) -> bool {
    session.split(':').next().is_some_and(|word| word.eq_ignore_ascii_case(JOURNAL))
}
