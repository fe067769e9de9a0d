//! The line that a brief has on a session: its name, title, state and whereabouts.

use segue_handoff::{Mention, SessionState};
use segue_history::{Preview, Titles, View};
use segue_repo::{Project, Relation};
use segue_session::Ending;

/// Describes sessions to a reader in this worktree.
pub(super) struct Mentions<'a> {
    view: &'a View,
    /// The branch that this worktree is on.
    branch: Option<String>,
    titles: Titles,
}

impl<'a> Mentions<'a> {
    pub(super) fn new(view: &'a View) -> Self {
        Self { view, branch: Project::of(view.here().root()).branch(), titles: Titles::default() }
    }

    pub(super) fn of(&mut self, preview: &Preview<'_>, state: SessionState) -> Mention {
        let session = preview.session;
        Mention {
            short_name: self.view.short_name(&session.name),
            title: self.titles.of_preview(self.view, preview).unwrap_or_default(),
            state: if session.is_partial() { SessionState::Partial } else { state },
            age: self.view.invocation.now.duration_since(preview.updated),
            whereabouts: match (session.machine(), session.relation) {
                (Some(machine), _) => Some(format!("on machine {machine}")),
                (None, Relation::SameWorktree) => self.other_branch(preview).map(on_branch),
                (None, _) => Some("in another worktree".into()),
            },
        }
    }

    /// For a session that was read whole. A preview misses the branches that its commands switched to.
    pub(super) fn of_subject(
        &mut self,
        preview: &Preview<'_>,
        ending: Ending,
        last_branch: Option<&str>,
    ) -> Mention {
        let mut mention = self.of(preview, SessionState::Stopped(ending));
        if preview.session.relation == Relation::SameWorktree && preview.session.machine().is_none()
        {
            let is_other = |last: &&str| self.branch.as_deref().is_some_and(|here| here != *last);
            mention.whereabouts = last_branch.filter(is_other).map(on_branch);
        }
        mention
    }

    /// The branch that a session was last on, if it is known never to have been on this one.
    pub(super) fn other_branch<'p>(&self, preview: &'p Preview<'_>) -> Option<&'p str> {
        let here = self.branch.as_deref()?;
        let mut branches = preview.metadata.git_branches.lines();
        let last = branches.next()?;
        if last.is_empty() || last == here || branches.any(|name| name == here) {
            None
        } else {
            Some(last)
        }
    }
}

fn on_branch(name: &str) -> String {
    format!("on branch {name}")
}
