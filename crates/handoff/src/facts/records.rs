//! What is kept of the texts that calls returned: documents, subagents' reports and the last outputs.

use segue_session::{CallId, Line, Outcome};
use serde::{Deserialize, Serialize};

use super::{CallText, Position};

/// A text file, such as a plan, as the transcript recorded it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Document {
    /// Where the text is.
    pub(crate) position: Position,
    /// As the call spelled it.
    pub(crate) path: String,
    pub(crate) text: String,
}

impl Document {
    /// Whether two spellings can be of one file: one is the end of the other.
    pub(crate) fn is_at(a: &str, b: &str) -> bool {
        a.rsplit(['/', '\\']).zip(b.rsplit(['/', '\\'])).all(|(a, b)| a == b)
    }
}

/// A call that started a subagent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Delegation {
    pub(crate) id: CallId,
    pub(crate) position: Position,
    pub(crate) task: String,
    pub(crate) report: Option<Returned>,
}

/// A command, and what it last printed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Output {
    pub(crate) position: Position,
    pub(crate) command: String,
    pub(crate) returned: Returned,
}

/// One of the last few calls. Only the starts of its texts are kept.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LastCall {
    pub(crate) id: CallId,
    pub(crate) line: Line,
    pub(crate) call: CallText,
    /// The arguments of an edit. Empty for any other call.
    pub(crate) change: String,
    /// It asks the web or a service. Only then does `returned` have a text.
    pub(crate) is_lookup: bool,
    pub(crate) returned: Option<Returned>,
}

/// The latest result of a call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Returned {
    pub(crate) line: Line,
    pub(crate) outcome: Outcome,
    pub(crate) text: String,
}

/// A git command that took changes back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Revert {
    pub(crate) position: Position,
    pub(crate) command: String,
}
