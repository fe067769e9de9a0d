//! Memories as hits, and their place among the sessions'.

use std::path::Path;

use segue_history::projects::checkout_of;
use segue_history::{History, Result, View};
use segue_memory::{
    Access, FreshnessChecker, Kind, Memory, MemoryFilter, Named, Nearby, RecallRequest, Recalled,
    ShownMemory, Status, Verdict, filtered, recall,
};
use segue_search::{Matcher, Query, Snippet};
use segue_session::text::{one_line, shortened};
use segue_session::{SessionName, paths};

use super::meaning::NearMemory;
use super::reply::{Hit, Search, rounded};
use super::request::{Mode, SearchRequest};

const MAX_TITLE_BYTES: usize = 160;

/// A search among the memories.
pub(super) struct MemorySearch<'a> {
    view: &'a View,
    request: &'a SearchRequest<'a>,
    /// The session that the request's filter names.
    session: Option<&'a SessionName>,
    /// The file that it names, as an anchor would spell it.
    file: Option<String>,
}

/// The memories that were found, the best first.
pub(super) struct MemoryHits {
    /// Those that answer the query.
    close: Vec<Hit>,
    /// Those that only share a word with it.
    loose: Vec<Hit>,
}

impl<'a> MemorySearch<'a> {
    pub(super) fn new(
        view: &'a View,
        request: &'a SearchRequest<'a>,
        session: Option<&'a SessionName>,
    ) -> Self {
        let file = request.filter.file.map(|typed| anchor_path(view, typed));
        Self { view, request, session, file }
    }

    /// Ranks the memories by the query's words, and by meaning for those that are `near`.
    pub(super) fn ranked(&self, mode: Mode, near: &[NearMemory]) -> Result<MemoryHits> {
        let access = Access::new(self.view)?;
        let mut checker = FreshnessChecker::new(self.view);
        let mut attempt = |query: &Query| {
            let request = RecallRequest {
                query,
                nearby: Nearby { memories: near, alone: mode == Mode::Semantic },
                branch: self.request.filter.branch,
                all: self.request.wants_all_memories(self.view),
                limit: self.request.limit.saturating_add(1),
                is_wanted: &|memory, _| self.admits(memory),
            };
            recall(access, &request, &mut checker)
        };
        let mut query = Query::parse(self.request.query).widened();
        let mut found = attempt(&query)?;
        if found.is_empty() && query.loosen() {
            found = attempt(&query)?;
        }

        let close_count =
            found.iter().rposition(|one| one.fit.is_close()).map_or(0, |last| last + 1);
        let mut matcher = Matcher::new(&query);
        let mut close = Vec::new();
        for Recalled { memory, fit, verdict, .. } in found {
            let hit = hit(&memory, verdict, |text| Snippet::whole(text, &mut matcher));
            close.push(Hit { score: rounded(fit.score), reasons: fit.reasons, ..hit });
        }
        let loose = close.split_off(close_count);
        Ok(MemoryHits { close, loose })
    }

    /// Finds the memories that hold the query's exact text: this project's first, and the newest first.
    pub(super) fn literal(&self, history: &History) -> Result<MemoryHits> {
        let access = Access::new(self.view)?;
        let all = self.request.wants_all_memories(self.view);
        let mut projects = vec![None];
        if !all {
            let neighbours = self.view.scope()?.neighbours.iter().map(|other| &other.checkout);
            let present = neighbours.filter(|checkout| checkout.root().is_dir());
            projects.extend(present.map(|checkout| Some(checkout.root.as_str())));
        }
        let wanted = self.request.query;
        let holds_text = |memory: &Memory| {
            memory.text.contains(wanted)
                || memory.reason.as_ref().is_some_and(|text| text.contains(wanted))
        };
        let statuses = &[Status::Active, Status::Resolved];
        let mut checker = FreshnessChecker::new(self.view);
        let mut close: Vec<Hit> = Vec::new();
        for project in projects {
            let filter = MemoryFilter {
                kinds: Kind::ALL,
                statuses,
                project,
                all,
                ..MemoryFilter::default()
            };
            for memory in filtered(history, &filter)?.iter().rev() {
                if close.len() <= self.request.limit
                    && holds_text(memory)
                    && (all || access.concerns(memory))
                    && self.admits(memory)
                    && close.iter().all(|known| known.memory.as_ref() != Some(&memory.id))
                {
                    let hit = hit(memory, checker.verdict(memory), |text| {
                        Snippet::of_literal(text, wanted)
                    });
                    close.push(Hit { reasons: vec!["exact text".into()], ..hit });
                }
            }
        }
        Ok(MemoryHits { close, loose: Vec::new() })
    }

    /// Whether a memory passes the request's filter.
    fn admits(&self, memory: &Memory) -> bool {
        let filter = &self.request.filter;
        let from = memory.source.session.as_ref();
        let is_about = |file: &String| {
            memory.anchors.iter().any(|anchor| {
                paths::inside(file, &anchor.path).is_some()
                    || anchor.path.ends_with(&format!("/{file}"))
            })
        };
        (filter.memory_kinds.is_empty() || filter.memory_kinds.contains(&memory.kind))
            && filter.agent.is_none_or(|agent| from.is_some_and(|name| name.agent() == agent.name))
            && self.session.is_none_or(|session| from == Some(session))
            && filter.branch.is_none_or(|branch| memory.scope.branch() == Some(branch))
            && self.file.as_ref().is_none_or(is_about)
            && filter.since.is_none_or(|since| memory.created >= since)
            && filter.until.is_none_or(|until| memory.created < until)
    }
}

impl MemoryHits {
    /// Close answers go before the sessions' hits, in up to half of the limit. The rest take what room is left.
    pub(super) fn add_to(self, search: &mut Search, limit: usize) {
        let room_in_front = limit.div_ceil(2).max(limit.saturating_sub(search.hits.len()));
        let mut hits = self.close;
        let behind = hits.split_off(hits.len().min(room_in_front));
        hits.append(&mut search.hits);
        hits.extend(behind);
        hits.extend(self.loose);
        if hits.len() > limit {
            hits.truncate(limit);
            search.more = true;
        }
        if search.more && search.mode == Mode::Literal {
            search.complete = false;
        }
        search.hits = hits;
    }
}

/// A typed path from the top of its checkout or, if it leads nowhere from here, as it was typed.
fn anchor_path(view: &View, typed: &str) -> String {
    let path = view.invocation.path(Path::new(typed));
    match checkout_of(&path).relative(&path) {
        Some(relative) if path.exists() => relative,
        _ => paths::join("", typed),
    }
}

/// A memory as a hit, with no score or reasons yet.
fn hit(memory: &Memory, verdict: Verdict, snippet: impl FnOnce(&str) -> Snippet) -> Hit {
    let shown = ShownMemory::new(memory, verdict);
    let Snippet { text, highlights } = match &shown.reason {
        Some(reason) => {
            snippet(&format!("{}\n{}: {reason}", shown.text, memory.kind.label_of_reason()))
        }
        None => snippet(&shown.text),
    };
    let line = if memory.source.session.is_some() { memory.source.line } else { None };
    Hit {
        session: memory.source.session.clone(),
        line,
        range: line.map(|line| [line; 2]),
        snippet: text,
        highlights,
        kind: memory.kind.name(),
        time: shown.created,
        live: true,
        note: if memory.status == Status::Active { None } else { Some(memory.status.name()) },
        score: 0.0,
        similarity: None,
        reasons: Vec::new(),
        title: shortened(&one_line(&shown.text), MAX_TITLE_BYTES),
        cwd: shown.project_path.clone().unwrap_or_default(),
        parent: None,
        transcript_gone: false,
        machine: None,
        memory: Some(shown.id.clone()),
        freshness: Some(shown.freshness),
        details: Some(shown),
    }
}
