//! Measures handoffs: what a successor can answer about a session, by what it is given.

pub(crate) mod arms;
pub(crate) mod questions;
pub(crate) mod successor;

use std::path::PathBuf;

use schemars::JsonSchema;
use segue_handoff::{MIN_BUDGET, Usage};
use segue_session::{Line, SessionName};
use serde::Serialize;

use self::arms::{Arm, Outcome};
use self::questions::{Class, Part, Question, Setter};
use crate::bench::arms::look_within_reach;
use crate::bench::successor::ask_successor;
use crate::{Error, ListRequest, Progress, Result, Schema};
use segue_history::History;
use segue_history::Source;
use segue_history::select::select;
use segue_refine::{Estimate, Llm};

pub struct BenchRequest<'a> {
    /// As on the command line. With none, the newest.
    pub sessions: &'a [String],
    pub all: bool,
    pub limit: usize,
    pub budget: usize,
    /// Other tools' handoffs: each tool's name, and its folder of them.
    pub others: &'a [(String, PathBuf)],
    pub progress: &'a dyn Progress,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Bench {
    pub sessions: usize,
    pub budget: usize,
    /// Null if no successor answered, and an answer counts as correct if it was within reach.
    pub successor: Option<Usage>,
    pub arms: Vec<ArmScore>,
    pub questions: Vec<Asked>,
}

impl Schema for Bench {
    const NAME: &'static str = "segue.bench/1";
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ArmScore {
    pub arm: String,
    /// For each class, each part of a session, and "all".
    pub scores: Vec<Score>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Score {
    pub class: &'static str,
    pub questions: usize,
    pub correct: usize,
    /// What the successor was given, in o200k tokens. A session's questions share the cost of its handoff.
    pub tokens: usize,
    pub tokens_per_correct: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Asked {
    pub session: SessionName,
    pub line: Line,
    pub class: Class,
    pub part: Part,
    pub question: String,
    pub answer: String,
    /// The arms that got it right.
    pub correct: Vec<String>,
}

/// A session, its questions, and what each arm starts with. An arm that lacks the session is left out.
struct Exam {
    /// The argument that selects it.
    query: String,
    name: SessionName,
    questions: Vec<Question>,
    arms: Vec<Arm>,
}

pub fn bench(
    history: &History,
    request: &BenchRequest<'_>,
    llm: Option<&Llm<'_>>,
) -> Result<Bench> {
    let exams = exams(history, request)?;
    let (mut marks, mut questions): (Vec<(&str, &Question, Outcome)>, _) = (Vec::new(), Vec::new());
    request.progress.begin("Asking", exams.iter().map(Exam::bytes).sum());
    for exam in &exams {
        let mut asked = Vec::from_iter(exam.questions.iter().map(|question| Asked {
            session: exam.name.clone(),
            line: question.line,
            class: question.class,
            part: question.part,
            question: question.text.clone(),
            answer: question.answer.clone(),
            correct: Vec::new(),
        }));
        for arm in &exam.arms {
            let outcomes = match llm {
                Some(llm) => ask_successor(history, exam, arm, llm)?,
                None => look_within_reach(history, exam, arm)?,
            };
            for ((question, asked), outcome) in exam.questions.iter().zip(&mut asked).zip(outcomes)
            {
                asked.correct.extend(outcome.is_correct.then(|| arm.name.clone()));
                marks.push((&arm.name, question, outcome));
            }
        }
        questions.extend(asked);
        request.progress.advance(exam.bytes());
    }
    let names = arms::OWN.into_iter().chain(request.others.iter().map(|(name, _)| &**name));
    let arms =
        names.map(|name| ArmScore { arm: name.into(), scores: scores(name, &marks) }).collect();
    Ok(Bench {
        sessions: exams.len(),
        budget: request.budget,
        successor: llm.map(Llm::usage),
        arms,
        questions,
    })
}

pub fn estimate_bench(
    history: &History,
    request: &BenchRequest<'_>,
    llm: &Llm<'_>,
) -> Result<Estimate> {
    let (exams, mut estimate) = (exams(history, request)?, llm.estimate());
    for exam in &exams {
        exam.arms.iter().try_for_each(|arm| successor::estimate(exam, arm, llm, &mut estimate))?;
    }
    Ok(Estimate { sessions: exams.len(), ..estimate })
}

fn exams(history: &History, request: &BenchRequest<'_>) -> Result<Vec<Exam>> {
    let view = history.view();
    if request.budget < MIN_BUDGET {
        return Err(Error::BudgetTooSmall(request.budget));
    }
    arms::check_others(request.others, history.view())?;
    let mut queries = request.sessions.to_vec();
    if queries.is_empty() {
        let list = crate::list::list(
            history,
            &ListRequest { all: request.all, limit: Some(request.limit), ..ListRequest::default() },
        )?;
        queries.extend(list.sessions.into_iter().map(|listed| listed.session.to_string()));
    }
    let exam = |query: &String| {
        history.with_store(|| exam(history, query, &select(history, query)?, request))
    };
    let exams: Vec<Exam> =
        queries.iter().filter_map(|query| exam(query).transpose()).collect::<Result<_>>()?;
    match exams.is_empty() {
        true if queries.is_empty() => Err(Error::NoSessionHere {
            agent: None,
            project: view.invocation.project_root(),
            own_skipped: false,
        }),
        true => Err(Error::Usage(
            "no question can be asked of so little".into(),
            "Name a longer session.".into(),
        )),
        false => Ok(exams),
    }
}

/// `None` if there is nothing to ask.
fn exam(
    history: &History,
    query: &str,
    source: &Source,
    request: &BenchRequest<'_>,
) -> Result<Option<Exam>> {
    let (mut setter, mut tail) = (Setter::default(), arms::Tail::new(request.budget));
    source.read_live(|event| {
        setter.see(&event);
        tail.see(&event);
    })?;
    let questions = setter.questions();
    if questions.is_empty() {
        return Ok(None);
    }
    let arms = crate::bench::arms::arms(history, source, tail, request)?;
    Ok(Some(Exam { query: query.into(), name: source.name.clone(), questions, arms }))
}

impl Exam {
    fn bytes(&self) -> u64 {
        self.arms.iter().map(|arm| arm.text.len() as u64).sum()
    }
}

fn scores(arm: &str, marks: &[(&str, &Question, Outcome)]) -> Vec<Score> {
    let classes =
        Class::ALL.map(Class::name).into_iter().chain(Part::ALL.map(Part::name)).chain(["all"]);
    let score = |class: &'static str| {
        let own = marks.iter().filter(|(of, question, _)| {
            *of == arm && [question.class.name(), question.part.name(), "all"].contains(&class)
        });
        let correct = own.clone().filter(|(.., outcome)| outcome.is_correct).count();
        let tokens = own.clone().map(|(.., outcome)| outcome.tokens).sum::<f64>().round() as usize;
        Score {
            class,
            questions: own.count(),
            correct,
            tokens,
            tokens_per_correct: tokens.checked_div(correct),
        }
    };
    classes.map(score).collect()
}
