//! Finds another session of the same agent near a transcript, without a search of the agent's store.

use crate::Transcript;
use crate::walk::{children, is_jsonl};

/// How many files of a folder are opened in search of one that was renamed.
const MAX_RENAMED_FILES: usize = 64;

impl Transcript {
    /// The session with this id, if it is filed near this one, in a store or in a folder of copies.
    pub fn neighbour(&self, id: &str) -> Option<Self> {
        self.subagent(id).or_else(|| self.renamed_neighbour(id))
    }

    /// Where one copy has lost its name, so may the others have.
    fn renamed_neighbour(&self, id: &str) -> Option<Self> {
        let is_renamed = |path: &std::path::Path| self.format.id_in_path(path).is_none();
        if !is_renamed(&self.path) {
            return None;
        }
        let mut paths: Vec<_> = children(self.path.parent()?).map(|(_, path)| path).collect();
        paths.retain(|path| {
            path.file_name().is_some_and(is_jsonl) && path.is_file() && is_renamed(path)
        });
        paths.sort();
        let files = paths.into_iter().take(MAX_RENAMED_FILES);
        let mut sessions = files.filter_map(|path| Self::of(self.agent, self.format, path).ok());
        sessions.find(|session| session.name.id() == id)
    }
}
