//! Finds the memories that answer a query, here and in related projects.

pub(crate) mod ranking;

use crate::MemoryAccess;
use crate::recall::ranking::{Fit, Ranker, trust};
use crate::{Memory, Scope, Verdict};
use foldhash::HashMap;
use segue_search::{Matcher, Query, Terms};

use crate::Judge;
use crate::journal::Extent;
use crate::journal::read::journals_memories;
use crate::lookup::memory_store;
use segue_history::Result;
use segue_history::Scope as Reach;
use segue_history::View;

/// A hook follows a term to so many memories on a shelf. One that is in more is too common to tell anything.
const HOOKS_POSTINGS: usize = 120;
/// And reads so many of them.
const HOOKS_CANDIDATES: usize = 16;
const CANDIDATES: usize = 300;

pub struct Recalled {
    pub memory: Memory,
    pub fit: Fit,
    pub verdict: Verdict,
    /// The related project that it is about.
    pub neighbour: Option<String>,
}

/// The memories that are near a query in meaning, by number, each with its score from 0 to 1.
#[derive(Clone, Copy, Default)]
pub struct Nearby<'a> {
    pub memories: &'a [(i64, f32)],
    /// Words play no part.
    pub alone: bool,
}

/// Best first. With `all`, every project's memories are searched.
pub fn recall(
    view: &View,
    (query, near): (&Query, Nearby<'_>),
    (reach, all): (&Reach, bool),
    limit: usize,
    is_wanted: impl Fn(&Memory, &Fit) -> bool,
    judge: &mut Judge<'_>,
) -> Result<Vec<Recalled>> {
    let is_hook = view.is_agent_waiting();
    let (mut counts, mut total) = (vec![0; query.terms().len()], 0);
    let mut held: HashMap<i64, Terms> = HashMap::default();
    let store = memory_store(view)?;
    for store in store.iter() {
        let most = if is_hook { HOOKS_POSTINGS } else { isize::MAX as usize };
        for scope_id in if all { store.scope_ids()? } else { reach.scope_ids(store, true)? } {
            total += store.count_active(
                (scope_id, &reach.branch),
                false,
                most.saturating_mul(8).min(isize::MAX as usize),
            )?;
            for (index, term) in query.terms().iter().enumerate() {
                let numbers = store.postings(scope_id, term, most)?;
                counts[index] += numbers.len();
                numbers
                    .into_iter()
                    .for_each(|number| *held.entry(number).or_default() |= 1 << index);
            }
        }
    }

    let (mut candidates, mut matcher) = (Vec::new(), Matcher::new(query));
    let others = reach.neighbours.iter().map(|neighbour| &neighbour.checkout).filter(|_| !is_hook);
    for project in [&reach.here].into_iter().chain(others) {
        let journal = crate::journal::read::journal(
            view,
            project,
            if is_hook { Extent::Shared } else { Extent::Whole },
        );
        total += journal.entries.len();
        candidates.extend(journals_memories(view, &journal, |entry| {
            let code = entry.anchors.iter().map(ToString::to_string);
            let parts = [entry.text.clone()].into_iter().chain(entry.more.clone()).chain(code);
            let terms = parts.fold(0, |terms, part| terms | matcher.held(&part));
            counts
                .iter_mut()
                .enumerate()
                .for_each(|(index, count)| *count += (terms >> index & 1) as usize);
            query.accepts(terms)
        })?);
    }

    let mut ranker = Ranker::new(query, &counts, total);
    let mut likely: Vec<(f32, i64)> = held
        .into_iter()
        .filter(|(_, terms)| query.accepts(*terms))
        .map(|(number, terms)| (ranker.weight(terms), number))
        .collect();
    likely.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    let vector_hits =
        |number| near.memories.iter().find(|(own, _)| *own == number).map(|(_, score)| *score);
    let by_words = likely
        .into_iter()
        .map(|(_, number)| number)
        .filter(|number| vector_hits(*number).is_none() && !near.alone);
    let numbers = near.memories.iter().map(|(number, _)| *number).chain(by_words);
    let mut found: Vec<(Memory, Fit)> = Vec::new();
    let mut consider = |memory: Memory, meaning: Option<f32>, found: &mut Vec<(Memory, Fit)>| {
        let neighbour = reach.neighbour(&memory.project).filter(|_| memory.scope != Scope::User);
        let is_on_branch = memory
            .scope
            .branch()
            .is_none_or(|branch| all || (branch == reach.branch && neighbour.is_none()));
        let name = neighbour.map_or(memory.project.name(), |neighbour| &neighbour.name);
        let fit = Fit::with_meaning(ranker.fit(&memory, name).filter(|_| !near.alone), meaning)
            .filter(|fit| is_on_branch && is_wanted(&memory, fit));
        if let Some(mut fit) =
            fit.filter(|_| !view.invocation.config.exclude.cover_checkout(&memory.project))
        {
            fit.score *= neighbour.map_or(1.0, |neighbour| neighbour.tie.weight);
            fit.reasons.extend(neighbour.map(|neighbour| neighbour.tie.reason.clone()));
            found.push((memory, fit));
        }
    };
    candidates.into_iter().for_each(|memory| consider(memory, None, &mut found));
    let enough = found.len() + limit.saturating_add(CANDIDATES);
    for number in numbers.take(if is_hook { HOOKS_CANDIDATES } else { usize::MAX }) {
        let Some(store) = &store else { break };
        store
            .memory_numbered(number)?
            .into_iter()
            .for_each(|memory| consider(memory, vector_hits(number), &mut found));
        if found.len() >= enough {
            break;
        }
    }

    let order = |a: (&Memory, &Fit), b: (&Memory, &Fit)| {
        b.1.score.total_cmp(&a.1.score).then(b.0.created.cmp(&a.0.created))
    };
    found.sort_by(|a, b| order((&a.0, &a.1), (&b.0, &b.1)));
    found.truncate(limit.saturating_mul(2));
    let judged = found.into_iter().map(|(memory, mut fit)| {
        let verdict = judge.verdict(&memory);
        fit.score *= trust(verdict.freshness);
        let neighbour = reach
            .neighbour(&memory.project)
            .filter(|_| memory.scope != Scope::User)
            .map(|neighbour| neighbour.name.clone());
        Recalled { memory, fit, verdict, neighbour }
    });
    let mut recalled: Vec<Recalled> = judged.collect();
    recalled.sort_by(|a, b| order((&a.memory, &a.fit), (&b.memory, &b.fit)));
    recalled.truncate(limit);
    Ok(recalled)
}
