//! The embedding model: which it is, and how it comes to be on this machine.

use segue_history::{Error, Progress, Result, View};
use segue_models::embed::{Embedder, HUB, MODELS, Model, Provider};
use segue_models::{Address, Error as ModelError};
use segue_session::Redacted;

/// A fixed sentence. A model is known by its vector for it, whatever the model is called.
const PROBE: &str = "The cache is emptied whenever a price changes.";

/// The model that the configuration names.
pub(crate) fn embedding_model(view: &View) -> Model {
    let config = &view.invocation.config;
    let base = config.path.parent().unwrap_or(&config.path);
    let models = view.folder().0.join("models");
    config.embeddings.embedding_model((base, &models), &view.invocation.environment)
}

/// The model's name and its size, if it has still to be downloaded.
pub fn model_to_download(view: &View) -> Option<(String, u64)> {
    let model = embedding_model(view);
    model.require_runtime().ok()?;
    Some((model.name(), model.download_bytes()?))
}

/// Fails if the model is at an endpoint, and what the user wants kept from it cannot be known.
pub(super) fn require_safe_to_send(view: &View, model: &Model) -> Result<()> {
    if let Provider::Endpoint { .. } = model.provider {
        view.invocation.config.require_understood()?;
    }
    Ok(())
}

/// The probe as this model is given it.
pub(crate) fn probe_for(model: &Model) -> Redacted<String> {
    Redacted::new(format!("{}{PROBE}", model.passage_prefix))
}

/// The model's vector for the probe.
pub(super) fn probe(model: &Model, embedder: &dyn Embedder) -> Result<Vec<f32>> {
    Ok(embedder.embed(&[probe_for(model)])?.concat())
}

/// Removes the downloaded files that have the wrong checksum, so that they are fetched again.
pub(super) fn discard_damaged_files(model: &Model) -> Result<()> {
    if let Provider::Published(published, folder) = &model.provider {
        published.discard_damaged(folder).map_err(Error::io("check", folder))?;
    }
    Ok(())
}

/// Fetches the files that a published model lacks. A model in a folder of the user's has to be there.
pub(super) fn download(view: &View, model: &Model, progress: &dyn Progress) -> Result<()> {
    match &model.provider {
        Provider::Published(published, folder) => {
            let Some(bytes) = model.download_bytes() else { return Ok(()) };
            let mirror = view.invocation.environment.variable("HF_ENDPOINT");
            let hub = Address::parse(mirror.and_then(|address| address.to_str()).unwrap_or(HUB))?;
            let megabytes = bytes as f64 / 1e6;
            progress
                .announce(&format!("Downloading {} ({megabytes:.0} MB) from {hub}.", model.name()));
            progress.begin("Download", bytes);
            Ok(published.download(&hub, folder, &|bytes| progress.advance(bytes))?)
        }
        Provider::Folder(folder) if !folder.is_dir() => {
            let names = MODELS.map(|model| model.name).join(", ");
            let config = view.invocation.config.path.display();
            let hint = format!("In {config}, embeddings.model is a folder or one of {names}.");
            Err(ModelError::new(format!("there is no model in {}", folder.display()), hint).into())
        }
        _ => Ok(()),
    }
}
