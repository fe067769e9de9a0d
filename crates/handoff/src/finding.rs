//! What a check of a written handoff found.

use schemars::JsonSchema;
use segue_session::Line;
use serde::Serialize;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Finding {
    /// "quotation", "claim", "repository" or "session".
    pub about: &'static str,
    /// For a quotation or a claim, its pointer.
    pub line: Option<Line>,
    pub message: String,
}
