//! The half of a search that goes by meaning. Whatever it lacks, the other half answers without it.

use std::sync::Arc;
use std::thread::JoinHandle;

use foldhash::HashMap;
use segue_search::DocumentMetadata;
use segue_search::meaning::{Near, Nearest, QueryVector, Scale};
use segue_session::text::{clean, counted, head};
use segue_store::{Embedded, Space, Store, text_to_embed};

use super::members::Members;
use super::{Mode, SearchRequest};
use crate::Result;
use crate::embed::embedding_model;
use crate::embed::space_of;
use crate::embed::{ANOTHERS, is_of, probe_for};
use crate::search::searches_all;
use segue_history::View;
use segue_memory::Access;
use segue_session::hash;

const MAX_QUERY_BYTES: usize = 2000;

/// How many of the nearest memories are looked at.
const MEMORIES: usize = 24;

/// A query that is being embedded, while the words are sought.
pub(super) struct Pending {
    store: Arc<Store>,
    space: Space,
    floor: f32,
    /// The query's and, from an endpoint, the probe's.
    vector: JoinHandle<segue_models::Result<Vec<Vec<f32>>>>,
}

#[derive(Default)]
pub(super) struct VectorHits {
    pub(super) sessions: HashMap<u32, Vec<Near>>,
    /// By number, each with its score.
    pub(super) memories: Vec<(i64, f32)>,
    embedded: HashMap<u32, Embedded>,
    /// How many of the sessions are not wholly embedded.
    pub(super) behind: usize,
}

/// `Err` says why meaning plays no part.
pub(super) fn start_meaning(
    view: &View,
    request: &SearchRequest<'_>,
    mode: Mode,
) -> Result<std::result::Result<Pending, String>> {
    let model = embedding_model(view);
    let (store, space) = match space_of(view, &model)? {
        Ok(_) if mode == Mode::Hybrid && segue_search::is_exact(request.query) => {
            return Ok(Err("a name or quoted words are sought as they stand".into()));
        }
        Ok(found) => found,
        Err(why) => return Ok(Err(why)),
    };
    let text = format!("{}{}", model.query_prefix, head(&clean(request.query), MAX_QUERY_BYTES));
    let (model_cache, floor) = (crate::ModelCache::shared(), model.floor);
    let texts = Vec::from_iter(
        [text].into_iter().chain(model.folder().is_none().then(|| probe_for(&model))),
    );
    let vector = std::thread::spawn(move || model_cache.embedder(&model)?.embed(&texts));
    Ok(Ok(Pending { store, space, floor, vector }))
}

/// With no members, only memories are looked at.
pub(super) fn finish_meaning(
    view: &View,
    pending: Pending,
    members: Option<&Members<'_>>,
    request: &SearchRequest<'_>,
) -> Result<std::result::Result<(VectorHits, Scale), String>> {
    let Pending { store, space, floor, vector } = pending;
    let ids = members.map(Members::ids).unwrap_or_default();
    let keys = store.vector_blocks(segue_store::Sessions::Only(&ids))?;
    let query_vector = match vector.join() {
        Ok(Ok(vectors)) if vectors[1..].iter().all(|probe| is_of(&space, probe)) => {
            QueryVector::of(&vectors[0])
        }
        Ok(Ok(_)) => return Ok(Err(ANOTHERS.into())),
        Ok(Err(error)) => return Ok(Err(error.to_string())),
        Err(panic) => std::panic::resume_unwind(panic),
    };
    let embedded: HashMap<u32, Embedded> = keys.iter().map(|key| (key.session, key.end)).collect();
    let (mut nearest, mut fits) =
        (Nearest::new(&query_vector, 3 + request.limit / embedded.len().max(1)), true);
    let admits = |document: &DocumentMetadata| {
        members.is_some_and(|members| members.admits(document, &request.filter))
    };
    crate::ModelCache::shared()
        .each_batch(&store, &keys, |vector_blocks| fits &= nearest.scan(vector_blocks, admits))?;
    let mut memories = Vec::new();
    if request.filter.admits_memories() {
        let scope_ids =
            Access::new(view)?.searched_scope_ids(&store, searches_all(view, request))?;
        for scope_id in scope_ids {
            memories
                .extend(store.score_memories(scope_id, |vector| query_vector.similarity(vector))?);
        }
    }
    let similarities: Option<Vec<f32>> =
        memories.iter().map(|(.., similarity)| *similarity).collect();
    let Some(similarities) = similarities.filter(|_| fits) else {
        return Ok(Err(ANOTHERS.into()));
    };
    let behind = members.map_or(0, |members| members.behind(&embedded));
    if keys.is_empty() && memories.is_empty() && behind > 0 {
        return Ok(Err(not_embedded(behind)));
    }
    let scale = Scale::of(&nearest, &similarities, floor);
    let mut scored =
        Vec::from_iter(memories.into_iter().filter_map(|(number, text, similarity)| {
            Some((number, text, scale.score(similarity?)?))
        }));
    scored.sort_by(|a, b| b.2.total_cmp(&a.2));
    let mut near: Vec<Near> = nearest.sessions.into_values().flatten().collect();
    members.into_iter().for_each(|members| members.drop_copies(&mut near, |near| &near.document));
    let mut vector_hits = VectorHits {
        sessions: near
            .chunk_by(|a, b| a.document.session == b.document.session)
            .map(|own| (own[0].document.session, own.to_vec()))
            .collect(),
        embedded,
        behind,
        ..VectorHits::default()
    };
    for (number, text, score) in scored.into_iter().take(MEMORIES) {
        // It may have been edited since.
        let is_same = store.memory_numbered(number)?.is_some_and(|memory| {
            memory.status.is_searched() && hash(&text_to_embed(&memory)) == text
        });
        vector_hits.memories.extend(is_same.then_some((number, score)));
    }
    Ok(Ok((vector_hits, scale)))
}

impl VectorHits {
    pub(super) fn is_embedded(&self, document: &DocumentMetadata) -> bool {
        self.embedded.get(&document.session).is_some_and(|done| document.event < done.events)
    }
}

pub(super) fn not_embedded(sessions: usize) -> String {
    format!(
        "{} not wholly embedded yet; `segue scan --embed` does that",
        counted(sessions, "session")
    )
}
