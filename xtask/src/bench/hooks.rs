//! The hooks and the MCP server's start, as the 95th percentile of what an agent waits.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::corpus::Corpus;
use super::history::{Change, History};
use super::mcp::Client;
use super::memories;
use super::questions::QUESTIONS;
use super::store::Store;
use crate::measure::{Cost, Trial, once, print_medians, print_row, print_target, print_title};
use crate::product::{stdout, wait_for_background, with_input};

const RUNS: usize = 60;

/// Each takes seconds, since the background process has to end before the next.
const UNREAD_RUNS: usize = 3;

pub(super) fn run(
    store: &Store,
    corpus: &Corpus,
    history: &History,
    plain_read: Option<Trial>,
) -> Result<()> {
    store.configure("everywhere = true")?;
    let hook = |event: &str, cwd: &Path, mut input: Value| {
        (input["hook_event_name"], input["cwd"]) = (event.into(), json!(cwd));
        wait_for_background(&store.folder())?;
        with_input(store.command(&["hook", "claude"]), &input.to_string())
    };
    let busiest = corpus.busiest_project();
    let quietest = corpus.quietest_project();
    let start = |cwd: &Path, id: String| {
        hook("SessionStart", cwd, json!({"session_id": id, "source": "startup"}))
    };

    memories::clear(&busiest)?;
    print_title("Hooks with nothing stored, the slowest run");
    for (name, cwd) in [("busiest", &busiest), ("quietest", &quietest)] {
        let unread = |run: usize| {
            wait_for_background(&store.folder())?;
            fs::remove_dir_all(store.folder()).ok();
            start(cwd, format!("unread-{run}"))
        };
        ensure!(speaks(&mut unread(0)?)?, "the start hook delivered nothing");
        report(&format!("start, in the {name} project"), UNREAD_RUNS, 300.0, |run| {
            once(&mut unread(run)?)
        })?;
    }

    wait_for_background(&store.folder())?;
    once(&mut store.scan())?;
    print_title("Hooks with the history stored, 95th percentile");
    let (typical, transcript) = history.typical();
    for (name, cwd) in [("busiest", &busiest), ("quietest", &quietest)] {
        ensure!(
            speaks(&mut start(cwd, format!("check-{name}"))?)?,
            "the start hook delivered nothing"
        );
        report(&format!("start, in the {name} project"), RUNS, 30.0, |run| {
            once(&mut start(cwd, format!("{name}-{run}"))?)
        })?;
    }
    report("start, just after a session hit a limit", RUNS, 30.0, |run| {
        wait_for_background(&store.folder())?;
        history.apply(Change::TurnInTypical)?;
        history.stop_typical_at_limit()?;
        once(&mut start(&typical.cwd, format!("after-{run}"))?)
    })?;
    ensure!(
        speaks(&mut start(&typical.cwd, "check-after".into())?)?,
        "the start hook delivered nothing"
    );
    report("prompt, in the busiest project", RUNS, 30.0, |run| {
        let input = json!({"session_id": format!("prompt-{run}"), "prompt": QUESTIONS[run % QUESTIONS.len()]});
        once(&mut hook("UserPromptSubmit", &busiest, input)?)
    })?;
    report("a failed command", RUNS, 30.0, |run| {
        let input = json!({"session_id": format!("failure-{run}"), "tool_input": {"command": "cargo test"}, "error": "error: no such table: orders"});
        once(&mut hook("PostToolUseFailure", &busiest, input)?)
    })?;
    report("stop, with a new turn to archive", RUNS, 15.0, |_| {
        history.apply(Change::TurnInTypical)?;
        once(&mut hook(
            "Stop",
            &typical.cwd,
            json!({"session_id": typical.id, "transcript_path": transcript}),
        )?)
    })?;
    report("MCP, from its start to the tool list", RUNS, 7.0, |_| {
        wait_for_background(&store.folder())?;
        tool_list(&mut store.command(&["mcp"]))
    })?;
    print_title("With 10,000 memories and a journal of 5,000 entries too");
    memories::fill(store, &busiest)?;
    let brief: Value = serde_json::from_slice(&stdout(
        store.command(&["brief", "--json"]).current_dir(&busiest),
    )?)?;
    let bytes = brief["markdown"].as_str().context("no brief")?.len();
    let told = brief["memories"].as_array().map_or(0, Vec::len);
    ensure!(told > 0, "the brief has no memory");
    let target = format!("the brief within 10,000 bytes ({bytes}, with {told} memories)");
    print_target(&target, bytes <= 10_000);
    report("start", RUNS, 30.0, |run| once(&mut start(&busiest, format!("remembering-{run}"))?))?;
    report("prompt", RUNS, 30.0, |run| {
        let input = json!({"session_id": format!("recalling-{run}"), "prompt": QUESTIONS[run % QUESTIONS.len()]});
        once(&mut hook("UserPromptSubmit", &busiest, input)?)
    })?;
    let in_project = |arguments: &[&str]| {
        let mut command = store.command(arguments);
        command.current_dir(&busiest);
        Trial::new(format!("segue {} (median)", arguments[..2].join(" ")), command)
    };
    wait_for_background(&store.folder())?;
    let commands: [&[&str]; 4] = [
        &["search", "--only=memories", QUESTIONS[0]],
        &["remember", "Twice."],
        &["memory", "list"],
        &["memory", "conflicts"],
    ];
    print_medians(&mut commands.map(in_project), 3)?;
    memories::clear(&busiest)?;

    let log = fs::read_to_string(store.folder().join("hooks.log")).unwrap_or_default();
    ensure!(log.is_empty(), "a hook failed, so its time says nothing: {log}");
    let mut floor = vec![Trial::new("segue --version (median)", store.command(&["--version"]))];
    floor.extend(plain_read);
    print_medians(&mut floor, 5)?;
    Ok(())
}

fn speaks(hook: &mut Command) -> Result<bool> {
    Ok(String::from_utf8(stdout(hook)?)?.contains("# Brief: c"))
}

fn report(
    name: &str,
    runs: usize,
    target_ms: f64,
    run: impl FnMut(usize) -> Result<Cost>,
) -> Result<()> {
    let costs: Vec<Cost> = (0..runs).map(run).collect::<Result<_>>()?;
    let percentile = |of: fn(&Cost) -> f64| {
        let mut values: Vec<f64> = costs.iter().map(of).collect();
        values.sort_by(f64::total_cmp);
        values[(runs * 95).div_ceil(100) - 1]
    };
    let cost = Cost {
        cpu: percentile(|cost| cost.cpu),
        wall: percentile(|cost| cost.wall),
        peak_mib: percentile(|cost| cost.peak_mib),
    };
    print_row(name, cost);
    print_target(&format!("under {target_ms} ms"), cost.cpu.max(cost.wall) * 1e3 < target_ms);
    Ok(())
}

/// The wall time is until the list has come, and the CPU time until the server has ended.
fn tool_list(server: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let mut client = Client::start(server)?;
    ensure!(client.ask("tools/list", json!({}))?.contains("handoff"), "it listed no tools");
    client.end(start.elapsed().as_secs_f64())
}
