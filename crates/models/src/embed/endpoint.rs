//! A server with OpenAI's interface for embeddings.

use std::time::Duration;

use segue_session::Redacted;
use serde::Deserialize;
use serde_json::json;

use super::{Embedder, normalised};
use crate::http::Service;
use crate::{Address, Error, Result};

/// The number of texts in one request: the least that common servers allow.
const BATCH: usize = 32;

/// The timeout for embedding a query. Keywords can answer, so a search does not wait longer.
const QUERY_TIMEOUT: Duration = Duration::from_secs(5);

/// A client for an embeddings server.
pub(super) struct Endpoint {
    service: Service,
    model: String,
    retries: usize,
}

/// One vector in the server's answer.
#[derive(Deserialize)]
struct Row {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Endpoint {
    pub(super) fn new(
        address: &Address,
        model: &str,
        key: Option<&str>,
        timeout: Duration,
        is_awaited: bool,
    ) -> Self {
        let (timeout, retries) =
            if is_awaited { (timeout.min(QUERY_TIMEOUT), 0) } else { (timeout, 3) };
        Self {
            service: Service::with_bearer(address.clone(), key, timeout),
            model: model.into(),
            retries,
        }
    }
}

impl Embedder for Endpoint {
    fn embed(&self, texts: &[Redacted<String>]) -> Result<Vec<Vec<f32>>> {
        let mut vectors: Vec<Vec<f32>> = Vec::new();
        for batch in texts.chunks(BATCH) {
            let request = json!({"model": self.model, "input": batch, "encoding_format": "float"});
            let answer = self.service.post("/embeddings", &request, self.retries)?;
            let mut rows = Vec::<Row>::deserialize(&answer["data"]).unwrap_or_default();
            rows.sort_by_key(|row| row.index);
            let is_whole = rows.len() == batch.len();
            vectors.extend(rows.into_iter().map(|row| normalised(row.embedding)));
            if !is_whole
                || vectors
                    .iter()
                    .any(|vector| vector.is_empty() || vector.len() != vectors[0].len())
            {
                return Err(Error::new(
                    format!("{} did not give one vector for each text", self.service.address),
                    "Check that it serves an embedding model, through OpenAI's interface.",
                ));
            }
        }
        Ok(vectors)
    }
}
