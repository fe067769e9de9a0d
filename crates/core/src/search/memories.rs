//! Memories as hits, and their place among the sessions'.

use std::path::Path;

use segue_memory::{Memory, Named, Status, Verdict};
use segue_search::{Matcher, Query, Snippet};
use segue_session::paths;
use segue_session::text::{one_line, shortened};

use super::{Hit, Mode, Search, SearchRequest};
use crate::Result;
use crate::search::searches_all;
use segue_history::History;
use segue_history::select::resolve;
use segue_memory::Access;
use segue_memory::filtered;
use segue_memory::recall;
use segue_memory::{FreshnessChecker, Nearby, RecallRequest, Recalled};
use segue_memory::{MemoryFilter, ShownMemory};

const MAX_TITLE_BYTES: usize = 160;

/// Close answers go first. Those that only share a word take what room the sessions leave.
pub(super) fn add_memories(
    history: &History,
    search: &mut Search,
    request: &SearchRequest<'_>,
    near: &[(i64, f32)],
) -> Result<()> {
    let view = history.view();
    let (filter, limit) = (&request.filter, request.limit);
    let session = filter.session.map(|query| resolve(history, query)).transpose()?;
    let file = filter.file.map(|typed| {
        let path = view.invocation.path(Path::new(typed));
        segue_history::projects::checkout_of(&path)
            .relative(&path)
            .filter(|_| path.exists())
            .unwrap_or_else(|| paths::join("", typed))
    });
    let admits = |memory: &Memory| {
        let from = memory.source.session.as_ref();
        let is_about = |file: &String| {
            memory.anchors.iter().any(|anchor| {
                paths::inside(file, &anchor.path).is_some()
                    || anchor.path.ends_with(&format!("/{file}"))
            })
        };
        (filter.memory_kinds.is_empty() || filter.memory_kinds.contains(&memory.kind))
            && filter.agent.is_none_or(|agent| from.is_some_and(|name| name.agent() == agent.name))
            && session.as_ref().is_none_or(|session| from == Some(session.name()))
            && filter.branch.is_none_or(|branch| memory.scope.branch() == Some(branch))
            && file.as_ref().is_none_or(is_about)
            && filter.since.is_none_or(|since| memory.created >= since)
            && filter.until.is_none_or(|until| memory.created < until)
    };
    let all = searches_all(view, request);
    let (mut close, loose) = match search.mode {
        Mode::Literal => (memories_holding(history, request, all, admits)?, Vec::new()),
        mode => ranked_memories(
            history,
            request,
            (all, Nearby { memories: near, alone: mode == Mode::Semantic }),
            admits,
        )?,
    };
    let others = close
        .split_off(close.len().min(limit.div_ceil(2).max(limit.saturating_sub(search.hits.len()))));
    let sessions = std::mem::replace(&mut search.hits, close);
    search.hits.extend(sessions.into_iter().chain(others).chain(loose));
    search.more |= search.hits.len() > limit;
    search.complete &= search.mode != Mode::Literal || !search.more;
    search.hits.truncate(limit);
    Ok(())
}

fn ranked_memories(
    history: &History,
    request: &SearchRequest<'_>,
    (all, near): (bool, Nearby<'_>),
    admits: impl Fn(&Memory) -> bool,
) -> Result<(Vec<Hit>, Vec<Hit>)> {
    let view = history.view();
    let access = Access::new(view)?;
    let mut query = Query::parse(request.query).widened();
    let mut checker = FreshnessChecker::new(view);
    let found = loop {
        let recall_request = RecallRequest {
            query: &query,
            nearby: near,
            branch: request.filter.branch,
            all,
            limit: request.limit.saturating_add(1),
            is_wanted: &|memory, _| admits(memory),
        };
        let found = recall(access, &recall_request, &mut checker)?;
        if !found.is_empty() || !query.loosen() {
            break found;
        }
    };
    let close = found.iter().rposition(|found| found.fit.is_close()).map_or(0, |last| last + 1);
    let mut matcher = Matcher::new(&query);
    let hit = |Recalled { memory, fit, verdict, .. }| Hit {
        score: (fit.score * 1000.0_f32).round() / 1000.0,
        reasons: fit.reasons,
        ..hit(&memory, verdict, |text| Snippet::whole(text, &mut matcher))
    };
    let mut hits: Vec<Hit> = found.into_iter().map(hit).collect();
    let loose = hits.split_off(close);
    Ok((hits, loose))
}

fn memories_holding(
    history: &History,
    request: &SearchRequest<'_>,
    all: bool,
    admits: impl Fn(&Memory) -> bool,
) -> Result<Vec<Hit>> {
    let view = history.view();
    let access = Access::new(view)?;
    let wanted = request.query;
    let mut checker = FreshnessChecker::new(view);
    let others = view
        .scope()?
        .neighbours
        .iter()
        .filter(|_| !all)
        .map(|neighbour| Some(&*neighbour.checkout.root));
    let (mut hits, kinds, statuses) =
        (Vec::<Hit>::new(), segue_memory::Kind::ALL, &[Status::Active, Status::Resolved]);
    for project in [None]
        .into_iter()
        .chain(others.filter(|root| root.is_some_and(|root| Path::new(root).is_dir())))
    {
        let memories = filtered(
            history,
            &MemoryFilter { kinds, statuses, project, all, ..MemoryFilter::default() },
        )?;
        let holds = |memory: &&Memory| {
            (all || access.concerns(memory))
                && admits(memory)
                && [Some(&memory.text), memory.reason.as_ref()]
                    .into_iter()
                    .flatten()
                    .any(|text| text.contains(wanted))
        };
        for memory in memories.iter().rev().filter(holds) {
            if hits.len() <= request.limit
                && hits.iter().all(|known| known.memory.as_ref() != Some(&memory.id))
            {
                let snippet = |text: &str| {
                    Snippet::around(
                        text,
                        text.find(wanted).map(|start| start..start + wanted.len()).as_slice(),
                    )
                };
                hits.push(Hit {
                    reasons: vec!["exact text".into()],
                    ..hit(memory, checker.verdict(memory), snippet)
                });
            }
        }
    }
    Ok(hits)
}

fn hit(memory: &Memory, verdict: Verdict, snippet: impl FnOnce(&str) -> Snippet) -> Hit {
    let shown = ShownMemory::new(memory, verdict);
    let reason = shown
        .reason
        .as_ref()
        .map(|reason| format!("\n{}: {reason}", memory.kind.label_of_reason()));
    let Snippet { text, highlights } =
        snippet(&format!("{}{}", shown.text, reason.unwrap_or_default()));
    let line = memory.source.line.filter(|_| memory.source.session.is_some());
    Hit {
        session: memory.source.session.clone(),
        line,
        range: line.map(|line| [line; 2]),
        snippet: text,
        highlights,
        kind: memory.kind.name(),
        time: shown.created,
        live: true,
        note: (memory.status != Status::Active).then(|| memory.status.name()),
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
