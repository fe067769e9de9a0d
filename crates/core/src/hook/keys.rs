//! The keys by which hooks know what a session has been told. They are stored, so their inputs do not change.

use jiff::Timestamp;
use segue_session::{Line, SessionName, hash};

/// The session has started.
pub(super) fn start() -> u64 {
    hash(&"start")
}

/// It was told of this session, as that stood then.
pub(super) fn brief(session: Option<&SessionName>, updated: Option<Timestamp>) -> u64 {
    hash(&("brief", session, updated))
}

/// It got this session's work to take up.
pub(super) fn handed_on(session: &SessionName) -> u64 {
    hash(&("handed on", session))
}

/// It got a recap at its start.
pub(super) fn recap() -> u64 {
    hash(&"recap")
}

/// That recap was of this session.
pub(super) fn recap_of(session: &SessionName) -> u64 {
    hash(&("recap", session))
}

/// It is settled whether its first prompt takes up the work in that recap.
pub(super) fn first_prompt() -> u64 {
    hash(&"first prompt")
}

/// A hook has seen the compaction at this line.
pub(super) fn compacted_at(line: Line) -> u64 {
    hash(&("compacted at", line))
}

/// Its work was put back when it had got to this line.
pub(super) fn restored(line: Option<Line>) -> u64 {
    hash(&("compaction", line))
}

/// It was pointed to the message with this hash.
pub(super) fn message(text_hash: u32) -> u64 {
    hash(&("message", text_hash))
}

/// It was shown a fix for this error.
pub(super) fn fix(cause: u64) -> u64 {
    hash(&("fix", cause))
}
