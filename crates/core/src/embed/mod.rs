//! The embedding model: which it is, whether it can be used, and how it comes to be there.

mod backlog;
mod calibrate;
mod model_cache;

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

use crate::catalog::Catalog;
use crate::{Error, Progress, Result, Segue};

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

impl Segue {
    pub(crate) fn embedding_model(&self) -> Model {
        let base = self.config.path.parent().unwrap_or(&self.config.path);
        self.config.embeddings.embedding_model((base, &self.models_folder()), &self.environment)
    }

    fn models_folder(&self) -> PathBuf {
        self.access.folder.0.join("models")
    }

    /// The model's name and its size, if it has still to be downloaded.
    pub fn model_to_download(&self) -> Option<(String, u64)> {
        let model = self.embedding_model();
        model.require_runtime().ok()?;
        Some((model.name(), model.download_bytes()?))
    }

    /// Whether the user has ever asked for embeddings.
    pub(crate) fn has_embeddings(&self) -> Result<bool> {
        Ok(self.store()?.map(|store| store.space()).transpose()?.flatten().is_some())
    }

    /// The store and its space if the model made its vectors, or else why not.
    pub(crate) fn space_of(
        &self,
        model: &Model,
    ) -> Result<std::result::Result<(Arc<Store>, Space), String>> {
        if let Err(error) = model.require_runtime() {
            return Ok(Err(error.to_string()));
        }
        let store = self.store()?;
        let space = store.as_ref().map(|store| store.space()).transpose()?.flatten();
        Ok(match (model.download_bytes(), store.zip(space)) {
            (Some(bytes), _) => Err(format!(
                "the model is not downloaded; `segue scan --embed` downloads {:.0} MB",
                bytes as f64 / 1e6
            )),
            (_, None) => Err("nothing is embedded yet; `segue scan --embed` does that".into()),
            (_, Some((_, space)))
                if space.identity != model.identity()
                    || space.windows_version != WINDOWS_VERSION =>
            {
                Err(ANOTHERS.into())
            }
            (_, Some(found)) => Ok(found),
        })
    }

    /// Downloads the model, and has searches and the MCP server use it from now on.
    pub fn enable_embeddings(&self, progress: &dyn Progress) -> Result<()> {
        self.with_store(|| {
            self.prepare_model(&*self.store_to_write()?, (true, false), progress).map(drop)
        })
    }

    /// Vectors that another model made are dropped.
    fn prepare_model(
        &self,
        store: &Store,
        (calibrates, checks): (bool, bool),
        progress: &dyn Progress,
    ) -> Result<(Space, Box<dyn Embedder>)> {
        let model = self.embedding_model();
        model.require_runtime()?;
        self.download(&model, checks, progress)?;
        let timed = if calibrates && model.folder().is_some() {
            Some(self.calibrate(false)?)
        } else {
            self.calibration(&model)
        };
        let embedder = model.load(timed.map_or(Device::Cpu, |timed| timed.device), false)?;
        let probe = embedder.embed(&[probe_for(&model)])?.concat();
        let known = store.space()?;
        let same = known
            .clone()
            .filter(|known| known.windows_version == WINDOWS_VERSION && is_of(known, &probe));
        if known.is_some() && same.is_none() {
            self.warn("the model has changed, so everything is embedded again");
        }
        let (keeps_vectors, probe) =
            (same.is_some(), same.map_or_else(|| Vector::of(&probe).0, |same| same.probe));
        let space = Space { identity: model.identity(), windows_version: WINDOWS_VERSION, probe };
        store.set_space(&space, keeps_vectors)?;
        Ok((space, embedder))
    }

    fn download(&self, model: &Model, checks: bool, progress: &dyn Progress) -> Result<()> {
        match &model.provider {
            Provider::Published(published, folder) => {
                checks
                    .then(|| published.discard_damaged(folder))
                    .transpose()
                    .map_err(Error::io("check", folder))?;
                let Some(bytes) = model.download_bytes() else { return Ok(()) };
                let mirror =
                    self.environment.variable("HF_ENDPOINT").and_then(|address| address.to_str());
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
                    self.config.path.display()
                );
                Err(ModelError::new(format!("there is no model in {}", folder.display()), hint)
                    .into())
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn embedding_status(&self, catalog: &Catalog) -> Result<EmbeddingStatus> {
        let model = self.embedding_model();
        let space = self.space_of(&model)?;
        let here = self.here(false);
        let backlog =
            self.store()?.map(|store| self.backlog(&store, catalog, here.as_ref(), space.is_ok()));
        let bytes = backlog.transpose()?.map_or(0, |backlog| backlog.bytes());
        Ok(EmbeddingStatus {
            model: model.name(),
            ready: space.is_ok(),
            download_bytes: model.download_bytes(),
            backlog_bytes: bytes,
            backlog_seconds: self.calibration(&model).map(|timed| timed.seconds_for(bytes)),
            backlog_too_large: bytes > SMALL_BACKLOG_BYTES,
            why_not: space.err(),
        })
    }
}

pub(crate) fn probe_for(model: &Model) -> String {
    format!("{}{PROBE}", model.passage_prefix)
}

/// Whether the model that gave this vector for the probe is the space's. An endpoint can change its model unannounced.
pub(crate) fn is_of(space: &Space, probe: &[f32]) -> bool {
    QueryVector::of(probe).similarity(&space.probe).is_some_and(|cosine| cosine > SAME_MODEL)
}
