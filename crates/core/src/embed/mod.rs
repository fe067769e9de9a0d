//! The embedding model: which it is, whether it can be used, and how it comes to be there.

pub(crate) mod backlog;
pub(crate) mod calibrate;
pub(crate) mod model_cache;

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use segue_models::embed::{Device, Embedder, HUB, MODELS, Model, Provider};
use segue_models::{Address, Error as ModelError};
use segue_search::meaning::{QueryVector, Vector, WINDOWS_VERSION};
use segue_store::{Space, Store};
use serde::Serialize;

pub use backlog::Embedding;
pub use calibrate::Calibration;
pub use model_cache::ModelCache;

use crate::embed::calibrate::calibration;
use crate::{Error, Progress, Result};
use segue_history::History;
use segue_history::View;

const PROBE: &str = "The cache is emptied whenever a price changes.";

pub(crate) const ANOTHERS: &str =
    "the vectors are another model's; `segue scan --embed` makes them again";

/// The same model gives this, whatever its device or its rounding.
const SAME_MODEL: f32 = 0.995;

/// Up to this much text in a project, the MCP server embeds it by itself.
const SMALL_BACKLOG_BYTES: u64 = 400 << 10;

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

pub(crate) fn embedding_model(view: &View) -> Model {
    let base = view.invocation.config.path.parent().unwrap_or(&view.invocation.config.path);
    view.invocation
        .config
        .embeddings
        .embedding_model((base, &models_folder(view)), &view.invocation.environment)
}

fn models_folder(view: &View) -> PathBuf {
    view.folder().0.join("models")
}

/// The model's name and its size, if it has still to be downloaded.
pub fn model_to_download(view: &View) -> Option<(String, u64)> {
    let model = embedding_model(view);
    model.require_runtime().ok()?;
    Some((model.name(), model.download_bytes()?))
}

/// Whether the user has ever asked for embeddings.
pub(crate) fn has_embeddings(view: &View) -> Result<bool> {
    Ok(view.store()?.map(|store| store.space()).transpose()?.flatten().is_some())
}

/// The store and its space if the model made its vectors, or else why not.
pub(crate) fn space_of(
    view: &View,
    model: &Model,
) -> Result<std::result::Result<(Arc<Store>, Space), String>> {
    if let Err(error) = model.require_runtime() {
        return Ok(Err(error.to_string()));
    }
    let store = view.store()?;
    let space = store.as_ref().map(|store| store.space()).transpose()?.flatten();
    Ok(match (model.download_bytes(), store.zip(space)) {
        (Some(bytes), _) => Err(format!(
            "the model is not downloaded; `segue scan --embed` downloads {:.0} MB",
            bytes as f64 / 1e6
        )),
        (_, None) => Err("nothing is embedded yet; `segue scan --embed` does that".into()),
        (_, Some((_, space)))
            if space.identity != model.identity() || space.windows_version != WINDOWS_VERSION =>
        {
            Err(ANOTHERS.into())
        }
        (_, Some(found)) => Ok(found),
    })
}

/// Downloads the model, and has searches and the MCP server use it from now on.
pub fn enable_embeddings(history: &History, progress: &dyn Progress) -> Result<()> {
    let view = history.view();
    history.with_store(|| {
        prepare_model(view, &*history.store_to_write()?, (true, false), progress).map(drop)
    })
}

/// Vectors that another model made are dropped.
fn prepare_model(
    view: &View,
    store: &Store,
    (calibrates, checks): (bool, bool),
    progress: &dyn Progress,
) -> Result<(Space, Box<dyn Embedder>)> {
    let model = embedding_model(view);
    model.require_runtime()?;
    download(view, &model, checks, progress)?;
    let timed = if calibrates && model.folder().is_some() {
        Some(crate::embed::calibrate::calibrate(view, false)?)
    } else {
        calibration(view, &model)
    };
    let embedder = model.load(timed.map_or(Device::Cpu, |timed| timed.device), false)?;
    let probe = embedder.embed(&[probe_for(&model)])?.concat();
    let known = store.space()?;
    let same = known
        .clone()
        .filter(|known| known.windows_version == WINDOWS_VERSION && is_of(known, &probe));
    if known.is_some() && same.is_none() {
        view.invocation.warn("the model has changed, so everything is embedded again");
    }
    let (keeps_vectors, probe) =
        (same.is_some(), same.map_or_else(|| Vector::of(&probe).0, |same| same.probe));
    let space = Space { identity: model.identity(), windows_version: WINDOWS_VERSION, probe };
    store.set_space(&space, keeps_vectors)?;
    Ok((space, embedder))
}

fn download(view: &View, model: &Model, checks: bool, progress: &dyn Progress) -> Result<()> {
    match &model.provider {
        Provider::Published(published, folder) => {
            checks
                .then(|| published.discard_damaged(folder))
                .transpose()
                .map_err(Error::io("check", folder))?;
            let Some(bytes) = model.download_bytes() else { return Ok(()) };
            let mirror = view
                .invocation
                .environment
                .variable("HF_ENDPOINT")
                .and_then(|address| address.to_str());
            let hub = Address::parse(mirror.unwrap_or(HUB))?;
            progress.announce(&format!(
                "Downloading {} ({:.0} MB) from {hub}.",
                model.name(),
                bytes as f64 / 1e6
            ));
            progress.begin("Download", bytes);
            Ok(published.download(&hub, folder, &|bytes| progress.advance(bytes))?)
        }
        Provider::Folder(folder) if !folder.is_dir() => {
            let names = MODELS.map(|model| model.name).join(", ");
            let hint = format!(
                "In {}, embeddings.model is a folder or one of {names}.",
                view.invocation.config.path.display()
            );
            Err(ModelError::new(format!("there is no model in {}", folder.display()), hint).into())
        }
        _ => Ok(()),
    }
}

pub(crate) fn embedding_status(view: &View) -> Result<EmbeddingStatus> {
    let model = embedding_model(view);
    let space = space_of(view, &model)?;
    let sessions = view.sessions(&view.selection(false))?;
    let backlog = view.store()?.map(|store| {
        crate::embed::backlog::backlog(view, &store, &sessions, Some(view.here()), space.is_ok())
    });
    let bytes = backlog.transpose()?.map_or(0, |backlog| backlog.bytes());
    Ok(EmbeddingStatus {
        model: model.name(),
        ready: space.is_ok(),
        download_bytes: model.download_bytes(),
        backlog_bytes: bytes,
        backlog_seconds: calibration(view, &model).map(|timed| timed.seconds_for(bytes)),
        backlog_too_large: bytes > SMALL_BACKLOG_BYTES,
        why_not: space.err(),
    })
}

pub(crate) fn probe_for(model: &Model) -> String {
    format!("{}{PROBE}", model.passage_prefix)
}

/// Whether the model that gave this vector for the probe is the space's. An endpoint can change its model unannounced.
pub(crate) fn is_of(space: &Space, probe: &[f32]) -> bool {
    QueryVector::of(probe).similarity(&space.probe).is_some_and(|cosine| cosine > SAME_MODEL)
}
