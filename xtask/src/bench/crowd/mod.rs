//! One project of a fixed size, alone and beside much other history. Its commands and hooks should cost
//! nearly the same in both.

mod others;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::corpus::Corpus;
use super::history::{Change, History};
use super::questions::QUESTIONS;
use super::store::Store;
use crate::measure::{Cost, median_and_worst, once, print_target};
use crate::product::{Segue, stdout, wait_for_background, with_input};

/// The most that the other projects may multiply a cost by.
const MAX_RATIO: f64 = 1.5;

/// The size of the project's own transcripts.
const OWN_MEGABYTES: &str = "20";

/// Rounds that are not counted. They fill the file cache, and let segue see the history for the first time.
const WARM_UP_RUNS: usize = 3;

#[derive(clap::Args)]
pub(crate) struct Sizes {
    /// For `crowd`: how many sessions the other projects have; 0 leaves them out
    #[arg(long, default_value_t = 10_000)]
    crowd_sessions: u32,
    /// For `crowd`: the megabytes of the large history, such as 10000; 0 leaves it out
    #[arg(long, default_value_t = 1000)]
    history_mb: u32,
}

/// A home with the project and whatever is beside it, and a store for that home.
struct Setting<'a> {
    name: String,
    history: History<'a>,
    store: Store,
}

#[derive(Clone, Copy)]
enum Operation {
    List,
    Search,
    Brief,
    Show,
    StartHook,
    PromptHook,
    FailureHook,
    /// A hook that archives a new turn, with the name of its event.
    ArchivingHook(&'static str),
}

/// Those that change the project come last.
const OPERATIONS: [(&str, Operation); 10] = [
    ("list", Operation::List),
    ("search", Operation::Search),
    ("brief", Operation::Brief),
    ("show", Operation::Show),
    ("hook: start", Operation::StartHook),
    ("hook: prompt", Operation::PromptHook),
    ("hook: failed command", Operation::FailureHook),
    ("hook: stop", Operation::ArchivingHook("Stop")),
    ("hook: compaction", Operation::ArchivingHook("PreCompact")),
    ("hook: end", Operation::ArchivingHook("SessionEnd")),
];

pub(super) fn run(
    segue: &Segue,
    data: &Path,
    corpora: &Path,
    sizes: &Sizes,
    runs: usize,
) -> Result<()> {
    let arguments = ["many", "--mb", OWN_MEGABYTES, "--projects", "1", "--seed", "2"];
    let own = Corpus::open(data, &corpora.join("crowd-own"), &arguments)?;
    others::make_repository(&own.busiest_project())?;
    let crowd = corpora.join(format!("crowd-{}", sizes.crowd_sessions));
    let config = format!("everywhere = true\nexclude = [{}]", json!(others::project(&crowd, 7)));
    let home = |beside: Option<PathBuf>| {
        let history = History::mirror(&own)?;
        history.stop_typical_at_limit()?;
        if let Some(other) = beside {
            history.add_home(&other)?;
        }
        anyhow::Ok(history)
    };

    // All homes are made before any is scanned, since a new hard link makes a file look changed in the others.
    let (scan_all, scan_project) = (&["scan", "--all"][..], &["scan"][..]);
    let mut homes = vec![("Alone".to_owned(), home(None)?, scan_all)];
    if sizes.crowd_sessions > 0 {
        others::generate(&crowd, sizes.crowd_sessions)?;
        for (state, scan) in [("archived", scan_all), ("never archived", scan_project)] {
            let name = format!("Beside {} sessions, {state}", sizes.crowd_sessions);
            homes.push((name, home(Some(crowd.join("home")))?, scan));
        }
    }
    if sizes.history_mb > 0 {
        let large = Corpus::history_of(data, corpora, sizes.history_mb)?;
        let name = format!("Beside {} MB of history", sizes.history_mb);
        homes.push((name, home(Some(large.home()))?, scan_all));
    }

    let mut settings = Vec::new();
    for (name, history, scan) in homes {
        let store = Store::new(segue, &history.home(), &own.busiest_project())?;
        store.configure(&config)?;
        let scanned: Value = serde_json::from_slice(&stdout(store.command(scan).arg("--json"))?)?;
        println!("{name}: {} sessions archived", scanned["read"]);
        settings.push(Setting { name, history, store });
    }

    let hits: Vec<_> = settings.iter().map(Setting::hits).collect::<Result<_>>()?;
    let mut costs = Vec::new();
    for (_, operation) in OPERATIONS {
        costs.push(measure(&settings, operation, 3 * runs)?);
    }
    for setting in &settings {
        let log = fs::read_to_string(setting.store.folder().join("hooks.log")).unwrap_or_default();
        ensure!(log.is_empty(), "a hook failed, so its time says nothing: {log}");
    }
    for (index, setting) in settings.iter().enumerate().skip(1) {
        let pairs: Vec<[Cost; 2]> = costs.iter().map(|costs| [costs[0], costs[index]]).collect();
        print_table(&setting.name, &pairs);
        print_target("the same hits as alone", hits[index] == hits[0]);
    }
    Ok(())
}

/// The median cost in each setting. They take turns, so that a machine whose speed drifts treats them alike.
fn measure(settings: &[Setting<'_>], operation: Operation, runs: usize) -> Result<Vec<Cost>> {
    let mut costs = vec![Vec::new(); settings.len()];
    for run in 0..WARM_UP_RUNS + runs {
        for (setting, costs) in settings.iter().zip(&mut costs) {
            costs.push(once(&mut setting.prepare(operation, run)?)?);
            wait_for_background(&setting.store.folder())?;
        }
    }
    Ok(costs.iter().map(|costs| median_and_worst(&costs[WARM_UP_RUNS..]).0).collect())
}

/// Takes each operation's cost alone and in the setting.
fn print_table(title: &str, costs: &[[Cost; 2]]) {
    println!("\n{title:<42} {:>25} {:>25}", "CPU ms", "peak MiB");
    println!("{:<42}{}", "", "     alone   beside  ratio".repeat(2));
    for ((name, _), [alone, beside]) in OPERATIONS.iter().zip(costs) {
        let columns =
            |alone: f64, beside: f64| format!("{alone:>9.1} {beside:>8.1} {:>6.2}", beside / alone);
        let time = columns(alone.cpu * 1e3, beside.cpu * 1e3);
        println!("  {name:<40} {time} {}", columns(alone.peak_mib, beside.peak_mib));
    }
    let is_met = costs.iter().all(|[alone, beside]| beside.cpu <= MAX_RATIO * alone.cpu);
    print_target(&format!("each at most {MAX_RATIO} times the CPU time"), is_met);
}

impl Setting<'_> {
    /// The command for one run, after whatever has to happen before it.
    fn prepare(&self, operation: Operation, run: usize) -> Result<Command> {
        let (typical, transcript) = self.history.typical();
        let question = QUESTIONS[run % QUESTIONS.len()];
        let hook = |event: &str, mut input: Value| {
            input["hook_event_name"] = event.into();
            input["cwd"] = json!(typical.cwd);
            // A session is told nothing twice, so each run is of a new one.
            if input["session_id"].is_null() {
                input["session_id"] = format!("{event}-{run}").into();
            }
            with_input(self.store.command(&["hook", "claude"]), &input.to_string())
        };
        match operation {
            Operation::List => Ok(self.store.command(&["list"])),
            Operation::Search => Ok(self.store.command(&["search", question])),
            Operation::Brief => Ok(self.store.command(&["brief"])),
            Operation::Show => Ok(self.store.command(&["show", &typical.name()])),
            Operation::StartHook => hook("SessionStart", json!({"source": "startup"})),
            Operation::PromptHook => hook("UserPromptSubmit", json!({"prompt": question})),
            Operation::FailureHook => {
                let error = "error: no such table: orders";
                hook(
                    "PostToolUseFailure",
                    json!({"tool_input": {"command": "cargo test"}, "error": error}),
                )
            }
            Operation::ArchivingHook(event) => {
                self.history.apply(Change::TurnInTypical)?;
                hook(event, json!({"session_id": typical.id, "transcript_path": transcript}))
            }
        }
    }

    /// The session, line and score of each hit for each question.
    fn hits(&self) -> Result<Vec<Value>> {
        let mut hits = Vec::new();
        for question in QUESTIONS {
            let output = stdout(&mut self.store.command(&["search", "--json", question]))?;
            let found: Value = serde_json::from_slice(&output)?;
            let found = found["hits"].as_array().context("a search has no list of hits")?;
            hits.extend(found.iter().map(|hit| json!([hit["session"], hit["line"], hit["score"]])));
        }
        ensure!(!hits.is_empty(), "no question has a hit, so the time of a search says nothing");
        Ok(hits)
    }
}
