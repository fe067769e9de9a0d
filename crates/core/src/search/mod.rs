//! Finds events and memories by their words and their meaning.
//!
//! [`search`] does all the writing, before anything is read: it archives what is new in the selected
//! sessions, and has the index catch up with them. What follows takes only a `View`:
//!
//! - [`sessions`] decides which sessions are gone through. No later step can add one.
//! - [`ranked`] joins the hits of [`keyword`] and [`meaning`], which look up the [`archived`] ones.
//! - [`literal`] reads transcripts instead, and needs no index.
//! - [`memories`] finds memories, and puts them among the sessions' hits.

mod archived;
mod completion;
mod keyword;
mod literal;
mod meaning;
mod memories;
mod ranked;
mod reasons;
mod reply;
mod request;
mod sessions;

use std::time::Instant;

pub use completion::{CompletionRequest, completed};
pub use reply::{Hit, Search};
pub use request::{Filter, Mode, Only, SearchRequest};
use segue_history::select::{Selected, resolve};
use segue_history::{History, Result, View};
use segue_search::{Query, is_exact};

use self::archived::ArchivedSessions;
use self::meaning::NearMemory;
use self::memories::MemorySearch;
use self::ranked::RankedSearch;
use self::sessions::SearchedSessions;
use crate::embed::has_embeddings;
use crate::error::UseCaseError;

/// The share of a ranked search's time that archiving may use. The rest is for the index.
const ARCHIVING_SHARE: f32 = 0.5;

const CUT_QUERY: &str =
    "only the start of the query was sought: at most 64 terms, from its first 8 KiB";

/// Searches the sessions and the memories in the caller's scope.
pub fn search(history: &History, request: &SearchRequest<'_>) -> Result<Search> {
    let view = history.view();
    if request.query.trim().is_empty() {
        return Err(UseCaseError::EmptyQuery.into());
    }
    history.with_store(|| {
        view.refuse_newer_store()?;
        let query = Query::parse(request.query);
        let is_cut = query.is_cut;
        let named = match request.filter.session {
            Some(typed) => Some(resolve(history, typed)?),
            None => None,
        };
        let (mut search, near) = match mode_for(view, request, &query)? {
            Mode::Literal => (search_literally(history, request, named.as_ref())?, Vec::new()),
            mode => search_ranked(history, request, named.as_ref(), query, mode)?,
        };
        if request.filter.admits_memories() {
            let memories = MemorySearch::new(view, request, named.as_ref().map(Selected::name));
            let hits = match search.mode {
                Mode::Literal => memories.literal(history)?,
                mode => memories.ranked(mode, &near)?,
            };
            hits.add_to(&mut search, request.limit);
        }
        if is_cut && matches!(search.mode, Mode::Keyword | Mode::Hybrid) {
            search.add_note(CUT_QUERY);
        }
        search.last_sweep = view.last_sweep()?;
        Ok(search)
    })
}

fn mode_for(view: &View, request: &SearchRequest<'_>, query: &Query) -> Result<Mode> {
    if query.terms().is_empty() {
        return Ok(Mode::Literal);
    }
    Ok(match request.mode {
        Some(mode) => mode,
        None if has_embeddings(view)? && !is_exact(request.query) => Mode::Hybrid,
        None => Mode::Keyword,
    })
}

fn search_literally(
    history: &History,
    request: &SearchRequest<'_>,
    named: Option<&Selected>,
) -> Result<Search> {
    let view = history.view();
    if !request.filter.admits_sessions() {
        return Ok(Search::empty(Mode::Literal));
    }
    // Which files a session changed, and every branch that it was on, is known only from the archive.
    let needs_archive = request.filter.file.is_some() || request.filter.branch.is_some();
    let deadline =
        if needs_archive { Some(Instant::now() + view.invocation.config.refresh) } else { None };
    let sessions = SearchedSessions::refresh(history, request, named, deadline)?;
    literal::search(view, request, sessions)
}

/// Returns the sessions' hits, and the memories that are near in meaning.
fn search_ranked(
    history: &History,
    request: &SearchRequest<'_>,
    named: Option<&Selected>,
    query: Query,
    mode: Mode,
) -> Result<(Search, Vec<NearMemory>)> {
    let view = history.view();
    let start = Instant::now();
    let time = view.invocation.config.refresh;
    // First, since the model works on the query while all else is done.
    let embedding = match mode {
        Mode::Hybrid | Mode::Semantic => Some(meaning::embed_query(view, request, mode)?),
        Mode::Keyword | Mode::Literal => None,
    };
    let sessions = if request.filter.admits_sessions() {
        let deadline = start + time.mul_f32(ARCHIVING_SHARE);
        SearchedSessions::refresh(history, request, named, Some(deadline))?
    } else {
        SearchedSessions::default()
    };
    let archived = ArchivedSessions::new(view, &sessions, &request.filter)?;
    let stores = view.stores()?;
    let index = history.index_to_search(&stores, archived.ids(), start + time)?;

    let ranked = RankedSearch { view, request, mode, sessions: &archived, index: &index };
    let (mut search, near) = ranked.run(query, embedding)?;
    history.repair_index(&index)?;
    search.complete &= sessions.unread.transcripts == 0 && !view.lacks_archive()?;
    search.unread = sessions.unread;
    Ok((search, near))
}
