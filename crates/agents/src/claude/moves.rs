//! Follows a session to another folder: by `/cd`, or into a worktree and out again.

use segue_session::{hash, text};
use serde::{Deserialize, Serialize};

use crate::json::Fields;
use crate::output::Output;

/// The session's last recorded folder and worktree. Claude Code writes these records again whenever
/// it exits, so only a change in one is a move.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Moves {
    relocation: Option<u64>,
    /// A hash of the worktree's path, and the folder that the session entered it from.
    worktree: Option<(u64, String)>,
}

impl Moves {
    pub(super) fn relocated(&mut self, folder: &str, out: &mut Output<'_>) {
        if self.relocation.replace(hash(&folder)) != Some(hash(&folder)) {
            out.move_to(Some(folder));
        }
    }

    /// Takes an object that names the session's worktree, or no fields if it has left it.
    pub(super) fn worktree(&mut self, state: &Fields<'_>, out: &mut Output<'_>) {
        let Some(path) = state.first(&["worktreePath"]) else {
            return out.move_to(self.worktree.take().map(|(_, original)| original).as_deref());
        };
        if self.worktree.as_ref().is_some_and(|(known, _)| *known == hash(&path)) {
            return;
        }
        let earlier = self.worktree.take().map(|(_, original)| original);
        let original = state.first(&["originalCwd"]).map(String::from).or(earlier);
        let original = original.or_else(|| out.header().last_folder().map(str::to_owned));
        self.worktree = Some((hash(&path), text::clean(&original.unwrap_or_default())));
        out.move_to(Some(&path));
    }
}
