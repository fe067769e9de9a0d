//! Finds the memories that answer a query, here and in related projects.
//!
//! The store's postings and the journals give the candidates, and say how rare each word is. The likeliest
//! are read and scored, and only the best of those are checked against the code.

mod ranking;

use std::cmp::Ordering;

use foldhash::HashMap;
pub use ranking::Fit;
use ranking::{Ranker, TermStatistics};
use segue_history::{Neighbour, Result};
use segue_search::{Matcher, Query, Terms};
use segue_store::{ActiveMemories, Store};

use crate::access::Access;
use crate::freshness::FreshnessChecker;
use crate::journal::{Extent, Journal};
use crate::storage::memory_store;
use crate::verdict::{Verdict, trust};
use crate::{Memory, MemoryScope};

/// How many of a term's postings a hook reads under one scope id. One that has more is too common to tell anything.
const HOOK_POSTINGS: usize = 120;

/// How many stored memories a hook reads.
const HOOK_CANDIDATES: usize = 16;

/// How many stored memories are scored beyond the limit, since the order of the candidates is only rough.
const SPARE_CANDIDATES: usize = 300;

/// A search among the memories.
pub struct RecallRequest<'a> {
    pub query: &'a Query,
    pub nearby: Nearby<'a>,
    /// The branch whose memories count, in place of the one that is checked out.
    pub branch: Option<&'a str>,
    /// Search every project's, if the caller may.
    pub all: bool,
    pub limit: usize,
    pub is_wanted: &'a dyn Fn(&Memory, &Fit) -> bool,
}

/// The memories that are near a query in meaning.
#[derive(Clone, Copy, Default)]
pub struct Nearby<'a> {
    /// The number of each, with its score from 0 to 1.
    pub memories: &'a [(i64, f32)],
    /// Words play no part.
    pub alone: bool,
}

/// A memory that answers a query.
pub struct Recalled {
    pub memory: Memory,
    pub fit: Fit,
    pub verdict: Verdict,
    /// The name of the related project that it is about.
    pub neighbour: Option<String>,
}

/// The best answers, best first.
pub fn recall(
    access: Access<'_>,
    request: &RecallRequest<'_>,
    checker: &mut FreshnessChecker<'_>,
) -> Result<Vec<Recalled>> {
    let store = memory_store(access.view)?;
    let search = Search { access, request, branch: request.branch.unwrap_or(&access.scope.branch) };
    let mut statistics = TermStatistics::new(request.query);
    let postings = match &store {
        Some(store) => search.postings(store, &mut statistics)?,
        None => HashMap::default(),
    };
    let from_journals = search.journal_candidates(&mut statistics)?;

    let mut ranker = Ranker::new(request.query, &statistics);
    let mut found = Vec::new();
    for memory in from_journals {
        found.extend(search.score(&mut ranker, memory, None));
    }
    if let Some(store) = &store {
        let enough = request.limit.saturating_add(SPARE_CANDIDATES + found.len());
        for (number, meaning) in search.stored_candidates(&ranker, postings) {
            if let Some(memory) =
                store.memory_numbered(number)?.and_then(|memory| access.admit(memory))
            {
                found.extend(search.score(&mut ranker, memory, meaning));
            }
            if found.len() >= enough {
                break;
            }
        }
    }

    // Freshness is costly to check, and lowers a score only a little.
    found.sort_by(best_first);
    found.truncate(request.limit.saturating_mul(2));
    for recalled in &mut found {
        recalled.verdict = checker.verdict(&recalled.memory);
        recalled.fit.score *= trust(recalled.verdict.freshness);
    }
    found.sort_by(best_first);
    found.truncate(request.limit);
    Ok(found)
}

fn best_first(a: &Recalled, b: &Recalled) -> Ordering {
    b.fit.score.total_cmp(&a.fit.score).then(b.memory.created.cmp(&a.memory.created))
}

/// One request, with who asks it.
struct Search<'a> {
    access: Access<'a>,
    request: &'a RecallRequest<'a>,
    branch: &'a str,
}

impl Search<'_> {
    fn is_hook(&self) -> bool {
        self.access.view.is_agent_waiting()
    }

    /// By a stored memory's number, the query's terms that it has.
    fn postings(
        &self,
        store: &Store,
        statistics: &mut TermStatistics,
    ) -> Result<HashMap<i64, Terms>> {
        let limit = if self.is_hook() { HOOK_POSTINGS } else { usize::MAX };
        let mut postings: HashMap<i64, Terms> = HashMap::default();
        for scope_id in self.access.searched_scope_ids(store, self.request.all)? {
            let active = ActiveMemories { scope_id, branch: self.branch, pinned: false };
            statistics.total += store.count_active(active, limit.saturating_mul(8))?;
            for (index, term) in self.request.query.terms().iter().enumerate() {
                for number in store.postings(scope_id, term, limit)? {
                    statistics.counts[index] += 1;
                    *postings.entry(number).or_default() |= 1 << index;
                }
            }
        }
        Ok(postings)
    }

    /// The journals' entries that match the query.
    fn journal_candidates(&self, statistics: &mut TermStatistics) -> Result<Vec<Memory>> {
        let view = self.access.view;
        let journals = if self.is_hook() {
            vec![Journal::read(view, view.here(), Extent::Shared)]
        } else {
            Journal::read_with_neighbours(self.access, Extent::Whole)
        };
        let mut matcher = Matcher::new(self.request.query);
        let mut candidates = Vec::new();
        for journal in journals {
            candidates.extend(journal.memories(self.access, |entry| {
                let mut terms = matcher.held(&entry.text);
                if let Some(more) = &entry.more {
                    terms |= matcher.held(more);
                }
                for anchor in &entry.anchors {
                    terms |= matcher.held(&anchor.to_string());
                }
                statistics.add(terms);
                self.request.query.accepts(terms)
            })?);
        }
        Ok(candidates)
    }

    /// The numbers of the stored memories to read, each with any score for meaning. The likeliest come first.
    fn stored_candidates(
        &self,
        ranker: &Ranker<'_>,
        postings: HashMap<i64, Terms>,
    ) -> Vec<(i64, Option<f32>)> {
        let RecallRequest { query, nearby, .. } = self.request;
        let mut candidates =
            Vec::from_iter(nearby.memories.iter().map(|&(number, score)| (number, Some(score))));
        if !nearby.alone {
            let mut by_words = Vec::new();
            for (number, terms) in postings {
                if query.accepts(terms) && nearby.memories.iter().all(|(near, _)| *near != number) {
                    by_words.push((ranker.weight(terms), number));
                }
            }
            by_words.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
            candidates.extend(by_words.into_iter().map(|(_, number)| (number, None)));
        }
        if self.is_hook() {
            candidates.truncate(HOOK_CANDIDATES);
        }
        candidates
    }

    /// The memory as an answer whose freshness is yet to be checked. `None` if it is no answer.
    fn score(
        &self,
        ranker: &mut Ranker<'_>,
        memory: Memory,
        meaning: Option<f32>,
    ) -> Option<Recalled> {
        let neighbour = self.neighbour(&memory);
        if let Some(branch) = memory.scope.branch()
            && !self.access.grants_all(self.request.all)
            && (branch != self.branch || neighbour.is_some())
        {
            return None;
        }
        let project = neighbour.map_or(memory.project.name(), |neighbour| &neighbour.name);
        let by_words = if self.request.nearby.alone { None } else { ranker.fit(&memory, project) };
        let mut fit = match meaning {
            Some(meaning) => by_words.unwrap_or_default().with_meaning(meaning),
            None => by_words?,
        };
        if !(self.request.is_wanted)(&memory, &fit) {
            return None;
        }
        if let Some(Neighbour { tie, .. }) = neighbour {
            fit.score *= tie.weight;
            fit.reasons.push(tie.reason.clone());
        }
        let neighbour = neighbour.map(|neighbour| neighbour.name.clone());
        Some(Recalled { memory, fit, verdict: Verdict::unknown(""), neighbour })
    }

    /// The related project that a memory is about. One that holds everywhere is about none.
    fn neighbour(&self, memory: &Memory) -> Option<&Neighbour> {
        if memory.scope == MemoryScope::User {
            return None;
        }
        self.access.scope.neighbour(&memory.project)
    }
}
