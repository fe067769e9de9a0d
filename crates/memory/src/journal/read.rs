//! Reads a project's journal: all of it, or as much as a hook has time for.

use std::cmp::Reverse;
use std::rc::Rc;

use crate::journal::format::{Entry, read};
use crate::{Kind, Memory, Source, Status};
use foldhash::HashSet;
use schemars::JsonSchema;
use segue_repo::{Checkout, Project};
use segue_session::{Line, tokens};
use segue_store::{Store, Worded};
use serde::Serialize;

use super::files::{
    CHECKPOINTS, LOCAL, MEMORIES, NOTES, RULES, TOP, end_of, home_of, is_plain_folder, names,
    own_ending, text_of,
};
use crate::remember::scope_ids_around;
use segue_history::Result;
use segue_history::View;

pub(super) const MAX_FILE_BYTES: u64 = 16 << 20;
/// How much of a file is its latest. segue writes none so large.
const LATEST_BYTES: u64 = 48 << 10;
/// How many files count as the latest although their names have no date.
const UNDATED_FILES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    /// The newest files of each folder.
    Latest,
    /// The newest shared memories alone.
    Shared,
}

/// Each folder, what text with no heading is there, and how many files and bytes are its latest.
const FOLDERS: [(&str, Kind, usize, usize); 5] = [
    (RULES, Kind::Rule, 40, 32 << 10),
    (MEMORIES, Kind::Finding, 60, 48 << 10),
    (CHECKPOINTS, Kind::Checkpoint, 8, 16 << 10),
    (NOTES, Kind::Note, 8, 16 << 10),
    (LOCAL, Kind::Note, 1, 0),
];

pub struct Journal {
    project: Checkout,
    branch: Option<String>,
    /// Newest first.
    pub entries: Vec<Placed>,
    tokens: usize,
}

pub struct Placed {
    pub entry: Entry,
    /// From the top of the project.
    file: Rc<str>,
    line: Line,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct JournalSize {
    pub entries: usize,
    /// What it would cost to read all of its files.
    pub tokens: usize,
}

/// What cannot be read is left out, with a warning.
pub fn journal(view: &View, project: &Checkout, extent: Extent) -> Journal {
    journal_with(view, project, extent, |_| 0)
}

pub fn journal_size(view: &View, project: &Checkout) -> JournalSize {
    let journal = journal_with(view, project, Extent::Whole, tokens::count);
    JournalSize { entries: journal.entries.len(), tokens: journal.tokens }
}

fn journal_with(
    view: &View,
    project: &Checkout,
    extent: Extent,
    count: fn(&str) -> usize,
) -> Journal {
    let (home, is_hook) = (home_of(project), view.is_agent_waiting());
    let (top, branch) = (home.root().join(TOP), Project::of(home.root()).branch());
    let mut journal = Journal { project: home.clone(), branch, entries: Vec::new(), tokens: 0 };
    let folders = FOLDERS.iter().take(if extent == Extent::Shared { 2 } else { FOLDERS.len() });
    for &(name, kind, most_files, most_bytes) in
        folders.filter(|(name, ..)| is_plain_folder(&top) && is_plain_folder(&top.join(name)))
    {
        let (folder, mut bytes) = (top.join(name), 0);
        let (dated, undated): (Vec<_>, Vec<_>) = names(&folder)
            .into_iter()
            .partition(|file| file.starts_with(|c: char| c.is_ascii_digit()));
        let own = Some(own_ending(&home))
            .filter(|_| kind == Kind::Checkpoint)
            .and_then(|ending| dated.iter().position(|file| file.ends_with(&ending)));
        for (index, file) in dated.iter().chain(&undated).enumerate() {
            let is_latest = match index.checked_sub(dated.len()) {
                Some(index) => {
                    index < UNDATED_FILES && bytes <= 2 * most_bytes + LATEST_BYTES as usize
                }
                None => (index < most_files && bytes <= most_bytes) || own == Some(index),
            };
            let text = match extent {
                Extent::Whole => text_of(&folder.join(file), MAX_FILE_BYTES),
                _ if is_latest => end_of(&folder.join(file), LATEST_BYTES),
                _ => continue,
            };
            let path: Rc<str> = format!("{TOP}/{name}/{file}").into();
            let Ok(text) = text
                .inspect_err(|error| view.invocation.warn(format!("{path} was not read: {error}")))
            else {
                continue;
            };
            if !is_hook && text.contains(char::REPLACEMENT_CHARACTER) {
                view.invocation.warn(format!(
                    "{path} has letters that are not UTF-8, and were not read; save it as UTF-8"
                ));
            }
            let mut parsed = read(&text, kind, file);
            if let Some(line) = parsed.conflict.filter(|_| !is_hook) {
                view.invocation.warn(format!(
                    "{path} has a merge conflict at line {}; both sides were read",
                    line.0
                ));
            }
            // What waits there does not change with the branch, as the rest does.
            parsed.entries.retain(|(_, entry)| name != LOCAL || entry.branch == journal.branch);
            (bytes, journal.tokens) = (bytes + text.len(), journal.tokens + count(&text));
            journal.entries.extend(parsed.entries.into_iter().rev().map(|(line, entry)| Placed {
                entry,
                file: path.clone(),
                line,
            }));
        }
    }
    // A slip in a year must not make an entry the latest for good.
    let is_plausible =
        |time: &jiff::Timestamp| time.duration_since(view.invocation.now).as_hours() < 24;
    journal.entries.sort_by_key(|placed| Reverse(placed.entry.time.filter(is_plausible)));
    // A merge or a rebase can leave an entry there twice.
    let mut seen = HashSet::default();
    journal.entries.retain(|Placed { entry, .. }| {
        seen.insert(segue_session::hash(&(&entry.text, &entry.more, entry.time, entry.kind)))
    });
    journal
}

/// Those of its entries that are wanted, unless the store has the last word on them.
pub fn journals_memories(
    view: &View,
    journal: &Journal,
    mut is_wanted: impl FnMut(&Entry) -> bool,
) -> Result<Vec<Memory>> {
    let (store, mut memories, mut ids) = (view.store()?, Vec::new(), HashSet::default());
    let scope_ids = std::cell::OnceCell::new();
    for Placed { entry, file, line } in
        journal.entries.iter().filter(|placed| is_wanted(&placed.entry))
    {
        let branch = entry
            .branch
            .as_deref()
            .filter(|_| entry.kind == Kind::Checkpoint && entry.branch != journal.branch)
            .map(segue_session::text::clean);
        let mut memory = entry.to_memory(
            &journal.project,
            Source { branch, line: Some(*line), file: Some(file.to_string()), ..Source::default() },
        );
        let mut is_taken = !ids.insert(memory.id.clone());
        if let Some(store) = &store {
            let worded = store.worded(&memory.text)?;
            let around = || {
                scope_ids.get_or_init(|| {
                    scope_ids_around(view, &journal.project, store).unwrap_or_default()
                })
            };
            let is_it = |known: &&Worded| {
                around().contains(&known.scope_id)
                    && (!entry.kind.is_journals() || known.id == memory.id)
            };
            if worded.iter().filter(is_it).any(|known| is_settled(store, known, &memory)) {
                continue;
            }
            is_taken |= entry.id.is_some()
                && (store.is_forgotten_memory(&memory.id)?
                    || !store.memories_from(memory.id.as_str(), 1)?.is_empty());
        }
        // It was edited by hand, and is a memory of its own.
        if is_taken {
            memory.id = crate::MemoryId::of(entry.own_id().as_str());
        }
        memories.push(memory);
    }
    Ok(memories)
}

/// Whether the entry adds nothing to what the store knows. A reason written in by hand does.
fn is_settled(store: &Store, known: &Worded, entry: &Memory) -> bool {
    let Some(stored) = &known.memory else { return true };
    entry.reason.is_none()
        || stored.status != Status::Active
        || stored.reason == entry.reason
        || store
            .revisions(&known.id)
            .is_ok_and(|all| all.iter().any(|past| past.reason == entry.reason))
}

impl Journal {
    /// Keeps the newest checkpoint and this branch's, and of each other kind what a brief has room for.
    pub fn keep_latest(&mut self) {
        let (mut counts, mut has_own) = (foldhash::HashMap::<Kind, usize>::default(), false);
        self.entries.retain(|Placed { entry, .. }| {
            let count = counts.entry(entry.kind).or_default();
            *count += 1;
            match entry.kind {
                Kind::Checkpoint => {
                    let is_own = entry.branch.is_none() || entry.branch == self.branch;
                    (is_own && !std::mem::replace(&mut has_own, true)) || *count == 1
                }
                Kind::Rule => *count <= crate::brief::items::MOST_RULES,
                kind => *count <= crate::brief::items::quota(kind),
            }
        });
    }
}
