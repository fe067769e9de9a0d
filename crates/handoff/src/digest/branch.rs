//! The git branch that a session ended on.

use segue_session::{Header, Line, NO_BRANCH, UNKNOWN_BRANCH, paths};

use super::Digest;
use super::files::is_scratch;
use crate::Facts;

impl<'a> Digest<'a> {
    pub(crate) fn git_branch(&self) -> Option<(&'a str, Line)> {
        self.facts.last_branch(self.header)
    }
}

impl Facts {
    /// The branch that the session was last on, with the line that shows it. `None` also if a later
    /// command may have switched to another.
    pub fn last_branch<'a>(&'a self, header: &'a Header) -> Option<(&'a str, Line)> {
        let cwd = header.cwd.as_deref().unwrap_or_default();
        let absolute = |path: &str| paths::join(cwd, &paths::shown(cwd, path));
        let here = absolute(header.last_folder().unwrap_or_default());
        let edits = self.edits.iter().filter(|edit| !is_scratch(&edit.path, cwd));
        let last_edited = edits.max_by_key(|edit| &edit.position).map(|edit| absolute(&edit.path));
        let holds = |folder: &str, path: &str| paths::inside(folder, path).is_some();

        let seen = self.git_branches.iter().rev().find_map(|observed| {
            let folder = absolute(&observed.folder);
            // The work may be in another worktree than the one that the agent was started in.
            let has_the_work = last_edited.as_ref().is_some_and(|file| holds(&folder, file));
            let is_nearby = holds(&here, &folder) || holds(&folder, &here);
            match &observed.name {
                name if folder == here || has_the_work => Some((name.as_deref(), observed.line)),
                None if is_nearby => Some((None, observed.line)),
                _ => None,
            }
        });
        let recorded = header.git_branch.as_ref().filter(|(name, _)| name != UNKNOWN_BRANCH);
        let recorded = recorded.map(|(name, line)| (Some(&**name), *line));
        let (name, line) = recorded.into_iter().chain(seen).max_by_key(|(_, line)| *line)?;
        Some((name.filter(|name| *name != NO_BRANCH)?, line))
    }
}
