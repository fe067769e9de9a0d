//! What each arm gives a successor, and what is within its reach if no model plays that part.

use std::collections::VecDeque;
use std::path::PathBuf;

use segue_session::text::{clean, tail};
use segue_session::{Event, Kind, LineRange, Notice, tokens};

use super::questions::{Question, spaced};
use super::{BenchRequest, Exam};
use crate::handoff::handoff_of;
use crate::search::search;
use crate::show::show;
use crate::{Error, Filter, HandoffRequest, Only, Paginator, Result, SearchRequest, ShowRequest};
use segue_history::History;
use segue_history::Source;
use segue_history::View;

pub(super) const OWN: [&str; 4] = ["nothing", "tail", "handoff", "handoff+search"];

const HITS: usize = 5;

/// The most that one `show` gives.
pub(super) const PAGE_TOKENS: usize = 1000;

const MAX_OTHERS_BYTES: u64 = 4 << 20;

pub(super) struct Arm {
    pub(super) name: String,
    pub(super) text: String,
    pub(super) has_tools: bool,
}

pub(super) struct Outcome {
    pub(super) is_correct: bool,
    pub(super) tokens: f64,
}

/// The end of a transcript, as `show` would give it.
pub(super) struct Tail {
    budget: usize,
    rows: VecDeque<String>,
    bytes: usize,
}

impl Tail {
    /// No text takes more bytes than this for a token, for long.
    const TOKEN_BYTES: usize = 16;

    pub(super) fn new(budget: usize) -> Self {
        Self { budget, rows: VecDeque::new(), bytes: 0 }
    }

    pub(super) fn see(&mut self, event: &Event<'_>) {
        let most = self.budget.saturating_mul(Self::TOKEN_BYTES);
        if !event.text.is_empty() && event.kind != Kind::Notice(Notice::Context) {
            let row =
                format!("{} {}: {}\n", event.line, event.kind.name(), tail(&event.text, most));
            self.bytes += row.len();
            self.rows.push_back(row);
        }
        while let Some(first) =
            self.rows.front().map(String::len).filter(|first| self.bytes - first > most)
        {
            (self.bytes, _) = (self.bytes - first, self.rows.pop_front());
        }
    }

    fn text(self) -> String {
        let all: String = self.rows.into_iter().collect();
        let sizes = Vec::from_iter((0..all.len() + 16).step_by(16));
        let fitting = sizes.partition_point(|size| tokens::count(tail(&all, *size)) <= self.budget);
        tail(&all, sizes[fitting.saturating_sub(1)]).to_owned()
    }
}

impl Arm {
    /// Each question's share of what it starts with.
    pub(super) fn shared_tokens(&self, exam: &Exam) -> f64 {
        tokens::count(&self.text) as f64 / exam.questions.len() as f64
    }
}

pub(super) fn check_others(others: &[(String, PathBuf)], view: &View) -> Result<()> {
    for (index, (name, folder)) in others.iter().enumerate() {
        let hint = "Use --arm NAME=DIR, with a file ID.md in DIR for each session.".to_owned();
        if OWN.contains(&&**name) || others[..index].iter().any(|(other, _)| other == name) {
            return Err(Error::Usage(format!("two arms are named {name}"), hint));
        }
        if !view.invocation.path(folder).is_dir() {
            return Err(Error::Usage(format!("{} is no folder", folder.display()), hint));
        }
    }
    Ok(())
}

pub(super) fn arms(
    history: &History,
    source: &Source,
    tail: Tail,
    request: &BenchRequest<'_>,
) -> Result<Vec<Arm>> {
    let view = history.view();
    let handoff = handoff_of(
        history,
        source,
        &HandoffRequest {
            session: Some(source.name.as_str()),
            budget: request.budget,
            focus: None,
        },
        None,
    )?;
    let handoff = handoff.handoff.markdown;
    let texts = [String::new(), tail.text(), handoff.clone(), handoff];
    let mut arms = Vec::from_iter(OWN.into_iter().zip(texts).map(|(name, text)| Arm {
        name: name.into(),
        text,
        has_tools: name == OWN[3],
    }));
    for (name, folder) in request.others {
        let stem = source.path().file_stem().unwrap_or_default().to_string_lossy();
        let names = [source.name.id(), source.name.as_str(), &stem]
            .into_iter()
            .flat_map(|name| [format!("{name}.md"), format!("{name}/handoff.md")]);
        match names.map(|file| view.invocation.path(folder).join(file)).find(|file| file.is_file())
        {
            Some(file) => {
                let text = segue_memory::text_of(&file, MAX_OTHERS_BYTES)
                    .map_err(Error::io("read", &file))?;
                arms.push(Arm { name: name.clone(), text: clean(&text), has_tools: false });
            }
            None => view.invocation.warn(format!(
                "{name} has no {}.md, and is not asked about that session",
                source.name.id()
            )),
        }
    }
    Ok(arms)
}

/// With tools, it searches once by the question's words, and then reads the best hit.
pub(super) fn look_within_reach(history: &History, exam: &Exam, arm: &Arm) -> Result<Vec<Outcome>> {
    let (given, shared) = (spaced(&arm.text), arm.shared_tokens(exam));
    let each = |question: &Question| {
        let mut found = String::new();
        if arm.has_tools && !question.is_answered_in(&given) {
            let best;
            (found, best) = search_for_successor(history, exam, &question.cue)?;
            if let Some(lines) = best.filter(|_| !question.is_answered_in(&spaced(&found))) {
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
