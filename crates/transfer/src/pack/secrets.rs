//! Finds the files in a patch that seem to hold a secret. A patch must apply, so it cannot be redacted.

use std::fs;
use std::path::Path;

use segue_repo::{Patch, PatchedFile};
use segue_session::{paths, redact};

/// The paths of the `files` whose name, or whose part of the patch against `base`, suggests a secret.
pub(super) fn suspect_files(
    patch: &Patch,
    files: &[PatchedFile],
    root: &Path,
    base: Option<&str>,
) -> Vec<String> {
    let mut suspects = Vec::new();
    for (diff, file) in String::from_utf8_lossy(&patch.0).split("\ndiff --git ").zip(files) {
        let text =
            if file.lines.is_some() { lines_in(diff) } else { binary_text(root, base, &file.path) };
        if paths::may_hold_secrets(&file.path) || redact(&text) != text {
            suspects.push(file.path.clone());
        }
    }
    suspects.dedup();
    suspects
}

/// The text that a diff carries: the added lines, the removed ones and those around them.
fn lines_in(diff: &str) -> String {
    let hunks = diff.lines().skip_while(|line| !line.starts_with("@@"));
    Vec::from_iter(hunks.map(|line| line.get(1..).unwrap_or(line))).join("\n")
}

/// The text in what git takes for binary. The patch holds both versions, encoded, so they are read where they lie.
fn binary_text(root: &Path, base: Option<&str>, path: &str) -> String {
    let mut bytes = base.and_then(|base| segue_repo::file_at(root, base, path)).unwrap_or_default();
    let file = root.join(path);
    if !file.is_symlink() {
        bytes.push(b'\n');
        bytes.extend(fs::read(file).unwrap_or_default());
    }
    // That makes ASCII of the UTF-16 that PowerShell writes.
    bytes.retain(|byte| *byte != 0);
    String::from_utf8_lossy(&bytes).into_owned()
}
