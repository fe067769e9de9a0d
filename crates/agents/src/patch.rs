//! Reads a patch of the kind that OpenAI's models write.

use segue_session::{Change, FileChange, paths};

pub(crate) const OPENING: &str = "*** Begin Patch";

/// The files that a patch would change, if applied in `folder`.
pub(crate) fn files(patch: &str, folder: Option<&str>) -> Vec<FileChange> {
    let mut files: Vec<FileChange> = Vec::new();
    for start in memchr::memmem::find_iter(patch.as_bytes(), "\n*** ") {
        let heading = patch[start + 5..].lines().next().and_then(|line| line.split_once(": "));
        let (change, path) = match heading {
            Some(("Add File" | "Update File", path)) => (Change::Written, path),
            Some(("Delete File", path)) => (Change::Deleted, path),
            Some(("Move to", path)) => {
                if let Some(moved) = files.last_mut() {
                    moved.change = Change::Deleted;
                }
                (Change::Written, path)
            }
            _ => continue,
        };
        files.push(FileChange {
            path: paths::join(folder.unwrap_or_default(), path.trim()),
            change,
        });
    }
    files
}

/// A file's text after the first part of the patch whose path `is_wanted`. `None` if there is no
/// such part, or it does not fit `before`.
pub(crate) fn apply(patch: &str, is_wanted: impl Fn(&str) -> bool, before: &str) -> Option<String> {
    let mut parts = patch.split("\n*** ").filter_map(|part| part.split_once('\n'));
    let (heading, body) = parts.find(|(heading, _)| is_wanted(heading))?;
    let lines: Vec<&str> = body.lines().collect();
    let side = |hunk: &[&str], sign: char| -> String {
        let lines = hunk.iter().filter_map(|line| {
            if line.is_empty() { Some("") } else { line.strip_prefix([' ', sign]) }
        });
        lines.flat_map(|line| [line, "\n"]).collect()
    };
    if heading.starts_with("Add File") {
        return Some(side(&lines, '+'));
    }
    let mut rest = before;
    let mut after = String::new();

    for hunk in lines.split(|line| line.starts_with("@@")) {
        let old = side(hunk, '-');
        let new = side(hunk, '+');
        let (kept, tail) =
            if old.is_empty() && !new.is_empty() { (rest, "") } else { rest.split_once(&old)? };
        after.extend([kept, &new]);
        rest = tail;
    }
    Some(after + rest)
}
