//! The git branch that a session ended on.

use segue_session::{Line, paths};

use super::Digest;

impl<'a> Digest<'a> {
    /// The git branch that the session last saw, with the line that shows it.
    pub(crate) fn git_branch(&self) -> Option<(&'a str, Line)> {
        let recorded = self.header.git_branch.as_ref().map(|(name, line)| (name.as_str(), *line));
        let seen = self
            .facts
            .git_branches
            .iter()
            .rfind(|(_, folder, _)| paths::shown(self.cwd(), folder).is_empty());
        recorded
            .into_iter()
            .chain(seen.map(|(line, _, name)| (name.as_str(), *line)))
            .max_by_key(|(_, line)| *line)
    }
}
