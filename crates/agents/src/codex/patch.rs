//! Lists the files in one of Codex's patches, or in its report of having applied one.

use segue_session::{Change, FileChange};

use crate::json::Fields;
pub(super) use crate::patch::OPENING;

/// The files that a patch would change, if applied in `folder`.
pub(super) fn files(patch: &str, folder: Option<&str>) -> Vec<FileChange> {
    without_codex_files(crate::patch::files(patch, folder))
}

/// The files in a `FileChange` item's `changes`.
pub(super) fn reported(changes: &Fields<'_>) -> Vec<FileChange> {
    let mut files = Vec::new();
    for (path, details) in &changes.0 {
        let details = Fields::parse(details.get());
        let moved_to = details.text("move_path");
        let is_gone = moved_to.is_some() || details.text("type").as_deref() == Some("delete");
        files.push(FileChange {
            path: path.to_string(),
            change: if is_gone { Change::Deleted } else { Change::Written },
        });
        files.extend(
            moved_to.map(|path| FileChange { path: path.into_string(), change: Change::Written }),
        );
    }
    without_codex_files(files)
}

/// Drops Codex's own memory files, which are not part of the work.
fn without_codex_files(mut files: Vec<FileChange>) -> Vec<FileChange> {
    files.retain(|file| !file.path.replace('\\', "/").contains("/.codex/memories/"));
    files
}
