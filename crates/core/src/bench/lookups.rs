//! The tools that a successor has, and what they put within its reach if no model plays that part.

use segue_history::{Error, History, Result};
use segue_session::{LineRange, tokens};

use super::arms::Arm;
use super::exam::{Exam, Outcome};
use super::questions::{Question, spaced};
use crate::paginator::Paginator;
use crate::search::{Filter, Only, SearchRequest, search};
use crate::show::{ShowRequest, show};

const HITS: usize = 5;

/// The most that one `show` gives.
pub(super) const PAGE_TOKENS: usize = 1000;

/// With tools, it searches once by the question's words, and then reads the best hit.
pub(super) fn look_within_reach(history: &History, exam: &Exam, arm: &Arm) -> Result<Vec<Outcome>> {
    let given = spaced(&arm.text);
    let shared = exam.shared_tokens(arm);
    let each = |question: &Question| {
        let mut found = String::new();
        if arm.has_tools && !question.is_answered_in(&given) {
            let best;
            (found, best) = search_for_successor(history, exam, &question.cue)?;
            if let Some(lines) = best
                && !question.is_answered_in(&spaced(&found))
            {
                found += &show_for_successor(history, exam, lines)?;
            }
        }
        let is_correct =
            question.is_answered_in(&given) || question.is_answered_in(&spaced(&found));
        Ok(Outcome { is_correct, tokens: shared + tokens::count(&found) as f64 })
    };
    exam.questions.iter().map(each).collect()
}

/// With the lines of the best hit.
pub(super) fn search_for_successor(
    history: &History,
    exam: &Exam,
    query: &str,
) -> Result<(String, Option<LineRange>)> {
    let filter =
        Filter { session: Some(&exam.query), only: Some(Only::Sessions), ..Filter::default() };
    let mut hits =
        search(history, &SearchRequest { query, all: false, mode: None, limit: HITS, filter })?
            .hits;
    // A subagent's lines are its own.
    hits.retain(|hit| hit.session.as_ref() == Some(&exam.name));
    let rows = hits
        .iter()
        .filter_map(|hit| Some(format!("{} {}: {}\n", hit.line?, hit.kind, hit.snippet)));
    Ok((
        rows.collect(),
        hits.first().and_then(|hit| hit.range).map(|[first, last]| LineRange { first, last }),
    ))
}

pub(super) fn show_for_successor(
    history: &History,
    exam: &Exam,
    lines: LineRange,
) -> Result<String> {
    let view = history.view();
    let request =
        ShowRequest { session: &exam.query, lines: Some(lines), context: 0, with_results: true };
    let excerpt = match view.invocation.quietly(|| show(history, &request)) {
        Err(error @ Error::PastTheEnd { .. }) => return Ok(format!("{error}\n")),
        excerpt => excerpt?,
    };
    let mut pager = Paginator::new(PAGE_TOKENS, 0);
    excerpt.read(|event| pager.push(&event))?;
    Ok(pager.finish().0)
}
