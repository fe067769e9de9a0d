//! Whether the store's vectors are those of the configured model. Those of two models cannot be compared.

use std::sync::Arc;

use segue_history::{History, Result, View};
use segue_models::embed::Model;
use segue_search::meaning::{QueryVector, Vector, WINDOWS_VERSION};
use segue_store::{Space, Store};

/// The least similarity of one model's vectors for the probe, whatever its device or its rounding.
const SAME_MODEL: f32 = 0.995;

/// A store whose vectors were made by the configured model.
pub(crate) struct Vectors {
    pub(crate) store: Arc<Store>,
    pub(super) space: Space,
}

/// Why meaning can play no part, with the next step. It is no error, since keywords still answer.
pub(crate) struct WhyNot(pub(crate) String);

pub(crate) type OrWhyNot<T> = std::result::Result<T, WhyNot>;

/// Whether the user has ever asked for embeddings.
pub(crate) fn has_embeddings(view: &View) -> Result<bool> {
    let Some(store) = view.store()? else { return Ok(false) };
    Ok(store.space()?.is_some())
}

impl Vectors {
    /// The stored vectors, if the model can be run and has the name of the one that made them.
    pub(crate) fn of(view: &View, model: &Model) -> Result<OrWhyNot<Self>> {
        if let Err(error) = model.require_runtime() {
            return Ok(Err(WhyNot(error.to_string())));
        }
        if let Some(bytes) = model.download_bytes() {
            let megabytes = bytes as f64 / 1e6;
            let why = format!(
                "the model is not downloaded; `segue scan --embed` downloads {megabytes:.0} MB"
            );
            return Ok(Err(WhyNot(why)));
        }
        let Some(store) = view.store()? else { return Ok(Err(WhyNot::nothing_embedded())) };
        let Some(space) = store.space()? else { return Ok(Err(WhyNot::nothing_embedded())) };
        if space.identity != model.identity() || space.windows_version != WINDOWS_VERSION {
            return Ok(Err(WhyNot::another_model()));
        }
        Ok(Ok(Self { store, space }))
    }

    /// Makes the store's vectors those of the model that gave this one for the probe. Another model's are dropped.
    pub(super) fn adopt(
        history: &History,
        store: Arc<Store>,
        model: &Model,
        probe: &[f32],
    ) -> Result<Self> {
        let identity = model.identity();
        match store.space()? {
            Some(known)
                if known.windows_version == WINDOWS_VERSION && is_probe_of(&known, probe) =>
            {
                let space = Space { identity, ..known };
                store.rename_space(&space)?;
                Ok(Self { store, space })
            }
            known => {
                if known.is_some() {
                    history
                        .view()
                        .invocation
                        .warn("the model has changed, so everything is embedded again");
                }
                let space = Space {
                    identity,
                    windows_version: WINDOWS_VERSION,
                    probe: Vector::of(probe).0,
                };
                store.replace_space(&space)?;
                Ok(Self { store, space })
            }
        }
    }

    /// Whether they were made by the model that gave this vector for the probe.
    pub(crate) fn are_made_by(&self, probe: &[f32]) -> bool {
        is_probe_of(&self.space, probe)
    }
}

impl WhyNot {
    pub(crate) fn another_model() -> Self {
        Self("the vectors are another model's; `segue scan --embed` makes them again".into())
    }

    fn nothing_embedded() -> Self {
        Self("nothing is embedded yet; `segue scan --embed` does that".into())
    }
}

fn is_probe_of(space: &Space, probe: &[f32]) -> bool {
    QueryVector::of(probe).similarity(&space.probe).is_some_and(|cosine| cosine > SAME_MODEL)
}
