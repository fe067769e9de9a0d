//! The half of a ranked search that goes by words.

use segue_history::indexing::SearchIndex;
use segue_history::{Result, View};
use segue_search::{DocumentMetadata, Query, Ranked, Ranking, rank};
use segue_session::text::counted;
use segue_store::SessionId;

use super::archived::ArchivedSessions;
use super::request::SearchRequest;

const LOOSENED: &str =
    "nothing holds the quoted words as they stand, so they were sought one by one";

#[derive(Default)]
pub(super) struct KeywordHits {
    pub(super) ranking: Ranking<Ranked>,
    /// How many sessions have text that is not indexed, and that there was no time to go through.
    pub(super) unsearched: usize,
}

/// Ranks the events that hold the query's words. If none holds what it quotes, the query is loosened.
pub(super) fn search(
    view: &View,
    index: &SearchIndex<'_>,
    sessions: &ArchivedSessions<'_>,
    request: &SearchRequest<'_>,
    query: &mut Query,
    limit: usize,
) -> Result<KeywordHits> {
    let filter = &request.filter;
    if !filter.admits_sessions() {
        return Ok(KeywordHits::default());
    }
    let text = |document: &DocumentMetadata| -> Result<String> {
        Ok(view.store_of(SessionId(document.session))?.event(document)?.text.into_owned())
    };
    let attempt = |query: &Query| -> Result<KeywordHits> {
        // The shortlist goes by terms alone, and might keep only events that something else then rules out.
        let may_shortlist = query.is_told_by_terms() && !filter.narrows_events();
        let found = index.matches(query, if may_shortlist { Some(limit) } else { None })?;
        let mut matches = found.matches;
        matches.retain(|one| sessions.admits(&one.document));
        sessions.drop_copies(&mut matches, |one| &one.document);
        let ranking = rank(query, matches, &found.left_out, sessions, limit, text)?;
        Ok(KeywordHits { ranking, unsearched: found.unsearched })
    };

    let mut found = attempt(query)?;
    if found.ranking.hits.is_empty() && !found.ranking.more && query.loosen() {
        view.invocation.warn(LOOSENED);
        found = attempt(query)?;
    }
    if found.unsearched > 0 {
        let is_own_project =
            !request.all && filter.session.is_none() && view.scope()?.neighbours.is_empty();
        let scan = if is_own_project { "segue scan" } else { "segue scan --all" };
        view.invocation.warn(format!(
            "{} not yet indexed, and not searched; `{scan}` finishes the index",
            counted(found.unsearched, "session")
        ));
    }
    Ok(found)
}
