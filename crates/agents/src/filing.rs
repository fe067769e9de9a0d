//! Whose sessions a folder in an agent's store is for, which tells where a project's next one will appear.

use std::path::Path;

use crate::editor;

/// Agents cut long names short, and this is less than any of them keeps.
const MAX_SLUG_BYTES: usize = 96;

/// How an agent uses a folder of its store.
#[derive(Clone, Debug, PartialEq)]
pub enum Filing {
    /// Any project's sessions can appear in it, and a store has only a few such folders.
    Shared,
    /// It is for the sessions that begin in the folder with this [`slug`].
    Project(String),
    /// It is for the sessions that began on this day, which sorts as text.
    Day(String),
    Unknown,
}

impl Filing {
    /// For the folder that this path, or an agent's spelling of it, stands for.
    pub(crate) fn project(spelling: Option<impl AsRef<Path>>) -> Self {
        spelling.map_or(Self::Unknown, |spelling| Self::Project(slug(spelling.as_ref())))
    }

    /// For a store whose top folders are named after where their sessions began.
    pub(crate) fn by_top_folder(_: &Path, relative: &Path) -> Self {
        Self::project(relative.iter().next())
    }

    /// For the store of an editor that is built on VS Code.
    pub(crate) fn by_workspace(folder: &Path, _: &Path) -> Self {
        Self::project(editor::workspace_of(folder))
    }
}

/// A path as its runs of ASCII letters and digits, in lower case and joined by `-`. Every agent's way of naming
/// a folder after a path keeps those, and a subfolder's slug begins with its parent's.
pub fn slug(path: &Path) -> String {
    let text = path.to_string_lossy();
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|run| !run.is_empty());
    let mut slug = runs.collect::<Vec<_>>().join("-");
    slug.truncate(MAX_SLUG_BYTES);
    slug.make_ascii_lowercase();
    slug
}
