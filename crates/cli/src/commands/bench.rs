use std::io::Write;
use std::path::PathBuf;

use anstyle::Style;
use segue_core::{Bench, BenchRequest, DEFAULT_BUDGET, History};
use segue_session::text::counted;

use super::llm;
use crate::failure::Failure;
use crate::input::parse_budget;
use crate::progress::Bar;
use crate::table::{self, Row};
use crate::terminal::{DIM, Terminal, line};

/// Measure what a successor could answer from a handoff, on your own sessions
///
/// Questions come from the start, middle and end of each transcript. They are put to four arms: nothing,
/// the transcript's tail at the same budget, the handoff, and the handoff with `search` and `show`. With
/// --llm a model answers them; without, an answer counts if it was within reach.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A session's name, a prefix of its id, `last` or a transcript's path [default: this project's newest]
    #[arg(value_name = "SESSION")]
    sessions: Vec<String>,

    /// Take the newest of every project
    #[arg(long, conflicts_with = "sessions")]
    all: bool,

    /// Take at most N sessions
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,

    /// Give the handoff and the tail N o200k tokens
    #[arg(long, value_name = "N", default_value_t = DEFAULT_BUDGET, value_parser = parse_budget)]
    budget: usize,

    /// Add another tool's handoffs, which are DIR/ID.md for each session's id
    #[arg(long, value_name = "NAME=DIR", value_parser = parse_arm)]
    arm: Vec<(String, PathBuf)>,

    #[command(flatten)]
    llm: llm::Flags,
}

fn parse_arm(text: &str) -> Result<(String, PathBuf), String> {
    let (name, folder) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=DIR")?;
    Ok((line(name), folder.into()))
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let Arguments { sessions, all, limit, budget, arm, llm: flags } = &arguments;
    let bar = Bar::new();
    let request = BenchRequest {
        sessions,
        all: *all,
        limit: *limit,
        budget: *budget,
        others: arm,
        progress: &bar,
    };
    let llm = flags.llm(history.view(), &())?;
    if let Some(llm) = &llm
        && !flags.goes_on(&segue_core::estimate_bench(history, &request, llm)?, terminal)?
    {
        return Ok(());
    }
    let bench = segue_core::bench(history, &request, llm.as_ref());
    drop(bar);
    if let Some(llm) = &llm {
        llm::receipt(llm, terminal);
    }
    let bench = bench?;
    if terminal.wants_json {
        return Ok(terminal.json(&bench)?);
    }
    Ok(write(&bench, &mut terminal.styled())?)
}

fn write(bench: &Bench, out: &mut impl Write) -> std::io::Result<()> {
    let measure =
        if bench.successor.is_some() { "Correct answers" } else { "Answers within reach" };
    let questions = counted(bench.questions.len(), "question");
    let sessions = counted(bench.sessions, "session");
    writeln!(
        out,
        "{measure} (and tokens for each), of {questions} on {sessions} at a budget of {}\n",
        bench.budget
    )?;
    let mut headings = table::headings(&["CLASS"]);
    headings.extend(bench.arms.iter().map(|arm| (DIM, arm.arm.to_uppercase())));
    let mut rows: Vec<Row> = vec![headings];
    for (index, first) in bench.arms[0].scores.iter().enumerate() {
        if first.questions == 0 {
            continue;
        }
        let mut row = vec![(Style::new(), first.class.to_owned())];
        for arm in &bench.arms {
            let score = &arm.scores[index];
            let each =
                score.tokens_per_correct.map(|tokens| format!(" ({tokens})")).unwrap_or_default();
            row.push((Style::new(), format!("{}/{}{each}", score.correct, score.questions)));
        }
        rows.push(row);
    }
    table::write(&rows, out)
}
