//! Collects a worktree's uncommitted changes for a pack.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use schemars::JsonSchema;
use segue_config::Invocation;
use segue_repo::{Patch, PatchedFile, Status};
use segue_session::text::{clean, counted, printable};
use serde::Serialize;

use super::error::PackError;
use super::format::{MAX_PATCH_BYTES, PackReader};
use super::secrets::suspect_files;
use super::selection::{FileSelection, LeftOut, LeftOutReason};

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

/// What a pack takes of all that a worktree has beyond its last commit.
#[derive(Default)]
pub(super) struct UncommittedChanges {
    pub(super) branch: Option<String>,
    /// The commit that the patch is against.
    pub(super) base: Option<String>,
    pub(super) patch: Vec<u8>,
    pub(super) files: Vec<CarriedFile>,
    /// The files that were asked for, though they seem to hold a secret.
    pub(super) suspect_files: Vec<String>,
    pub(super) left_out: Vec<LeftOut>,
}

/// The selected changes in the worktree at `root`, less the secrets that were not asked for.
pub(super) fn uncommitted_changes(
    invocation: &Invocation,
    root: &Path,
    status: &Status,
    selection: &FileSelection,
) -> Result<UncommittedChanges, PackError> {
    let base = status.head.as_deref();
    let mut wanted = Vec::new();
    let mut left_out = Vec::new();
    for path in &status.dirty {
        match selection.objection(status, path) {
            Some(reason) => left_out.push(LeftOut::new(path, reason)),
            None => wanted.push(path.as_str()),
        }
    }

    let mut patch = patch_of(root, base, &wanted)?;
    let mut files = patch.files(root)?;
    let (named_secrets, secrets): (Vec<String>, Vec<String>) =
        suspect_files(&patch, &files, root, base)
            .into_iter()
            .partition(|path| selection.is_named(path));
    if !secrets.is_empty() {
        wanted.retain(|path| secrets.iter().all(|secret| secret != path));
        patch = patch_of(root, base, &wanted)?;
        files = patch.files(root)?;
    }

    left_out.extend(secrets.iter().map(|path| LeftOut::new(path, LeftOutReason::Secret)));
    let carried: HashSet<&str> = files.iter().map(|file| file.path.as_str()).collect();
    let unsupported = wanted.iter().filter(|path| !carried.contains(*path));
    left_out.extend(unsupported.map(|path| LeftOut::new(path, LeftOutReason::Unsupported)));
    left_out.sort_by(|a, b| (a.reason, &a.path).cmp(&(b.reason, &b.path)));

    let changes = UncommittedChanges {
        branch: status.branch.as_deref().map(clean),
        base: status.head.clone(),
        patch: patch.0,
        files: carried_files(files),
        suspect_files: named_secrets.iter().map(|path| clean(path)).collect(),
        left_out,
    };
    warn_of_hazards(invocation, root, &changes);
    Ok(changes)
}

fn warn_of_hazards(invocation: &Invocation, root: &Path, changes: &UncommittedChanges) {
    if let Some(count @ 1..) = segue_repo::unpublished(root) {
        let commits = counted(count, "commit");
        invocation.warn(format!(
            "the other clone will also need {commits} that this branch has not pushed"
        ));
    }
    if changes.patch.split(|byte| *byte == b'\n').any(|line| line.starts_with(b"+<<<<<<< ")) {
        invocation
            .warn("the changes hold the marks of a conflict, and the merge itself is not packed");
    }
    if !changes.suspect_files.is_empty() {
        let names = changes.suspect_files.join(", ");
        invocation.warn(format!(
            "the changes to {names} seem to hold a secret, and are packed as they are, since you asked for them"
        ));
    }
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

/// The patch of those `dirty` paths that are not ignored, repositories of their own, or packs.
fn patch_of(root: &Path, base: Option<&str>, dirty: &[&str]) -> Result<Patch, PackError> {
    // A file that has just been taken out of git is dirty, and ignored.
    let ignored = segue_repo::ignored_by_rule(root, dirty)?;
    let mut paths = dirty.to_vec();
    paths.retain(|path| {
        let file = root.join(path);
        !file.join(".git").exists() && !is_pack(&file) && !ignored.iter().any(|other| other == path)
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
