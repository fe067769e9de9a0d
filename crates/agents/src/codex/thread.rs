//! Finds the files of a thread.
//!
//! A rewind opens a new file, a segment, and a fork opens a new thread. Neither copies anything:
//! the new file names its base and how much of it to keep.

use std::path::{Path, PathBuf};

use jiff::ToSpan;
use jiff::civil::Date;
use segue_session::Liveness;

use super::wire::{self, Envelope, HistoryBase};
use super::{STORES, id_in_name};
use crate::agent::uuid_at_end;
use crate::lines::{self, Record};
use crate::transcript::{Part, segment_order, stem};
use crate::walk::{children, files};

/// The longest chain of bases that is followed. It is more than anyone makes, and ends a chain that
/// runs in a circle.
const MAX_BASES: usize = 1000;

/// How many lines may be damaged before a file's header is given up for lost.
const MAX_LINES_TO_HEADER: usize = 8;

/// How many days' folders are searched for the rollouts that came before one.
const DAYS_BEFORE: usize = 8;

/// The earlier file that a segment or a fork continues.
struct Base {
    /// `None` if the header that named it is damaged.
    id: Option<String>,
    until: u64,
    /// The file that names this base is a subagent's.
    of_subagent: bool,
}

pub(super) fn newest(path: &Path) -> PathBuf {
    let rollouts = thread_of(path).map(|_| rollouts_near(path)).unwrap_or_default();
    segments(path, &rollouts).last().map_or(path, |newest| newest).to_owned()
}

/// The kept parts of the threads that this one was forked from, then every segment of its own.
pub(super) fn parts(newest: &Path) -> Vec<Part> {
    // Most threads have one file, and are spared a walk through the store.
    let is_segment = thread_of(newest).is_some() && segment_order(newest).is_some();
    if !is_segment && base_of(newest).is_none() {
        return vec![Part::whole(newest)];
    }
    let rollouts = rollouts_near(newest);
    with_bases(segments(newest, &rollouts).into_iter().map(Part::whole).collect(), &rollouts)
}

/// The files of this one's thread, oldest first. A file under another name has no others.
fn segments<'a>(path: &'a Path, rollouts: &'a [PathBuf]) -> Vec<&'a Path> {
    let is_same = |other: &&Path| thread_of(other).is_some_and(|id| thread_of(path) == Some(id));
    let mut segments = vec![path];
    segments.extend(rollouts.iter().map(PathBuf::as_path).filter(is_same));
    segments.sort_by_key(|segment| segment_order(segment));
    segments.dedup_by_key(|segment| segment_order(segment));
    segments
}

pub(super) fn subagent(parent: &Path, id: &str) -> Option<PathBuf> {
    let own = rollouts_near(parent).into_iter().filter(|path| thread_of(path) == Some(id));
    own.max_by(|a, b| segment_order(a).cmp(&segment_order(b)))
}

/// Follows the chain of bases from the newest segment. A segment that it passes over was rewound whole.
fn with_bases(mut parts: Vec<Part>, rollouts: &[PathBuf]) -> Vec<Part> {
    let Some((newest, earlier)) = parts.split_last_mut() else { return parts };
    for part in earlier {
        part.until = Some(0);
    }
    let mut current = newest.path.clone();
    let mut liveness = Liveness::Live;
    for _ in 0..MAX_BASES {
        let Some(base) = base_of(&current) else { break };
        if base.of_subagent {
            liveness = Liveness::Inherited;
        }
        let previous = || {
            let index = parts.iter().position(|part| part.path == current)?.checked_sub(1)?;
            stem(&parts[index].path).and_then(uuid_at_end).map(str::to_owned)
        };
        let id = base.id.or_else(previous).unwrap_or_default();
        let is_base = |path: &Path| stem(path).and_then(uuid_at_end) == Some(&id);
        if let Some(part) = parts.iter_mut().find(|part| is_base(&part.path)) {
            if part.until != Some(0) {
                break;
            }
            part.until = Some(base.until);
            current.clone_from(&part.path);
        } else {
            // A base that is gone stays in the list, so that reading reports the gap.
            let found = rollouts.iter().find(|path| is_base(path)).cloned();
            let id = uuid_at_end(&id).unwrap_or("unknown");
            current =
                found.unwrap_or_else(|| current.with_file_name(format!("rollout-…-{id}.jsonl")));
            parts.insert(
                0,
                Part { path: current.clone(), own: false, until: Some(base.until), liveness },
            );
        }
    }
    parts
}

fn base_of(path: &Path) -> Option<Base> {
    let mut lines = lines::open(path, lines::SMALL_BUFFER).ok()?;
    for _ in 0..MAX_LINES_TO_HEADER {
        let Record::Text { text, .. } = lines.next().ok()?? else { continue };
        let Ok(envelope) = serde_json::from_str::<Envelope<'_>>(&text) else { continue };
        if envelope.r#type.as_deref() != Some("session_meta") {
            // Records are numbered on from the base's, which shows how much of it was kept.
            let until = envelope.ordinal?.checked_sub(1).filter(|until| *until > 0)?;
            return Some(Base { id: None, until, of_subagent: false });
        }
        let header = envelope.payload?;
        let base: HistoryBase = header.get("history_base")?;
        return Some(Base {
            id: Some(base.thread_id),
            until: base.end_ordinal_exclusive,
            of_subagent: wire::parent(&header).is_some(),
        });
    }
    None
}

pub(super) fn thread_of(path: &Path) -> Option<&str> {
    id_in_name(stem(path)?)
}

/// Codex's own folder, if the rollout is in one of its stores.
pub(super) fn root_of(path: &Path) -> Option<&Path> {
    let is_store = |folder: &&Path| STORES.iter().any(|store| folder.ends_with(store));
    path.ancestors().skip(1).take(4).find(is_store)?.parent()
}

/// The rollouts that began in the days before this one, the latest first. Their names begin with the time.
pub(super) fn rollouts_before(path: &Path) -> Vec<PathBuf> {
    let Some(own) = stem(path) else { return Vec::new() };
    let day = own.strip_prefix("rollout-").and_then(|time| time.get(..10)?.parse::<Date>().ok());
    let folders: Vec<PathBuf> = match root_of(path).zip(day) {
        Some((root, day)) => {
            let [active, archived] = STORES.map(|store| root.join(store));
            let days = day.series((-1).day()).take(DAYS_BEFORE);
            let folders = days.map(|day| active.join(day.strftime("%Y/%m/%d").to_string()));
            folders.chain([archived]).collect()
        }
        None => path.parent().map(Path::to_owned).into_iter().collect(),
    };
    let mut earlier: Vec<(String, PathBuf)> = folders
        .iter()
        .flat_map(|folder| children(folder))
        .filter(|(name, path)| name.as_str() < own && thread_of(path).is_some())
        .collect();
    earlier.sort_by(|a, b| b.cmp(a));
    earlier.into_iter().map(|(_, path)| path).collect()
}

/// Every rollout in the store that holds this file or, outside a store, in its folder.
fn rollouts_near(path: &Path) -> Vec<PathBuf> {
    match root_of(path) {
        Some(root) => STORES.iter().flat_map(|store| files(&root.join(store))).flatten().collect(),
        None => {
            let entries = path.parent().and_then(|folder| folder.read_dir().ok());
            entries.into_iter().flatten().flatten().map(|entry| entry.path()).collect()
        }
    }
}
