//! Embeds what has no vectors yet: memories, and then sessions, a strip at a time.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use foldhash::HashMap;
use schemars::JsonSchema;
use segue_memory::Memory;
use segue_models::embed::Embedder;
use segue_repo::Checkout;
use segue_search::meaning::{Vector, VectorBlock, Window, Windows};
use segue_session::Liveness;
use segue_session::text::counted;
use segue_store::{Embedded, Error as StoreError, Space, Store, StoredSession, text_to_embed};
use serde::Serialize;

use super::{SMALL_BACKLOG_BYTES, is_of, probe_for};
use crate::embed::calibrate::calibration;
use crate::embed::embedding_model;
use crate::embed::prepare_model;
use crate::embed::space_of;
use crate::{Error, Progress, Result, ScanRequest};
use segue_history::History;
use segue_history::Sessions;
use segue_history::View;
use segue_history::archive::VERSIONS;
use segue_memory::Access;
use segue_session::hash;

/// An interruption loses no more than so many.
const VECTOR_BLOCK_WINDOWS: usize = 64;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Embedding {
    pub model: String,
    /// How many got vectors in this run.
    pub sessions: usize,
    pub windows: usize,
    pub memories: usize,
}

pub(super) struct Backlog<'a> {
    memories: Vec<Memory>,
    /// This project's first, and then the newest.
    sessions: Vec<(&'a StoredSession, Embedded)>,
}

struct Work<'a> {
    store: &'a Store,
    space: &'a Space,
    embedder: &'a dyn Embedder,
    prefix: String,
    progress: &'a dyn Progress,
}

pub(crate) fn embed(
    view: &View,
    store: &Store,
    catalog: &Sessions,
    selection: &segue_history::Selection,
    request: &ScanRequest<'_>,
) -> Result<Embedding> {
    let (model, progress) = (embedding_model(view), request.progress);
    let (space, embedder) =
        prepare_model(view, store, (!request.no_calibrate, request.check), progress)?;
    let backlog = backlog(view, store, catalog, selection.project(), true)?;
    let seconds = calibration(view, &model).map(|timed| timed.seconds_for(backlog.bytes()));
    if let Some(seconds) = seconds.filter(|seconds| *seconds >= 20) {
        progress.announce(&format!(
            "Embedding {}, which takes about {}. It can be interrupted, and goes on where it stopped.",
            counted(backlog.sessions.len(), "session"),
            segue_session::text::span(seconds),
        ));
    }
    progress.begin("Embedding", backlog.bytes());
    let work = Work {
        store,
        space: &space,
        embedder: &*embedder,
        prefix: model.passage_prefix.clone(),
        progress,
    };
    Ok(Embedding { model: model.name(), ..work.all(&backlog)? })
}

/// For the MCP server. It does nothing unless the user has asked for embeddings and little is left.
pub fn embed_small_backlog(history: &History) -> Result<()> {
    let view = history.view();
    view.require_enabled()?;
    let model = embedding_model(view);
    let Ok((store, space)) = space_of(view, &model)? else { return Ok(()) };
    let Some(_lock) = view.folder().embedding_lock().filter(|_| store.is_writable()) else {
        return Ok(());
    };
    let catalog = view.sessions(&view.selection(false))?;
    let mut backlog = backlog(view, &store, &catalog, Some(view.here()), true)?;
    if backlog.bytes() > SMALL_BACKLOG_BYTES {
        backlog.sessions.clear();
    }
    if (1..=SMALL_BACKLOG_BYTES).contains(&backlog.bytes()) {
        let (store, embedder) =
            (history.store_to_write()?, crate::ModelCache::shared().embedder(&model)?);
        if model.folder().is_none()
            && !is_of(&space, &embedder.embed(&[probe_for(&model)])?.concat())
        {
            return Ok(());
        }
        let work = Work {
            store: &store,
            space: &space,
            embedder: &*embedder,
            prefix: model.passage_prefix,
            progress: &(),
        };
        segue_models::embed::on_one_thread(|| work.all(&backlog))??;
    }
    Ok(())
}

/// Unless `has_vectors`, those in the store do not count.
pub(super) fn backlog<'a>(
    view: &View,
    store: &Store,
    catalog: &'a Sessions,
    here: Option<&Checkout>,
    has_vectors: bool,
) -> Result<Backlog<'a>> {
    let (embedded, known) = if has_vectors {
        (store.embedded(segue_store::Sessions::All)?, store.embedded_memories()?)
    } else {
        Default::default()
    };
    let mut memories = Vec::new();
    for scope_id in Access::new(view)?.searched_scope_ids(store, here.is_none())? {
        memories.extend(store.memories(Some(scope_id))?);
    }
    memories.retain(|memory| {
        memory.status.is_searched()
            && known.get(memory.id.as_str()) != Some(&hash(&text_to_embed(memory)))
            && !view.invocation.config.exclude.cover_checkout(&memory.project)
    });
    let own = view.member_checkouts(view.here(), store)?;
    let mut sessions = Vec::new();
    for entry in catalog.iter() {
        // Text that was redacted by older rules waits to be read again.
        let stored = entry.stored.as_deref().filter(|stored| {
            store.holds(stored.id) && !stored.source.versions.is_older_than(VERSIONS)
        });
        let Some(stored) = stored else { continue };
        let done = embedded.get(&stored.id.0).copied().unwrap_or_default();
        let order = (
            !stored.checkout.is_some_and(|id| own.contains_key(&id)),
            stored.metadata.parent.is_some(),
            Reverse(stored.metadata.updated),
        );
        sessions.extend(
            (done.message_bytes < stored.extent.message_bytes).then_some((order, (stored, done))),
        );
    }
    sessions.sort_by_key(|(order, _)| *order);
    Ok(Backlog { memories, sessions: sessions.into_iter().map(|(_, session)| session).collect() })
}

impl Backlog<'_> {
    pub(super) fn bytes(&self) -> u64 {
        let sessions = self
            .sessions
            .iter()
            .map(|(stored, done)| stored.extent.message_bytes - done.message_bytes);
        sessions.chain(self.memories.iter().map(|memory| memory.text.len() as u64)).sum()
    }
}

impl Work<'_> {
    fn all(&self, backlog: &Backlog<'_>) -> Result<Embedding> {
        let mut done = Embedding { memories: backlog.memories.len(), ..Embedding::default() };
        for memories in backlog.memories.chunks(VECTOR_BLOCK_WINDOWS) {
            let texts: Vec<String> = memories.iter().map(text_to_embed).collect();
            let rows = memories.iter().zip(&texts).zip(self.vectors(texts.iter())?);
            let rows = Vec::from_iter(
                rows.map(|((memory, text), vector)| (&memory.id, hash(text), vector)),
            );
            self.store.add_memory_vectors(self.space, &rows)?;
            self.progress.advance(memories.iter().map(|memory| memory.text.len() as u64).sum());
        }
        // A fork begins with its parent's windows.
        let mut families: HashMap<&str, HashMap<u64, Vec<u8>>> = HashMap::default();
        for (index, (stored, from)) in backlog.sessions.iter().enumerate() {
            let origin = stored.metadata.origin.as_deref();
            let mut known = origin.and_then(|origin| families.remove(origin)).unwrap_or_default();
            match self.session(stored, *from, &mut known) {
                // Another process is at it, or has read it afresh.
                Err(Error::Store { cause: StoreError::WriteConflict, .. })
                    if self.store.space()?.as_ref() == Some(self.space) => {}
                windows => {
                    (done.sessions, done.windows) = (done.sessions + 1, done.windows + windows?)
                }
            }
            let has_kin = |origin: &&str| {
                backlog.sessions[index + 1..]
                    .iter()
                    .any(|(other, _)| other.metadata.origin.as_deref() == Some(origin))
            };
            families.extend(origin.filter(has_kin).map(|origin| (origin, known)));
        }
        Ok(done)
    }

    /// Returns how many windows it gained. `known` has vectors by the hash of their text.
    fn session(
        &self,
        stored: &StoredSession,
        mut done: Embedded,
        known: &mut HashMap<u64, Vec<u8>>,
    ) -> Result<usize> {
        let (mut windows, mut count) = (Windows::default(), 0);
        let (own, earlier): (Vec<_>, Vec<_>) = self
            .store
            .vector_blocks_of(&stored.name)?
            .into_iter()
            .partition(|key| key.session == stored.id.0);
        // A session that was read afresh is mostly as it was.
        for key in &earlier {
            known.extend(
                self.store
                    .vector_block(key)?
                    .each()
                    .map(|(window, vector)| (window.hash, vector.to_vec())),
            );
        }
        for key in own.iter().rev() {
            if let Some(last) = self.store.vector_block(key)?.windows.last() {
                windows = Windows::after(last, &self.store.event(&last.document)?.text);
                break;
            }
        }
        while done.events < stored.extent.events {
            let (batch, end) = self.next_windows(stored, done, &mut windows)?;
            let mut new: Vec<&(Window, String)> =
                batch.iter().filter(|(window, _)| !known.contains_key(&window.hash)).collect();
            new.sort_by_key(|(window, _)| window.hash);
            new.dedup_by_key(|(window, _)| window.hash);
            let vectors = self.vectors(new.iter().map(|(_, text)| text))?;
            known.extend(
                new.iter().zip(vectors).map(|((window, _), vector)| (window.hash, vector.0)),
            );
            let vector_block = VectorBlock {
                windows: batch.iter().map(|(window, _)| *window).collect(),
                vectors: batch
                    .iter()
                    .flat_map(|(window, _)| &known[&window.hash])
                    .copied()
                    .collect(),
            };
            self.store.add_vector_block((self.space, stored), (done, end), &vector_block)?;
            self.progress.advance(end.message_bytes.saturating_sub(done.message_bytes));
            (done, count) = (end, count + batch.len());
        }
        Ok(count)
    }

    /// A strip's worth, and how far that gets.
    fn next_windows(
        &self,
        stored: &StoredSession,
        from: Embedded,
        windows: &mut Windows,
    ) -> Result<(Vec<(Window, String)>, Embedded)> {
        let (mut batch, mut bytes) = (Vec::new(), from.message_bytes);
        let mut end =
            Embedded { events: stored.extent.events, message_bytes: stored.extent.message_bytes };
        self.store.read_documents(
            stored.id,
            from.events..stored.extent.events,
            |document, text| {
                if document.event_kind.is_message() && batch.len() >= VECTOR_BLOCK_WINDOWS {
                    end = Embedded { events: document.event, message_bytes: bytes };
                    return ControlFlow::Break(());
                }
                bytes += if document.event_kind.is_message() { text.len() as u64 } else { 0 };
                if document.event_kind.is_message()
                    && matches!(
                        stored.branch.liveness(document.line),
                        Liveness::Live | Liveness::Rewound
                    )
                {
                    batch.extend(windows.of(document, text));
                }
                ControlFlow::Continue(())
            },
        )?;
        Ok((batch, end))
    }

    fn vectors<'t>(&self, texts: impl Iterator<Item = &'t String>) -> Result<Vec<Vector>> {
        /// More than a model reads.
        const MAX_BYTES: usize = 4000;
        let texts =
            Vec::from_iter(texts.map(|text| {
                format!("{}{}", self.prefix, segue_session::text::head(text, MAX_BYTES))
            }));
        let vectors: Vec<Vector> =
            self.embedder.embed(&texts)?.iter().map(|values| Vector::of(values)).collect();
        if vectors.iter().any(|vector| vector.0.len() != self.space.probe.len()) {
            return Err(segue_models::Error::new(
                "the model's vectors have changed in size",
                "Run `segue scan --embed` again.",
            )
            .into());
        }
        Ok(vectors)
    }
}
