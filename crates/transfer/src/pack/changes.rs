//! Collects a worktree's uncommitted changes for a pack.

use std::fs::{self, File};
use std::path::Path;

use schemars::JsonSchema;
use segue_config::Invocation;
use segue_repo::{Patch, PatchedFile};
use segue_session::text::{clean, counted, printable};
use segue_session::{paths, redact};
use serde::Serialize;

use super::error::PackError;
use super::format::{MAX_PATCH_BYTES, PackReader};

/// Changed files that are larger than this in all are refused before git is asked for a patch.
const MAX_FILES_BYTES: u64 = 4 * MAX_PATCH_BYTES as u64;

/// A file that a pack's patch changes.
#[derive(Debug, Serialize, JsonSchema)]
pub struct CarriedFile {
    /// From the top of the repository.
    pub path: String,
    /// In lines. Both are null for a binary file.
    pub added: Option<usize>,
    pub removed: Option<usize>,
}

/// All that a worktree has beyond its last commit.
#[derive(Default)]
pub(super) struct UncommittedChanges {
    pub(super) branch: Option<String>,
    /// The commit that the patch is against.
    pub(super) base: Option<String>,
    pub(super) patch: Vec<u8>,
    pub(super) files: Vec<CarriedFile>,
    /// The files whose changes seem to hold a secret.
    pub(super) suspect_files: Vec<String>,
}

/// The changes in the worktree at `root`. It warns of each thing that the other machine will not get.
pub(super) fn uncommitted_changes(
    invocation: &Invocation,
    root: &Path,
) -> Result<UncommittedChanges, PackError> {
    let status = segue_repo::status(root)?;
    let mut dirty = Vec::from_iter(status.dirty.iter().map(String::as_str));
    dirty.retain(|path| !is_pack(&root.join(path)));
    dirty.sort_unstable();
    let patch = patch_of(root, status.head.as_deref(), &dirty)?;
    let files = patch.files(root)?;

    if let Some(count @ 1..) = segue_repo::unpublished(root) {
        let commits = counted(count, "commit");
        invocation.warn(format!(
            "the other clone will also need {commits} that this branch has not pushed"
        ));
    }
    if patch.0.split(|byte| *byte == b'\n').any(|line| line.starts_with(b"+<<<<<<< ")) {
        invocation
            .warn("the changes hold the marks of a conflict, and the merge itself is not packed");
    }
    for path in dirty.iter().filter(|path| files.iter().all(|file| file.path != **path)) {
        invocation.warn(format!(
            "{path} is not packed: it is ignored, a repository, changed only in the index, or not named in UTF-8"
        ));
    }
    let suspect_files = suspect_files(&patch, &files, root);
    if !suspect_files.is_empty() {
        let names = suspect_files.join(", ");
        invocation.warn(format!(
            "the changes to {names} seem to hold a secret, and are packed as they are"
        ));
    }
    Ok(UncommittedChanges {
        branch: status.branch.as_deref().map(clean),
        base: status.head,
        patch: patch.0,
        files: carried_files(files),
        suspect_files,
    })
}

/// A patch's files as a reply shows them.
pub(super) fn carried_files(mut files: Vec<PatchedFile>) -> Vec<CarriedFile> {
    // Git lists a file twice if it has become a link.
    files.dedup_by(|a, b| a.path == b.path);
    let carried = |PatchedFile { path, lines }| CarriedFile {
        path: printable(&path).into(),
        added: lines.map(|(added, _)| added),
        removed: lines.map(|(_, removed)| removed),
    };
    files.into_iter().map(carried).collect()
}

pub(super) fn is_pack(path: &Path) -> bool {
    path.is_file() && File::open(path).and_then(PackReader::new).is_ok()
}

/// The patch of those `dirty` paths that are neither ignored nor repositories of their own.
fn patch_of(root: &Path, base: Option<&str>, dirty: &[&str]) -> Result<Patch, PackError> {
    // A file that has just been taken out of git is dirty, and ignored.
    let ignored = segue_repo::ignored_by_rule(root, dirty)?;
    let mut paths = dirty.to_vec();
    paths.retain(|path| {
        !root.join(path).join(".git").exists() && !ignored.iter().any(|other| other == path)
    });

    let size = |path: &&str| root.join(path).symlink_metadata().map_or(0, |file| file.len());
    if paths.iter().map(size).sum::<u64>() <= MAX_FILES_BYTES {
        let patch = Patch::of(root, base, &paths)?;
        if patch.0.len() <= MAX_PATCH_BYTES {
            return Ok(patch);
        }
    }
    let largest = paths.into_iter().max_by_key(size).unwrap_or_default();
    Err(PackError::ChangesTooLarge { largest: clean(largest) })
}

/// The files whose name or part of the patch suggests a secret.
fn suspect_files(patch: &Patch, files: &[PatchedFile], root: &Path) -> Vec<String> {
    let mut suspects = Vec::new();
    for (diff, file) in String::from_utf8_lossy(&patch.0).split("\ndiff --git ").zip(files) {
        let text = carried_text(diff, file, root);
        if redact(&text) != text || paths::may_hold_secrets(&file.path) {
            suspects.push(clean(&file.path));
        }
    }
    suspects.dedup();
    suspects
}

/// The text that one file's diff carries, with the removed lines and those around them.
fn carried_text(diff: &str, file: &PatchedFile, root: &Path) -> String {
    if file.lines.is_some() {
        let hunks = diff.lines().skip_while(|line| !line.starts_with("@@"));
        return Vec::from_iter(hunks.map(|line| line.get(1..).unwrap_or_default())).join("\n");
    }
    // What git takes for binary is encoded in the patch, so it is looked at on disk.
    let path = root.join(&file.path);
    if path.is_symlink() { String::new() } else { fs::read_to_string(path).unwrap_or_default() }
}
