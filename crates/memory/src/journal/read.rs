//! Reads a project's journal: all of it, or as much as a hook has time for.

use std::cmp::Reverse;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use schemars::JsonSchema;
use segue_history::{Result, View};
use segue_repo::{Checkout, Project};
use segue_session::text::clean;
use segue_session::{Line, hash, paths, tokens};
use segue_store::{KnownWording, ScopeId, Store};
use serde::Serialize;

use super::folders::{Extent, Folder, OTHER_FOLDERS, SHARED_FOLDERS};
use super::format::{self, JournalEntry};
use super::layout::{LOCAL, TOP, home_of, is_plain_folder};
use crate::access::Access;
use crate::quota::{MAX_RULES, quota};
use crate::{Kind, Memory, MemoryId, Provenance, Status};

/// The entries that were read of one project's journal.
pub(crate) struct Journal {
    project: Checkout,
    branch: Option<String>,
    /// Newest first.
    entries: Vec<Located>,
}

/// An entry, with where it is written.
struct Located {
    entry: JournalEntry,
    /// From the top of the project.
    file: Rc<str>,
    line: Line,
}

/// The size of a project's journal.
#[derive(Debug, Serialize, JsonSchema)]
pub struct JournalSize {
    pub entries: usize,
    /// What it would cost to read all of its files.
    pub tokens: usize,
}

pub fn journal_size(view: &View, project: &Checkout) -> JournalSize {
    let mut tokens = 0;
    let journal =
        Journal::read_observed(view, project, Extent::Whole, |text| tokens += tokens::count(text));
    JournalSize { entries: journal.entries.len(), tokens }
}

impl Journal {
    /// Reads a project's journal. What cannot be read is left out, with a warning.
    pub(crate) fn read(view: &View, project: &Checkout, extent: Extent) -> Self {
        Self::read_observed(view, project, extent, |_| {})
    }

    /// Reads the journal of the caller's project, and then those of its neighbours.
    pub(crate) fn read_with_neighbours(access: Access<'_>, extent: Extent) -> Vec<Self> {
        let neighbours = access.scope.neighbours.iter().map(|neighbour| &neighbour.checkout);
        let projects = [&access.scope.here].into_iter().chain(neighbours);
        projects.map(|project| Self::read(access.view, project, extent)).collect()
    }

    /// `observe` gets the text of each file.
    fn read_observed(
        view: &View,
        project: &Checkout,
        extent: Extent,
        mut observe: impl FnMut(&str),
    ) -> Self {
        let project = home_of(project);
        let top = project.root().join(TOP);
        let branch = Project::of(project.root()).branch();
        let mut journal = Self { project, branch, entries: Vec::new() };
        if !is_plain_folder(&top) {
            return journal;
        }
        let others: &[Folder] = if extent == Extent::Shared { &[] } else { &OTHER_FOLDERS };
        for folder in SHARED_FOLDERS.iter().chain(others) {
            for (name, text) in folder.read(&journal.project, extent) {
                let file = format!("{TOP}/{}/{name}", folder.name);
                match text {
                    Ok(text) => {
                        observe(&text);
                        journal.add_file(view, folder, file.into(), &text);
                    }
                    Err(error) => view.invocation.warn(format!("{file} was not read: {error}")),
                }
            }
        }
        // A slip in a year must not make an entry the latest for good.
        let is_plausible =
            |time: &Timestamp| time.duration_since(view.invocation.now).as_hours() < 24;
        journal.entries.sort_by_key(|located| Reverse(located.entry.time.filter(is_plausible)));
        // A merge or a rebase can leave an entry there twice.
        let mut seen = HashSet::default();
        journal.entries.retain(|Located { entry, .. }| {
            seen.insert(hash(&(&entry.text, &entry.more, entry.time, entry.kind)))
        });
        journal
    }

    fn add_file(&mut self, view: &View, folder: &Folder, file: Rc<str>, text: &str) {
        let parsed = format::read(text, folder.kind, paths::name(&file));
        if !view.is_agent_waiting() {
            if text.contains(char::REPLACEMENT_CHARACTER) {
                view.invocation.warn(format!(
                    "{file} has letters that are not UTF-8, and were not read; save it as UTF-8"
                ));
            }
            if let Some(Line(line)) = parsed.conflict {
                view.invocation.warn(format!(
                    "{file} has a merge conflict at line {line}; both sides were read"
                ));
            }
        }
        for (line, entry) in parsed.entries.into_iter().rev() {
            // Git ignores the local folder, so that does not change with the branch as the rest does.
            if folder.name != LOCAL || entry.branch == self.branch {
                self.entries.push(Located { entry, file: file.clone(), line });
            }
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Its checkpoints, newest first.
    pub(crate) fn checkpoints(&self) -> impl DoubleEndedIterator<Item = &JournalEntry> {
        let entries = self.entries.iter().map(|located| &located.entry);
        entries.filter(|entry| entry.kind == Kind::Checkpoint)
    }

    /// Keeps the newest checkpoint and this branch's, and of each other kind what a brief has room for.
    pub(crate) fn into_latest(mut self) -> Self {
        let mut counts = HashMap::<Kind, usize>::default();
        let mut has_own_checkpoint = false;
        self.entries.retain(|Located { entry, .. }| {
            let count = counts.entry(entry.kind).or_default();
            *count += 1;
            match entry.kind {
                Kind::Checkpoint => {
                    let is_own = entry.branch.is_none() || entry.branch == self.branch;
                    let is_kept = *count == 1 || (is_own && !has_own_checkpoint);
                    has_own_checkpoint |= is_own;
                    is_kept
                }
                Kind::Rule => *count <= MAX_RULES,
                kind => *count <= quota(kind),
            }
        });
        self
    }

    /// The wanted entries as memories, without those on which the store has the last word.
    pub(crate) fn memories(
        &self,
        access: Access<'_>,
        mut is_wanted: impl FnMut(&JournalEntry) -> bool,
    ) -> Result<Vec<Memory>> {
        let wanted =
            Vec::from_iter(self.entries.iter().filter(|located| is_wanted(&located.entry)));
        if wanted.is_empty() || access.is_excluded(&self.project) {
            return Ok(Vec::new());
        }
        let store = access.view.store()?;
        let scope_ids = match &store {
            Some(store) => access.scope_ids_around(&self.project, store)?,
            None => Vec::new(),
        };
        let mut ids = HashSet::default();
        let mut memories = Vec::new();
        for located in wanted {
            let mut memory = self.memory_of(located);
            let mut is_id_taken = !ids.insert(memory.id.clone());
            if let Some(store) = &store {
                let known = store.with_wording(&memory.text)?;
                if known.iter().any(|known| is_settled_by(known, &memory, store, &scope_ids)) {
                    continue;
                }
                // The same entry in another project's journal has the same id, and may have been stored from there.
                is_id_taken |= known.iter().any(|known| known.id == memory.id)
                    || (located.entry.id.is_some() && store.is_memory_id_used(&memory.id)?);
            }
            // It is a memory of its own, such as a shared one that was edited by hand.
            if is_id_taken {
                memory.id = MemoryId::of(located.entry.own_id().as_str());
            }
            memories.push(memory);
        }
        Ok(memories)
    }

    fn memory_of(&self, Located { entry, file, line }: &Located) -> Memory {
        let is_from_other_branch = entry.kind == Kind::Checkpoint && entry.branch != self.branch;
        let source = Provenance {
            branch: if is_from_other_branch { entry.branch.as_deref().map(clean) } else { None },
            line: Some(*line),
            file: Some(file.to_string()),
            ..Provenance::default()
        };
        entry.to_memory(&self.project, source)
    }
}

/// Whether an entry adds nothing to a memory that has or had its wording. A reason written in by hand does.
fn is_settled_by(
    known: &KnownWording,
    entry: &Memory,
    store: &Store,
    scope_ids: &[ScopeId],
) -> bool {
    // Two notes may well have the same words.
    let is_same = !entry.kind.is_journal_only() || known.id == entry.id;
    if !is_same || !scope_ids.contains(&known.scope_id) {
        return false;
    }
    let Some(stored) = &known.memory else { return true };
    let once_had_reason = || {
        let states = store.revisions(&known.id).unwrap_or_default().into_states();
        states.iter().any(|state| state.reason == entry.reason)
    };
    entry.reason.is_none()
        || stored.status != Status::Active
        || stored.reason == entry.reason
        || once_had_reason()
}
