//! The files that a session changed.

use foldhash::HashMap;
use segue_session::{Change, paths};

use crate::facts::Edit;

/// A file that the session changed, with its last edit.
pub(crate) struct ChangedFile<'a> {
    /// Relative to the session's folder if it lies in it, and otherwise absolute.
    pub(crate) path: String,
    pub(crate) last: &'a Edit,
}

impl ChangedFile<'_> {
    /// Whether it is documentation, an edit to which is no reason to doubt an earlier check.
    pub(crate) fn is_prose(&self) -> bool {
        let name = paths::name(&self.path).to_ascii_lowercase();
        [".md", ".rst", ".adoc"].iter().any(|ending| name.ends_with(ending))
            || matches!(&*name, "license" | "license.txt")
    }
    pub(crate) fn is_deleted(&self) -> bool {
        self.last.change == Change::Deleted
    }
}

/// Each file once, the most recently changed first.
pub(crate) fn changed<'a>(edits: &'a [Edit], cwd: &str) -> Vec<ChangedFile<'a>> {
    let mut edits: Vec<&Edit> = edits.iter().collect();
    edits.sort_by_key(|edit| &edit.position);
    let mut shown: HashMap<&str, Option<String>> = HashMap::default();
    let mut last: HashMap<String, &Edit> = HashMap::default();
    for edit in edits {
        let path = shown.entry(&edit.path).or_insert_with(|| {
            Some(paths::shown(cwd, &edit.path))
                .filter(|path| !path.is_empty() && !is_address(path) && !is_scratch(path, cwd))
        });
        // What `rm -rf` names may be a folder of build output, or may never have existed.
        let is_blind_removal = edit.is_forced && edit.change == Change::Deleted;
        if let Some(path) =
            path.as_ref().filter(|path| !is_blind_removal || last.contains_key(*path))
        {
            last.insert(path.clone(), edit);
        }
    }
    let mut files: Vec<_> =
        last.into_iter().map(|(path, last)| ChangedFile { path, last }).collect();
    files.sort_by(|a, b| b.last.position.cmp(&a.last.position).then_with(|| a.path.cmp(&b.path)));
    files
}

/// Whether it has a scheme, as the things do that some agents' file tools write besides files.
fn is_address(path: &str) -> bool {
    // A single letter is a Windows drive.
    path.split_once(":/")
        .is_some_and(|(scheme, _)| scheme.len() > 1 && !scheme.contains(['/', '?']))
}

/// Whether a file lies in a temporary folder that is known not to be where the project is.
pub(super) fn is_scratch(path: &str, cwd: &str) -> bool {
    let temporary =
        ["/tmp/", "/private/tmp/", "/var/folders/", "/private/var/folders/", "/var/tmp/"];
    let below = temporary.iter().find_map(|folder| path.strip_prefix(folder));
    let below = below.or_else(|| Some(path.split_once("/AppData/Local/Temp/")?.1));
    let Some(below) = below else { return false };
    let top = path.len() - below.len() + below.find('/').unwrap_or(below.len());
    !cwd.is_empty() && paths::inside(&path[..top], cwd).is_none()
}
