//! Rewrites the paths of a session that changes machines.
//!
//! A session is a project's by its folder and by the files that it changed. So these paths also decide whose hooks and
//! tools will see it.

use segue_session::{Event, Header, paths};

/// Put before each path of another project's session, so that it names nothing on this machine.
const NOWHERE: &str = "(pack)";

/// Where an unpacked session's paths are to lead.
#[derive(Clone, Copy)]
pub(super) enum Relocation<'a> {
    /// From the project's root where it was packed to its root here.
    IntoProject { from: &'a str, to: &'a str },
    /// Out of every project, whatever stands at the same paths here. `cwd` is the session's folder.
    Nowhere { cwd: &'a str },
}

impl Relocation<'_> {
    pub(super) fn event<'e>(self, mut event: Event<'e>) -> Event<'e> {
        for path in event.kind.paths_mut() {
            *path = self.path(path);
        }
        event
    }

    pub(super) fn header(self, header: &mut Header) {
        match self {
            Self::IntoProject { from, to } => {
                // It may have begun above the project, or in another of its worktrees.
                let inner = header.cwd.as_deref().and_then(|cwd| paths::inside(from, cwd));
                let cwd = inner.map(|inner| paths::join(to, &inner));
                let cwd = cwd.filter(|cwd| paths::inside(to, cwd).is_some());
                header.cwd = Some(cwd.unwrap_or_else(|| to.into()));
            }
            Self::Nowhere { cwd } => {
                header.cwd = Some(nowhere(cwd));
                header.moved_to = None;
            }
        }
    }

    fn path(self, path: &str) -> String {
        match self {
            Self::IntoProject { from, to } => match paths::inside(from, path) {
                Some(inner) => paths::join(to, &inner),
                None => path.into(),
            },
            Self::Nowhere { cwd } => paths::inside(cwd, path).unwrap_or_else(|| nowhere(path)),
        }
    }
}

/// Whether a stored session's folder is one that [`Relocation::Nowhere`] gave it.
pub(super) fn is_nowhere(cwd: &str) -> bool {
    cwd.starts_with(NOWHERE)
}

fn nowhere(path: &str) -> String {
    if is_nowhere(path) { path.into() } else { format!("{NOWHERE}{path}") }
}
