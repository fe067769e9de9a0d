//! Tells sessions that share their start, as forks do, and in which of them the shared part happened.

use segue_session::SessionName;
use segue_store::SessionMetadata;

/// What a session has in common with its forks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Family<'a> {
    origin: &'a str,
    cwd: Option<&'a str>,
}

impl<'a> Family<'a> {
    /// `None` if the session's start is not known, so that no fork of it can be told.
    pub(crate) fn of(metadata: &'a SessionMetadata) -> Option<Self> {
        Some(Self { origin: metadata.origin.as_deref()?, cwd: metadata.cwd.as_deref() })
    }
}

/// A sort key. Of sessions with the same history, the least is the one that it happened in.
pub(crate) fn precedence<'a>(
    name: &'a SessionName,
    metadata: &SessionMetadata,
) -> impl Ord + use<'a> {
    (metadata.forked, metadata.started, name)
}
