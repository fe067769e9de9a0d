//! Gives sessions and memories the vectors that search by meaning compares.
//!
//! The [`model`] is chosen in the configuration, and the stored [`vectors`] are usable only if it made
//! them. The [`backlog`] is what has none yet, and the [`writer`] works it off.

mod backlog;
mod calibrate;
mod model;
mod model_cache;
mod status;
mod vectors;
mod writer;

pub use calibrate::{Calibration, calibrate};
pub use model::model_to_download;
pub(crate) use model::{embedding_model, probe_for};
pub use model_cache::ModelCache;
use segue_history::{History, Progress, Result, Selection, Sessions};
use segue_models::embed::{Device, Embedder, Model, on_one_thread};
use segue_session::text::{counted, span};
pub use status::EmbeddingStatus;
pub(crate) use status::embedding_status;
pub(crate) use vectors::{OrWhyNot, Vectors, WhyNot, has_embeddings};
pub use writer::Embedding;

use self::backlog::{Backlog, Existing, SMALL_BACKLOG_BYTES};
use self::calibrate::calibration;
use self::writer::Writer;

/// Work that takes this many seconds is announced before it begins.
const ANNOUNCED_SECONDS: u64 = 20;

/// How to get the model ready.
pub(crate) struct EmbedOptions<'a> {
    /// Time the devices first, if they never have been.
    pub(crate) calibrate: bool,
    /// Test the files of a model that was downloaded.
    pub(crate) check: bool,
    pub(crate) progress: &'a dyn Progress,
}

/// Downloads the model, and has searches and the MCP server use it from now on.
pub fn enable_embeddings(history: &History, progress: &dyn Progress) -> Result<()> {
    let model = embedding_model(history.view());
    history.with_store(|| {
        prepare(history, &model, &EmbedOptions { calibrate: true, check: false, progress })?;
        Ok(())
    })
}

/// Embeds what lacks vectors in the selected sessions, and the memories that go with them.
pub(crate) fn embed(
    history: &History,
    selection: &Selection,
    sessions: &Sessions,
    options: &EmbedOptions<'_>,
) -> Result<Embedding> {
    let view = history.view();
    let progress = options.progress;
    let model = embedding_model(view);
    let (vectors, embedder) = prepare(history, &model, options)?;
    let backlog = Backlog::of(view, &vectors.store, selection, sessions, Existing::Count)?;
    if let Some(timed) = calibration(view, &model)
        && let seconds @ ANNOUNCED_SECONDS.. = timed.seconds_for(backlog.bytes())
    {
        progress.announce(&format!(
            "Embedding {}, which takes about {}. It can be interrupted, and goes on where it stopped.",
            counted(backlog.sessions.len(), "session"),
            span(seconds),
        ));
    }
    progress.begin("Embedding", backlog.bytes());
    Writer { vectors: &vectors, model: &model, embedder: &*embedder, progress }.write(&backlog)
}

/// Embeds what is new in the project, for the MCP server. It does nothing unless the user has asked for
/// embeddings and little is left.
pub fn embed_small_backlog(history: &History) -> Result<()> {
    let view = history.view();
    view.require_enabled()?;
    let model = embedding_model(view);
    let Ok(vectors) = Vectors::of(view, &model)? else { return Ok(()) };
    if !vectors.store.is_writable() {
        return Ok(());
    }
    let Some(_lock) = view.folder().embedding_lock() else { return Ok(()) };
    let selection = view.selection(false);
    let sessions = view.sessions(&selection)?;
    let mut backlog = Backlog::of(view, &vectors.store, &selection, &sessions, Existing::Count)?;
    // The memories may still be few enough by themselves.
    if backlog.bytes() > SMALL_BACKLOG_BYTES {
        backlog.sessions.clear();
    }
    if !(1..=SMALL_BACKLOG_BYTES).contains(&backlog.bytes()) {
        return Ok(());
    }
    let vectors = Vectors { store: history.store_to_write()?, ..vectors };
    model::require_safe_to_send(view, &model)?;
    let embedder = ModelCache::shared().embedder(&model)?;
    // An endpoint can change its model unannounced.
    if model.folder().is_none() && !vectors.are_made_by(&model::probe(&model, &*embedder)?) {
        return Ok(());
    }
    let writer = Writer { vectors: &vectors, model: &model, embedder: &*embedder, progress: &() };
    on_one_thread(|| writer.write(&backlog))??;
    Ok(())
}

/// Downloads and loads the model, and makes it the one that the store's vectors are of.
fn prepare(
    history: &History,
    model: &Model,
    options: &EmbedOptions<'_>,
) -> Result<(Vectors, Box<dyn Embedder>)> {
    let view = history.view();
    let store = history.store_to_write()?;
    model.require_runtime()?;
    if options.check {
        model::discard_damaged_files(model)?;
    }
    model::require_safe_to_send(view, model)?;
    model::download(view, model, options.progress)?;
    let timed = if options.calibrate && model.folder().is_some() {
        Some(calibrate(view, false)?)
    } else {
        calibration(view, model)
    };
    let embedder = model.load(timed.map_or(Device::Cpu, |timed| timed.device), false)?;
    let probe = model::probe(model, &*embedder)?;
    Ok((Vectors::adopt(history, store, model, &probe)?, embedder))
}
