//! The half of a ranked search that goes by meaning.

use std::thread::JoinHandle;

use foldhash::HashMap;
use segue_history::{Result, View};
use segue_memory::Access;
use segue_search::meaning::{Near, Nearest, QueryVector, Scale};
use segue_search::{DocumentMetadata, is_exact};
use segue_session::text::counted;
use segue_session::{Redacted, hash};
use segue_store::{Embedded, MemorySimilarity, SessionSet, Store, VectorBlockKey, text_to_embed};

use super::archived::ArchivedSessions;
use super::request::{Mode, SearchRequest};
use crate::embed::{ModelCache, OrWhyNot, Vectors, WhyNot, embedding_model, probe_for};

const MAX_QUERY_BYTES: usize = 2000;

/// How many of the nearest memories are looked at.
const MAX_MEMORIES: usize = 24;

/// The fewest windows that are kept of each session.
const WINDOWS_PER_SESSION: usize = 3;

/// A memory that is near in meaning: its number, and its score from 0 to 1.
pub(super) type NearMemory = (i64, f32);

/// A query that another thread is embedding.
pub(super) struct QueryEmbedding {
    vectors: Vectors,
    /// The model's least similarity that counts as near.
    floor: f32,
    /// It gives the query's vector and then, from an endpoint, the probe's.
    thread: JoinHandle<segue_models::Result<Vec<Vec<f32>>>>,
}

pub(super) struct VectorHits {
    /// Each session's nearest windows.
    pub(super) sessions: HashMap<u32, Vec<Near>>,
    /// The nearest first.
    pub(super) memories: Vec<NearMemory>,
    pub(super) scale: Scale,
    pub(super) coverage: VectorCoverage,
}

/// How much of the searched sessions has vectors.
pub(super) struct VectorCoverage {
    embedded: HashMap<u32, Embedded>,
    /// How many sessions have messages with no vector.
    pub(super) behind: usize,
}

/// Starts to embed the query, if there are vectors to compare it with.
pub(super) fn embed_query(
    view: &View,
    request: &SearchRequest<'_>,
    mode: Mode,
) -> Result<OrWhyNot<QueryEmbedding>> {
    let model = embedding_model(view);
    let vectors = match Vectors::of(view, &model)? {
        Ok(vectors) => vectors,
        Err(why) => return Ok(Err(why)),
    };
    if mode == Mode::Hybrid && is_exact(request.query) {
        return Ok(Err(WhyNot("a name or quoted words are sought as they stand".into())));
    }
    let query = Redacted::new(format!("{}{}", model.query_prefix, request.query));
    let mut texts = vec![query.head(model.query_prefix.len() + MAX_QUERY_BYTES)];
    // An endpoint can change its model unannounced.
    if model.folder().is_none() {
        texts.push(probe_for(&model));
    }
    let floor = model.floor;
    let thread = std::thread::spawn(move || ModelCache::shared().embedder(&model)?.embed(&texts));
    Ok(Ok(QueryEmbedding { vectors, floor, thread }))
}

impl QueryEmbedding {
    /// Waits for the query's vector, and compares it with those of the sessions and of the memories in scope.
    pub(super) fn search(
        self,
        view: &View,
        request: &SearchRequest<'_>,
        sessions: &ArchivedSessions<'_>,
    ) -> Result<OrWhyNot<VectorHits>> {
        let store = &*self.vectors.store;
        let blocks = store.vector_blocks(SessionSet::Only(&sessions.ids()))?;
        let coverage = VectorCoverage::of(&blocks, sessions);
        let query = match self.thread.join() {
            Ok(Ok(made)) if made[1..].iter().all(|probe| self.vectors.are_made_by(probe)) => {
                QueryVector::of(&made[0])
            }
            Ok(Ok(_)) => return Ok(Err(WhyNot::another_model())),
            Ok(Err(error)) => return Ok(Err(WhyNot(error.to_string()))),
            Err(panic) => std::panic::resume_unwind(panic),
        };

        let per_session = WINDOWS_PER_SESSION + request.limit / coverage.embedded.len().max(1);
        let mut nearest = Nearest::new(&query, per_session);
        let mut are_comparable = true;
        ModelCache::shared().each_batch(store, &blocks, |batch| {
            are_comparable &= nearest.scan(batch, |document| sessions.admits(document));
        })?;
        let memories = match compare_memories(view, store, request, &query)? {
            Some(memories) if are_comparable => memories,
            _ => return Ok(Err(WhyNot::another_model())),
        };
        if blocks.is_empty() && memories.is_empty() && coverage.behind > 0 {
            return Ok(Err(WhyNot(not_embedded(coverage.behind))));
        }

        let similarities: Vec<f32> = memories.iter().map(|memory| memory.similarity).collect();
        let scale = Scale::of(&nearest, &similarities, self.floor);
        Ok(Ok(VectorHits {
            sessions: without_copies(nearest.sessions, sessions),
            memories: nearest_memories(store, memories, &scale)?,
            scale,
            coverage,
        }))
    }
}

impl VectorCoverage {
    fn of(blocks: &[VectorBlockKey], sessions: &ArchivedSessions<'_>) -> Self {
        let embedded: HashMap<u32, Embedded> =
            blocks.iter().map(|key| (key.session, key.end)).collect();
        let behind = sessions.stored().filter(|stored| {
            embedded.get(&stored.id.0).copied().unwrap_or_default().bytes_left(stored) > 0
        });
        Self { behind: behind.count(), embedded }
    }

    /// Whether an event's session is embedded as far as that event.
    pub(super) fn includes(&self, document: &DocumentMetadata) -> bool {
        self.embedded.get(&document.session).is_some_and(|done| document.event < done.events)
    }
}

/// The note that so many sessions lack vectors.
pub(super) fn not_embedded(sessions: usize) -> String {
    format!(
        "{} not wholly embedded yet; `segue scan --embed` does that",
        counted(sessions, "session")
    )
}

fn without_copies(
    near: HashMap<u32, Vec<Near>>,
    sessions: &ArchivedSessions<'_>,
) -> HashMap<u32, Vec<Near>> {
    let mut all: Vec<Near> = near.into_values().flatten().collect();
    sessions.drop_copies(&mut all, |near| &near.document);
    let mut by_session: HashMap<u32, Vec<Near>> = HashMap::default();
    for near in all {
        by_session.entry(near.document.session).or_default().push(near);
    }
    by_session
}

/// Compares the query with each memory that is searched. `None` if the vector of one has other dimensions.
fn compare_memories(
    view: &View,
    store: &Store,
    request: &SearchRequest<'_>,
    query: &QueryVector,
) -> Result<Option<Vec<MemorySimilarity>>> {
    let mut all = Vec::new();
    if request.filter.admits_memories() {
        for scope_id in
            Access::new(view)?.searched_scope_ids(store, request.wants_all_memories(view))?
        {
            let Some(compared) = store.compare_memories(scope_id, query)? else { return Ok(None) };
            all.extend(compared);
        }
    }
    Ok(Some(all))
}

fn nearest_memories(
    store: &Store,
    mut memories: Vec<MemorySimilarity>,
    scale: &Scale,
) -> Result<Vec<NearMemory>> {
    memories.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
    let mut nearest = Vec::new();
    for MemorySimilarity { number, text_hash, similarity } in
        memories.into_iter().take(MAX_MEMORIES)
    {
        let Some(score) = scale.score(similarity) else { break };
        // It may have been edited since it was embedded.
        let is_unchanged = store.memory_numbered(number)?.is_some_and(|memory| {
            memory.status.is_searched() && hash(&text_to_embed(&memory)) == text_hash
        });
        if is_unchanged {
            nearest.push((number, score));
        }
    }
    Ok(nearest)
}
