//! Measures handoffs: what a successor can answer about a session, by what it is given.

mod arms;
mod exam;
mod lookups;
mod questions;
mod request;
mod successor;

use exam::{Exam, Outcome, exams};
use lookups::look_within_reach;
use questions::{Class, Part, Question};
pub use request::BenchRequest;
use schemars::JsonSchema;
use segue_handoff::Usage;
use segue_history::{History, Result};
use segue_refine::{Estimate, Llm};
use segue_session::{Line, Schema, SessionName};
use serde::Serialize;
use successor::ask_successor;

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

/// Scores each arm, with a model as the successor or else by what is within reach.
pub fn bench(
    history: &History,
    request: &BenchRequest<'_>,
    llm: Option<&Llm<'_>>,
) -> Result<Bench> {
    let exams = exams(history, request)?;
    let mut marks: Vec<(&str, &Question, Outcome)> = Vec::new();
    let mut questions = Vec::new();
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
                if outcome.is_correct {
                    asked.correct.push(arm.name.clone());
                }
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

/// The most that it would cost to have a model play the successor.
pub fn estimate_bench(
    history: &History,
    request: &BenchRequest<'_>,
    llm: &Llm<'_>,
) -> Result<Estimate> {
    let exams = exams(history, request)?;
    let mut estimate = llm.estimate();
    for exam in &exams {
        exam.arms.iter().try_for_each(|arm| successor::estimate(exam, arm, llm, &mut estimate))?;
    }
    Ok(Estimate { sessions: exams.len(), ..estimate })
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
