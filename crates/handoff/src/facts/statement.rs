//! What is kept of the user's rules.

use segue_session::Line;
use serde::{Deserialize, Serialize};

use crate::language::rules::Strength;
use crate::language::withdrawals::Reversal;

/// A sentence of the user's that lays down a rule, takes one back, or both.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Statement {
    pub(crate) line: Line,
    pub(crate) text: String,
    pub(crate) strength: Strength,
    pub(crate) reversal: Option<Reversal>,
    /// For one that was carried over from another session, the session and line where it was first said.
    pub(crate) origin: Option<(String, Line)>,
}
