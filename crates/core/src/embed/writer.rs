//! Embeds a backlog and stores the vectors: memories first, and then sessions, a block at a time.

use std::ops::ControlFlow;

use foldhash::HashMap;
use schemars::JsonSchema;
use segue_history::{Error, Progress, Result};
use segue_memory::Memory;
use segue_models::embed::{Embedder, Model};
use segue_search::meaning::{Vector, VectorBlock, Window, Windows};
use segue_session::{Liveness, Redacted, hash};
use segue_store::{Embedded, Error as StoreError, MemoryVector, StoredSession, text_to_embed};
use serde::Serialize;

use super::backlog::{Backlog, PendingSession};
use super::vectors::Vectors;

/// About how many vectors are stored at a time. An interruption loses no more.
const BLOCK_VECTORS: usize = 64;

/// More text than a model reads.
const MAX_TEXT_BYTES: usize = 4000;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Embedding {
    pub model: String,
    /// How many got vectors in this run.
    pub sessions: usize,
    pub windows: usize,
    pub memories: usize,
}

pub(super) struct Writer<'a> {
    pub(super) vectors: &'a Vectors,
    pub(super) model: &'a Model,
    pub(super) embedder: &'a dyn Embedder,
    pub(super) progress: &'a dyn Progress,
}

/// Vectors that need not be made again, by the hash of their text.
type KnownVectors = HashMap<u64, Vec<u8>>;

/// The windows of one block with their texts, and how far the session is embedded with them.
struct NextBlock {
    windows: Vec<(Window, String)>,
    end: Embedded,
}

impl Writer<'_> {
    pub(super) fn write(&self, backlog: &Backlog<'_>) -> Result<Embedding> {
        for memories in backlog.memories.chunks(BLOCK_VECTORS) {
            self.write_memories(memories)?;
        }
        let mut written = Embedding {
            model: self.model.name(),
            memories: backlog.memories.len(),
            ..Embedding::default()
        };
        // A fork begins with its parent's windows, so a family's vectors are kept until its last session.
        let mut last_of_family = HashMap::default();
        for session in &backlog.sessions {
            last_of_family.insert(session.stored.metadata.origin.as_deref(), session.stored.id);
        }
        let mut families: HashMap<Option<&str>, KnownVectors> = HashMap::default();
        for session in &backlog.sessions {
            let origin = session.stored.metadata.origin.as_deref();
            let mut known = families.remove(&origin).unwrap_or_default();
            match self.write_session(session, &mut known) {
                Ok(windows) => {
                    written.sessions += 1;
                    written.windows += windows;
                }
                // Another process is embedding the session, or has replaced it.
                Err(Error::Store { cause: StoreError::WriteConflict, .. })
                    if self.is_same_space()? => {}
                Err(error) => return Err(error),
            }
            if origin.is_some() && last_of_family[&origin] != session.stored.id {
                families.insert(origin, known);
            }
        }
        Ok(written)
    }

    fn is_same_space(&self) -> Result<bool> {
        Ok(self.vectors.store.space()?.as_ref() == Some(&self.vectors.space))
    }

    fn write_memories(&self, memories: &[Memory]) -> Result<()> {
        let texts: Vec<String> = memories.iter().map(text_to_embed).collect();
        let mut rows = Vec::new();
        let vectors = self.embed(&texts, Redacted::new)?;
        for ((memory, text), vector) in memories.iter().zip(&texts).zip(vectors) {
            rows.push(MemoryVector { id: &memory.id, text_hash: hash(text), vector });
        }
        self.vectors.store.add_memory_vectors(&self.vectors.space, &rows)?;
        self.progress.advance(memories.iter().map(|memory| memory.text.len() as u64).sum());
        Ok(())
    }

    /// Returns how many windows the session gained.
    fn write_session(
        &self,
        session: &PendingSession<'_>,
        known: &mut KnownVectors,
    ) -> Result<usize> {
        let PendingSession { stored, mut done } = *session;
        let mut cutter = self.resume(stored, known)?;
        let mut count = 0;
        while done.events < stored.extent.events {
            let NextBlock { windows, end } = self.next_block(stored, done, &mut cutter)?;
            self.embed_unknown(stored, &windows, known)?;
            let block = VectorBlock {
                windows: windows.iter().map(|(window, _)| *window).collect(),
                vectors: windows
                    .iter()
                    .flat_map(|(window, _)| &known[&window.hash])
                    .copied()
                    .collect(),
            };
            self.vectors.store.add_vector_block(&self.vectors.space, stored, done..end, &block)?;
            self.progress.advance(end.message_bytes.saturating_sub(done.message_bytes));
            done = end;
            count += windows.len();
        }
        Ok(count)
    }

    /// Returns a cutter that goes on after the session's last window. A session that was replaced is mostly
    /// as it was, so the vectors that it had before are added to the known ones.
    fn resume(&self, stored: &StoredSession, known: &mut KnownVectors) -> Result<Windows> {
        let store = &self.vectors.store;
        let keys = store.vector_blocks_of(&stored.name)?;
        for key in keys.iter().filter(|key| key.session != stored.id.0) {
            for (window, vector) in store.vector_block(key)?.each() {
                known.insert(window.hash, vector.to_vec());
            }
        }
        for key in keys.iter().rev().filter(|key| key.session == stored.id.0) {
            if let Some(last) = store.vector_block(key)?.windows.last() {
                return Ok(Windows::after(last, &store.event(&last.document)?.text));
            }
        }
        Ok(Windows::default())
    }

    fn next_block(
        &self,
        stored: &StoredSession,
        from: Embedded,
        cutter: &mut Windows,
    ) -> Result<NextBlock> {
        let mut windows = Vec::new();
        let mut message_bytes = from.message_bytes;
        let mut end =
            Embedded { events: stored.extent.events, message_bytes: stored.extent.message_bytes };
        self.vectors.store.read_documents(
            stored.id,
            from.events..end.events,
            |document, text| {
                if !document.event_kind.is_message() {
                    return ControlFlow::Continue(());
                }
                if windows.len() >= BLOCK_VECTORS {
                    end = Embedded { events: document.event, message_bytes };
                    return ControlFlow::Break(());
                }
                message_bytes += text.len() as u64;
                if matches!(
                    stored.branch.liveness(document.line),
                    Liveness::Live | Liveness::Rewound
                ) {
                    windows.extend(cutter.of(document, text));
                }
                ControlFlow::Continue(())
            },
        )?;
        Ok(NextBlock { windows, end })
    }

    fn embed_unknown(
        &self,
        stored: &StoredSession,
        windows: &[(Window, String)],
        known: &mut KnownVectors,
    ) -> Result<()> {
        let mut unknown: Vec<_> =
            windows.iter().filter(|(window, _)| !known.contains_key(&window.hash)).collect();
        unknown.sort_by_key(|(window, _)| window.hash);
        unknown.dedup_by_key(|(window, _)| window.hash);
        let vectors =
            self.embed(unknown.iter().map(|(_, text)| text), |text| stored.redacted(text))?;
        for ((window, _), vector) in unknown.into_iter().zip(vectors) {
            known.insert(window.hash, vector.0);
        }
        Ok(())
    }

    fn embed<'t>(
        &self,
        texts: impl IntoIterator<Item = &'t String>,
        redact: impl Fn(String) -> Redacted<String>,
    ) -> Result<Vec<Vector>> {
        let prefix = &self.model.passage_prefix;
        let passage = |text| redact(format!("{prefix}{text}")).head(prefix.len() + MAX_TEXT_BYTES);
        let passages: Vec<_> = texts.into_iter().map(passage).collect();
        let vectors: Vec<Vector> =
            self.embedder.embed(&passages)?.iter().map(|values| Vector::of(values)).collect();
        if vectors.iter().any(|vector| vector.0.len() != self.vectors.space.probe.len()) {
            let problem = "the model's vectors have changed in size";
            return Err(segue_models::Error::new(problem, "Run `segue scan --embed` again.").into());
        }
        Ok(vectors)
    }
}
