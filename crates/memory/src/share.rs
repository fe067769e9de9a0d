//! Puts stored memories into the journal, for a team to read, and takes them out.

use std::path::{Path, PathBuf};

use segue_history::projects::whereabouts;
use segue_history::{Error, History, Result, View};
use segue_session::Redacted;

use crate::access::Access;
use crate::files::text_of;
use crate::journal::{Journaled, MAX_FILE_BYTES, format, home_of, shared_file, write_shared};
use crate::lookup::memory_with_id;
use crate::storage::reading;
use crate::{Memory, MemoryScope, Named, Status, wording};

/// A memory, and where it is shared or would be.
struct Sharing {
    memory: Redacted<Memory>,
    /// The top of the project whose journal it goes in.
    root: PathBuf,
    /// The file that it was shared in.
    file: Option<PathBuf>,
}

/// Writes a memory into the journal of the project that it is about.
pub fn share(history: &History, id: &str) -> Result<Journaled> {
    reading(history, |access| {
        let Sharing { memory, root, .. } = sharing(access, id)?;
        if let Some(obstacle) = obstacle(&memory) {
            return Err(Error::usage(
                format!("{} is {obstacle}", memory.id),
                "Only an active memory that holds on every branch can be shared.",
            ));
        }
        access.require_right_to_change(&memory)?;
        Ok(Journaled::written(access.view, &memory, &write_shared(&root, &memory)?))
    })
}

/// Deletes the file that a memory was shared in.
pub fn unshare(history: &History, id: &str) -> Result<Journaled> {
    reading(history, |access| {
        let Sharing { memory, file, .. } = sharing(access, id)?;
        let Some(file) = file else {
            return Err(Error::usage(
                format!("{} has no file of its own in the journal", memory.id),
                "`segue memory show` says where it is.",
            ));
        };
        if memory.status == Status::Active {
            access.require_right_to_change(&memory)?;
        }
        std::fs::remove_file(&file).map_err(Error::io("remove", &file))?;
        Ok(Journaled { removed: true, ..Journaled::written(access.view, &memory, &file) })
    })
}

fn sharing(access: Access<'_>, id: &str) -> Result<Sharing> {
    let memory = Redacted::new(memory_with_id(access, id)?);
    let Some(root) = journal_root(access.view, &memory) else {
        return Err(Error::usage(
            format!("the folder of {} is not here", memory.project.name()),
            "Run this in a clone of it.",
        ));
    };
    let file = shared_file(&root, &memory.id);
    if let Some(file) = &file {
        refuse_if_edited(access.view, file, &memory)?;
    }
    Ok(Sharing { memory, root, file })
}

/// What keeps a memory from being shared, as words to follow "it is".
fn obstacle(memory: &Memory) -> Option<&'static str> {
    if memory.kind.is_journal_only() {
        Some("in the journal already")
    } else if memory.status != Status::Active {
        Some(memory.status.name())
    } else if memory.scope.branch().is_some() {
        Some("for one branch")
    } else {
        None
    }
}

/// Fails if a shared file has words that the memory never had, which would be lost.
fn refuse_if_edited(view: &View, path: &Path, memory: &Memory) -> Result<()> {
    let mut states = vec![memory.clone()];
    if let Some(store) = view.store()? {
        states.extend(store.revisions(&memory.id)?.into_states());
    }
    let words = |text: &str, more: &Option<String>| {
        wording(&format!("{text} {}", more.as_deref().unwrap_or_default()))
    };
    let known = Vec::from_iter(states.iter().map(|state| words(&state.text, &state.reason)));
    let text = text_of(path, MAX_FILE_BYTES).map_err(Error::io("read", path))?;
    let entries = format::read(&text, memory.kind, "").entries;
    if entries.iter().any(|(_, entry)| !known.contains(&words(&entry.text, &entry.more))) {
        return Err(Error::usage(
            format!("{} was edited since it was shared, and was left alone", path.display()),
            "Edit or delete it by hand.",
        ));
    }
    Ok(())
}

/// The top of the project whose journal a memory goes in. `None` if that is not on this machine.
fn journal_root(view: &View, memory: &Memory) -> Option<PathBuf> {
    let is_about_none = memory.scope == MemoryScope::User && memory.anchors.is_empty();
    let project =
        if is_about_none { view.here().clone() } else { whereabouts(view, &memory.project)? };
    Some(home_of(&project).root().to_owned())
}

fn file_of(view: &View, memory: &Memory) -> Option<PathBuf> {
    shared_file(&journal_root(view, memory)?, &memory.id)
}

/// Warns that a journal still has a memory as it was. A change to the store leaves the journal alone.
pub(crate) fn warn_if_shared(view: &View, memory: &Memory) {
    if let Some(path) = file_of(view, memory) {
        view.invocation.warn(format!(
            "others still read what {} says; `segue memory share` updates it, or with --remove deletes it",
            path.display()
        ));
    } else if let Some(file) = &memory.source.file {
        view.invocation.warn(format!("others still read it in {file}; edit it there"));
    }
}

/// The same for a memory that was forgotten, which `memory share` no longer finds.
pub(crate) fn warn_if_forgotten_is_shared(view: &View, memory: &Memory) {
    let Some(path) = file_of(view, memory) else { return warn_if_shared(view, memory) };
    view.invocation
        .warn(format!("{} still holds it, for every brief; delete that file", path.display()));
}
