//! Finds the sessions in a folder that the user names.

use std::ffi::OsStr;
use std::path::Path;

use crate::walk::{is_jsonl, walk};
use crate::{ReadError, Transcript};

/// The sessions in a folder that need not be a store, with the errors of files that ought to hold one.
pub fn discover_in(folder: &Path) -> (Vec<Transcript>, Vec<ReadError>) {
    let may_hold = |name: &OsStr| {
        let extension = Path::new(name).extension().and_then(OsStr::to_str);
        is_jsonl(name)
            || matches!(
                extension,
                Some("json" | "db" | "vscdb" | "sqlite3" | "chat" | "txt" | "pb")
            )
    };
    let mut found = Vec::new();
    let mut problems = Vec::new();
    for file in walk(folder, may_hold) {
        match file.and_then(|path| Transcript::all_at(&path)) {
            Ok(held) => found.extend(held),
            Err(ReadError::Unknown(path, _) | ReadError::Empty(path))
                if !is_jsonl(path.as_os_str()) => {}
            Err(problem) => problems.push(problem),
        }
    }
    // Of one session in several forms, the best. Two in the same form may be different sessions.
    found.sort_by_cached_key(|found| (found.name.clone(), found.rank(), found.path.clone()));
    found.dedup_by(|other, kept| {
        other.name == kept.name && (other.rank() != kept.rank() || other.is_part_of(kept))
    });
    (found, problems)
}
