//! The same work at one size and at ten times that, in one run.

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use tempfile::TempDir;

use super::corpus::Corpus;
use super::peers::Peers;
use super::questions::QUESTIONS;
use super::store::Store;
use crate::measure::{Cost, Trial, once, print_target, take_turns};
use crate::product::{Segue, wait_for_background, with_input};

/// Whether its time should barely grow, and what it costs.
type Row = (&'static str, bool, Cost);

pub(super) fn run(
    segue: &Segue,
    [small, large]: [[Corpus; 2]; 2],
    peers: &Peers,
    runs: usize,
) -> Result<()> {
    let measure = |[one, many]: &[Corpus; 2]| {
        anyhow::Ok([session(segue, one, peers, runs)?, history(segue, many, peers, runs)?].concat())
    };
    let small = measure(&small)?;
    let large = measure(&large)?;
    println!(
        "\n{:<44} {:>20} {:>20} {:>14}",
        "At ten times the size", "CPU ms", "peak MiB", "growth"
    );
    let mut is_met = [true; 3];
    for ((name, is_flat, before), (.., after)) in small.into_iter().zip(large) {
        let time = after.cpu / before.cpu;
        let memory = after.peak_mib / before.peak_mib;
        println!(
            "  {name:<42} {:>9.1} {:>10.1} {:>9.1} {:>10.1} {time:>7.1} {memory:>6.1}",
            before.cpu * 1e3,
            after.cpu * 1e3,
            before.peak_mib,
            after.peak_mib
        );
        let holds = [time <= 10.0, memory <= 4.0, !is_flat || time <= 2.0];
        is_met =
            std::array::from_fn(|index| is_met[index] && (holds[index] || name.starts_with("rg")));
    }
    let targets =
        ["time at most tenfold", "memory at most fourfold", "search and hooks at most twofold"];
    targets.into_iter().zip(is_met).for_each(|(target, is_met)| print_target(target, is_met));
    Ok(())
}

fn session(segue: &Segue, corpus: &Corpus, peers: &Peers, runs: usize) -> Result<Vec<Row>> {
    let store = Store::new(segue, &corpus.home(), &corpus.busiest_project())?;
    let session = &corpus.sessions[0];
    let name = session.name();
    let file = corpus.folder.join(&session.path);
    let line = session.needles[0].line.to_string();
    let mut rows = plain_read(peers, "rg -c, one session", &file)?;
    rows.extend([
        ("handoff, unread", false, once(store.command(&["handoff"]).arg(&file))?),
        ("scan of that session", false, once(&mut store.scan())?),
        ("handoff, stored", false, median(store.command(&["handoff", &name]), runs)?),
        ("show, one line", false, median(store.command(&["show", &name, &line]), runs)?),
    ]);
    Ok(rows)
}

fn history(segue: &Segue, corpus: &Corpus, peers: &Peers, runs: usize) -> Result<Vec<Row>> {
    let store = Store::new(segue, &corpus.home(), &corpus.busiest_project())?;
    let remote = TempDir::new()?;
    store.configure("everywhere = true")?;
    let hook = |event: &str| {
        let mut costs = Vec::new();
        for run in 0..3 * runs {
            let input = json!({
                "hook_event_name": event, "session_id": format!("{event}-{run}"), "cwd": corpus.busiest_project(),
                "source": "startup", "prompt": QUESTIONS[run % QUESTIONS.len()],
            });
            costs.push(once(&mut with_input(
                store.command(&["hook", "claude"]),
                &input.to_string(),
            )?)?);
            wait_for_background(&store.folder())?;
        }
        anyhow::Ok(crate::measure::median_and_worst(&costs).0)
    };
    let mut rows = plain_read(peers, "rg -c, the history", &corpus.home())?;
    rows.extend([
        ("first scan", false, once(&mut store.scan())?),
        ("refresh, nothing changed", false, median(store.scan(), runs)?),
        ("list", false, median(store.command(&["list"]), runs)?),
        ("a question, one project", true, median(store.command(&["search", QUESTIONS[0]]), runs)?),
        (
            "a question, all projects",
            true,
            median(store.command(&["search", "--all", QUESTIONS[0]]), runs)?,
        ),
        ("the start hook", true, hook("SessionStart")?),
        ("the prompt hook", true, hook("UserPromptSubmit")?),
        (
            "sync, sending it all",
            false,
            once(store.command(&["sync", "--yes"]).arg(remote.path()))?,
        ),
    ]);
    Ok(rows)
}

/// It also warms the file cache.
fn plain_read(peers: &Peers, name: &'static str, path: &Path) -> Result<Vec<Row>> {
    let mut trials = Vec::from_iter(peers.plain_read(path));
    take_turns(&mut trials, 1)?;
    Ok(take_turns(&mut trials, 1)?.into_iter().map(|cost| (name, false, cost)).collect())
}

fn median(command: std::process::Command, runs: usize) -> Result<Cost> {
    Ok(take_turns(&mut [Trial::new("", command)], runs)?[0])
}
