//! Whether search by meaning is in use, and what is left to embed.

use segue_core::EmbeddingStatus;
use segue_session::text::span;

use crate::terminal::size;

pub(crate) fn state(status: &EmbeddingStatus) -> String {
    let model = &status.model;
    let backlog = size(status.backlog_bytes);
    let time = status
        .backlog_seconds
        .map(|seconds| format!(" in about {}", span(seconds)))
        .unwrap_or_default();
    match &status.why_not {
        Some(why) => format!("{model}, not in use: {why}"),
        None if status.backlog_bytes == 0 => format!("{model}, up to date here"),
        None if status.backlog_too_large => {
            format!(
                "{model}; {backlog} is left here, too much for the MCP server; `segue scan --embed` does it{time}"
            )
        }
        None => {
            format!("{model}; {backlog} is left here, for the MCP server or `segue scan --embed`")
        }
    }
}
