//! Turns text into vectors of length 1.

#[cfg(feature = "embeddings")]
mod bert;
mod device;
mod endpoint;
mod hub;
#[cfg(feature = "embeddings")]
mod kernels;
#[cfg(feature = "embeddings")]
mod local;
#[cfg(feature = "embeddings")]
mod weights;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use device::{Device, Timing, calibrate};
pub use hub::{DEFAULT, File, HUB, MODELS, Published};
use segue_session::Redacted;

use crate::{Address, Error, Result};

const WEIGHTS_FILE: &str = "model.safetensors";

/// The similarity floor for a model of which nothing is known.
const LEAST_FLOOR: f32 = 0.1;

/// A loaded embedding model.
pub trait Embedder: Send + Sync {
    /// A vector for each text, in order.
    fn embed(&self, texts: &[Redacted<String>]) -> Result<Vec<Vec<f32>>>;
}

/// An embedding model's description, which [`Model::load`] turns into an [`Embedder`].
#[derive(Clone, Debug)]
pub struct Model {
    pub provider: Provider,
    /// What the model was trained to find before a query, and before the text that is searched.
    pub query_prefix: String,
    pub passage_prefix: String,
    /// Texts that are less similar than this have nothing to do with each other.
    pub floor: f32,
}

/// Where an embedding model comes from.
#[derive(Clone, Debug)]
pub enum Provider {
    /// A published model, with the folder that it is downloaded to.
    Published(&'static Published, PathBuf),
    Folder(PathBuf),
    Endpoint {
        address: Address,
        model: String,
        key: Option<String>,
        timeout: Duration,
    },
}

impl Model {
    /// Describes a model, with the prefixes and the floor that are known for it.
    pub fn new(provider: Provider) -> Self {
        let known = match &provider {
            Provider::Published(published, _) => Some(*published),
            Provider::Folder(folder) => Published::in_folder(folder),
            Provider::Endpoint { .. } => None,
        };
        let floor = known.map_or(LEAST_FLOOR, |known| known.floor);
        let mut model =
            Self { provider, query_prefix: String::new(), passage_prefix: String::new(), floor };
        let name =
            known.map_or_else(|| model.name().to_lowercase(), |known| known.repository.into());
        // The whole E5 family has these.
        if name.split(|c: char| !c.is_alphanumeric()).any(|word| word == "e5") {
            model.query_prefix = "query: ".into();
            model.passage_prefix = "passage: ".into();
        }
        model
    }

    /// The model's full name, with an endpoint's address.
    pub fn name(&self) -> String {
        match &self.provider {
            Provider::Published(published, _) => published.repository.into(),
            Provider::Folder(folder) => folder.display().to_string(),
            Provider::Endpoint { address, model, .. } if model.is_empty() => address.to_string(),
            Provider::Endpoint { address, model, .. } => format!("{model} at {address}"),
        }
    }

    /// A key that changes with anything that may change the model's vectors, as far as that shows
    /// without running it.
    pub fn identity(&self) -> String {
        let weights = self.folder().and_then(|folder| folder.join(WEIGHTS_FILE).metadata().ok());
        let metadata = weights.map(|file| (file.len(), file.modified().ok()));
        format!("{} {metadata:?} {:?}", self.name(), [&self.query_prefix, &self.passage_prefix])
    }

    /// The folder of the model's files. `None` for an endpoint.
    pub fn folder(&self) -> Option<&Path> {
        match &self.provider {
            Provider::Published(_, folder) | Provider::Folder(folder) => Some(folder),
            Provider::Endpoint { .. } => None,
        }
    }

    /// How much has still to be downloaded, if anything has.
    pub fn download_bytes(&self) -> Option<u64> {
        let Provider::Published(published, folder) = &self.provider else { return None };
        published.missing_bytes(folder)
    }

    /// Fails for a local model if this build cannot run one.
    pub fn require_runtime(&self) -> Result<()> {
        if self.folder().is_some() && !cfg!(feature = "embeddings") {
            return Err(no_runtime());
        }
        Ok(())
    }

    /// Loads the model. If `is_awaited`, a user is waiting, and an endpoint gets one short try.
    pub fn load(&self, device: Device, is_awaited: bool) -> Result<Box<dyn Embedder>> {
        self.require_runtime()?;
        match &self.provider {
            _ if self.download_bytes().is_some() => Err(Error::new(
                format!("the model {} is not downloaded", self.name()),
                "`segue scan --embed` downloads it.",
            )),
            Provider::Published(_, folder) | Provider::Folder(folder) => load_local(folder, device),
            Provider::Endpoint { address, model, key, timeout } => Ok(Box::new(
                endpoint::Endpoint::new(address, model, key.as_deref(), *timeout, is_awaited),
            )),
        }
    }
}

/// Keeps the models that `work` runs to one core, and to the caller's priority.
pub fn on_one_thread<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    Ok(pool.map_err(|cause| Error::new(cause, "Try again."))?.install(work))
}

#[cfg(feature = "embeddings")]
fn load_local(folder: &Path, device: Device) -> Result<Box<dyn Embedder>> {
    Ok(Box::new(local::Local::load(folder, device)?))
}

#[cfg(not(feature = "embeddings"))]
fn load_local(_folder: &Path, _device: Device) -> Result<Box<dyn Embedder>> {
    Err(no_runtime())
}

fn no_runtime() -> Error {
    Error::new(
        "this segue was built without the `embeddings` feature, so it cannot run a model",
        "Install it again with that feature, or name an endpoint under [embeddings] in config.toml.",
    )
}

fn normalised(mut vector: Vec<f32>) -> Vec<f32> {
    let length =
        vector.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|value| *value /= length);
    vector
}
