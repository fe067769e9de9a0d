//! Which sessions a request is about.

use segue_agents::Transcript;
use segue_repo::Checkout;
use segue_session::SessionName;

/// The sessions that a request is about. It can narrow what the caller may see, and never widens it.
#[derive(Clone, Debug)]
pub enum Selection {
    /// Those of every project. Its cost grows with the whole history.
    All,
    /// Those that began in a project, or changed its files.
    Project(Checkout),
    /// At least this many of the newest in each of a project's checkouts. It is what a hook has time for.
    Newest { project: Checkout, count: u32 },
    /// These, in whatever project.
    Named(Vec<SessionName>),
    /// The sessions in these transcripts, which need not be in an agent's store.
    Files(Vec<Transcript>),
}

impl Selection {
    /// The project, if it is of one.
    pub fn project(&self) -> Option<&Checkout> {
        match self {
            Self::Project(project) | Self::Newest { project, .. } => Some(project),
            Self::All | Self::Named(_) | Self::Files(_) => None,
        }
    }
}
