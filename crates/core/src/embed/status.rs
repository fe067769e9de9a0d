//! Says whether searches use embeddings, and how much is left to embed.

use schemars::JsonSchema;
use segue_history::{Result, View};
use serde::Serialize;

use super::backlog::{Backlog, Existing, SMALL_BACKLOG_BYTES};
use super::calibrate::calibration;
use super::model::embedding_model;
use super::vectors::{Vectors, WhyNot};

#[derive(Debug, Serialize, JsonSchema)]
pub struct EmbeddingStatus {
    /// Its name, its folder, or its name with the whole address of its endpoint.
    pub model: String,
    /// Searches use it.
    pub ready: bool,
    /// Why they do not, with the next step.
    pub why_not: Option<String>,
    /// What `scan --embed` would download first.
    pub download_bytes: Option<u64>,
    /// The text in this project that has no vectors yet.
    pub backlog_bytes: u64,
    /// About how long `scan --embed` would take over that, if the model has been timed.
    pub backlog_seconds: Option<u64>,
    /// The MCP server leaves so much to `scan --embed`.
    pub backlog_too_large: bool,
}

pub(crate) fn embedding_status(view: &View) -> Result<EmbeddingStatus> {
    let model = embedding_model(view);
    let why_not = Vectors::of(view, &model)?.err();
    let existing = if why_not.is_none() { Existing::Count } else { Existing::Ignore };
    let selection = view.selection(false);
    let bytes = match view.store()? {
        Some(store) => {
            Backlog::of(view, &store, &selection, &view.sessions(&selection)?, existing)?.bytes()
        }
        None => 0,
    };
    Ok(EmbeddingStatus {
        model: model.name(),
        ready: why_not.is_none(),
        why_not: why_not.map(|WhyNot(why)| why),
        download_bytes: model.download_bytes(),
        backlog_bytes: bytes,
        backlog_seconds: calibration(view, &model).map(|timed| timed.seconds_for(bytes)),
        backlog_too_large: bytes > SMALL_BACKLOG_BYTES,
    })
}
