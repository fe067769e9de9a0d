//! Sets the questions on each session, and prepares what each arm starts with.

use segue_handoff::MIN_BUDGET;
use segue_history::select::select;
use segue_history::{Error, History, Result};
use segue_session::{SessionName, tokens};

use super::arms::{Arm, Tail, arms, check_others};
use super::questions::{Question, Setter};
use super::request::BenchRequest;
use crate::error::UseCaseError;
use crate::list::{ListRequest, list};

/// A session, its questions, and what each arm starts with. An arm that lacks the session is left out.
pub(super) struct Exam {
    /// The argument that selects it.
    pub(super) query: String,
    pub(super) name: SessionName,
    pub(super) questions: Vec<Question>,
    pub(super) arms: Vec<Arm>,
}

/// How one arm did on one question.
pub(super) struct Outcome {
    pub(super) is_correct: bool,
    pub(super) tokens: f64,
}

impl Exam {
    /// The size of what its arms start with.
    pub(super) fn bytes(&self) -> u64 {
        self.arms.iter().map(|arm| arm.text.len() as u64).sum()
    }

    /// Each question's share of the tokens that an arm starts with.
    pub(super) fn shared_tokens(&self, arm: &Arm) -> f64 {
        tokens::count(&arm.text) as f64 / self.questions.len() as f64
    }
}

/// An exam for each of the request's sessions that is long enough for one.
pub(super) fn exams(history: &History, request: &BenchRequest<'_>) -> Result<Vec<Exam>> {
    let view = history.view();
    if request.budget < MIN_BUDGET {
        return Err(UseCaseError::BudgetTooSmall(request.budget).into());
    }
    check_others(request.others, view)?;
    let mut queries = request.sessions.to_vec();
    if queries.is_empty() {
        let newest =
            ListRequest { all: request.all, limit: Some(request.limit), ..ListRequest::default() };
        queries.extend(
            list(history, &newest)?.sessions.into_iter().map(|listed| listed.session.to_string()),
        );
    }
    if queries.is_empty() {
        let project = view.invocation.project_root();
        return Err(Error::NoSessionHere { agent: None, project, own_skipped: false });
    }
    let mut exams = Vec::new();
    for query in &queries {
        exams.extend(history.with_store(|| exam(history, query, request))?);
    }
    if exams.is_empty() {
        return Err(Error::usage(
            "no question can be asked of so little",
            "Name a longer session.",
        ));
    }
    Ok(exams)
}

/// `None` if there is nothing to ask.
fn exam(history: &History, query: &str, request: &BenchRequest<'_>) -> Result<Option<Exam>> {
    let source = select(history, query)?;
    let mut setter = Setter::default();
    let mut tail = Tail::new(request.budget);
    source.read_live(|event| {
        setter.see(&event);
        tail.see(&event);
    })?;
    let questions = setter.questions();
    if questions.is_empty() {
        return Ok(None);
    }
    let arms = arms(history, &source, tail, request)?;
    Ok(Some(Exam { query: query.into(), name: source.name, questions, arms }))
}
