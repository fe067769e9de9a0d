//! Scores handoffs and briefs against labelled transcripts, with the scorer that comes with the labels.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::product::{Segue, stdout};

/// The scorer's name for each share, and the least that it may be.
const FLOORS: [(&str, f64); 8] = [
    ("facts, brief, mid-turn", 0.93),
    ("facts, 1000, all", 0.78),
    ("facts, default, all", 0.97),
    ("rules, precision", 0.9),
    ("rules, recall", 0.54),
    ("coverage, passing checks as passed", 0.88),
    ("coverage, failing checks as failed", 0.82),
    ("coverage, done effects as done", 0.96),
];

#[derive(Deserialize)]
struct Report {
    /// Hits, and their total.
    shares: BTreeMap<String, (u32, u32)>,
    #[serde(rename = "false")]
    false_statements: Vec<Statement>,
}

#[derive(Deserialize)]
struct Statement {
    file: String,
    detail: String,
}

pub(crate) fn run(segue: &Segue, data: &Path) -> Result<()> {
    let mut scorer = Command::new("python3");
    scorer.arg(data.join("tools/score-handoffs.py")).arg("--json");
    scorer.arg("--segue").arg(&segue.program).arg("--root").arg(data);
    scorer.arg("--cases").arg(data.join("eval/cases.jsonl"));
    let report: Report = serde_json::from_slice(&stdout(&mut scorer)?)?;

    let mut missed = Vec::new();
    for (name, floor) in FLOORS {
        let (hits, total) =
            report.shares.get(name).with_context(|| format!("no share is {name}"))?;
        let share = f64::from(*hits) / f64::from(*total);
        println!("{name:<40} {hits:>4} of {total:<4} {share:.2} (at least {floor})");
        if share < floor {
            missed.push(name);
        }
    }
    println!("{:<40} {:>4} (none allowed)", "false statements", report.false_statements.len());
    for Statement { file, detail } in &report.false_statements {
        println!("  {file}: {detail}");
    }
    if !report.false_statements.is_empty() {
        missed.push("false statements");
    }
    ensure!(missed.is_empty(), "missed: {}", missed.join("; "));
    Ok(())
}
