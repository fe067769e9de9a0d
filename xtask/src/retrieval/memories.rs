//! Model-labelled queries for memories, over related projects with near-duplicates, and unrelated ones as decoys.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::baseline::Baseline;
use super::{Rank, mean};
use crate::product::{Segue, in_home, stdout, with_input};

const DATA: &str = include_str!("../../data/memories.json");

const TOP_FIVE: f64 = 0.97;
const RECIPROCAL_RANK: f64 = 0.90;

#[derive(Deserialize)]
struct Data {
    projects: Vec<Project>,
    relations: Vec<BTreeMap<String, String>>,
    memories: Vec<Memory>,
    queries: Vec<Query>,
}

#[derive(Deserialize)]
struct Project {
    name: String,
    workspace: Option<String>,
}

#[derive(Deserialize)]
struct Memory {
    key: String,
    project: String,
    kind: String,
    text: String,
    reason: Option<String>,
    file: Option<String>,
    symbol: Option<String>,
}

#[derive(Deserialize)]
struct Query {
    from: String,
    query: String,
    answers: Vec<String>,
}

struct Outcome {
    rank: Rank,
    unrelated: usize,
}

/// With `verbose`, it lists the misses of the even queries. The odd ones are held out from tuning.
pub(crate) fn run(segue: &Segue, verbose: bool) -> Result<()> {
    let (data, home): (Data, _) = (serde_json::from_str(DATA)?, TempDir::new()?);
    let run = |project: &str, arguments: &[&str], input: &str| -> Result<Value> {
        let mut command = with_input(in_home(&segue.program, home.path()), input)?;
        Ok(serde_json::from_slice(&stdout(
            command.current_dir(home.path().join(project)).arg("--json").args(arguments),
        )?)?)
    };
    let mut by_id = BTreeMap::new();
    for Project { name, workspace } in &data.projects {
        let own: Vec<&Memory> =
            data.memories.iter().filter(|memory| memory.project == *name).collect();
        write_code(&home.path().join(name), &own)?;
        stdout(in_home("git", home.path()).args(["init", "-q"]).arg(home.path().join(name)))?;
        let drafts: Value = own.iter().map(|memory| json!({"text": memory.text, "kind": memory.kind, "reason": memory.reason, "files": Vec::from_iter(memory.anchor())})).collect();
        let first = run(name, &["remember", "--batch", "-"], &drafts.to_string())?;
        let recorded =
            [&first].into_iter().chain(first["findings"].as_array().context("no findings")?);
        by_id.extend(recorded.map(|memory| memory["id"].to_string()).zip(own));
        if let Some(workspace) = workspace {
            run(name, &["workspace", "create", workspace], "")?;
        }
    }
    for relation in &data.relations {
        run(
            &relation["from"],
            &["workspace", "relate", &relation["from"], &relation["type"], &relation["to"]],
            "",
        )?;
    }

    let is_related = |memory: &Memory| {
        data.projects
            .iter()
            .any(|project| project.name == memory.project && project.workspace.is_some())
    };
    let index = |is_wanted: &dyn Fn(&Memory) -> bool| {
        let text = |memory: &Memory| {
            [Some(memory.text.clone()), memory.reason.clone(), memory.anchor()]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" ")
        };
        Baseline::new(
            data.memories
                .iter()
                .filter(|memory| is_wanted(memory))
                .map(|memory| (memory, text(memory))),
        )
    };
    let everything = index(&|_| true)?;
    let related = index(&is_related)?;
    let mut outcomes: [Vec<Outcome>; 3] = Default::default();
    for (number, query) in data.queries.iter().enumerate() {
        let found = run(&query.from, &["search", "--", &query.query], "")?;
        let hits = found["hits"].as_array().context("no hits")?.iter();
        let own: Vec<&Memory> = hits
            .map(|hit| by_id.get(&hit["memory"].to_string()).copied().context("an unknown hit"))
            .collect::<Result<_>>()?;
        let plain = |baseline: &Baseline<&'_ Memory>| {
            Ok::<_, anyhow::Error>(
                baseline
                    .search(&query.query)?
                    .into_iter()
                    .take(10)
                    .map(|memory| (memory.key.clone(), is_related(memory)))
                    .collect::<Vec<_>>(),
            )
        };
        let lists = [
            own.iter().map(|memory| (memory.key.clone(), is_related(memory))).collect(),
            plain(&everything)?,
            plain(&related)?,
        ];
        for (outcomes, list) in outcomes.iter_mut().zip(lists) {
            let unrelated = list.iter().filter(|(_, is_related)| !is_related).count();
            outcomes.push(Outcome {
                rank: Rank::of(&list, |(key, _)| query.answers.contains(key)),
                unrelated,
            });
        }
        let rank = outcomes[0][number].rank;
        if verbose && number % 2 == 0 && !rank.is_within(1) {
            println!("{rank:>2} in {}: {}", query.from, query.query);
            let answers = data.memories.iter().filter(|memory| query.answers.contains(&memory.key));
            for (label, memory) in answers
                .map(|memory| ("wanted", memory))
                .chain(own.first().map(|memory| ("got", *memory)))
            {
                println!(
                    "   {label} {} {}: {}",
                    memory.key,
                    memory.anchor().unwrap_or_default(),
                    memory.text
                );
            }
        }
    }

    println!(
        "\n{} queries over {} memories{:>23} {:>6} {:>10}",
        data.queries.len(),
        data.memories.len(),
        "top 5",
        "MRR",
        "unrelated"
    );
    let row = |name: &str, outcomes: Vec<&Outcome>| {
        let top = mean(&outcomes, |outcome| outcome.rank.is_within(5));
        let reciprocal = mean(&outcomes, |outcome| outcome.rank.reciprocal());
        let unrelated: usize = outcomes.iter().map(|outcome| outcome.unrelated).sum();
        println!("  {name:<44} {top:>6.3} {reciprocal:>6.3} {unrelated:>10}");
        top >= TOP_FIVE && reciprocal >= RECIPROCAL_RANK && unrelated == 0
    };
    let is_met = row("segue", outcomes[0].iter().collect());
    row("segue, the held-out half", outcomes[0].iter().skip(1).step_by(2).collect());
    row("plain BM25", outcomes[1].iter().collect());
    row("plain BM25, given only the related projects", outcomes[2].iter().collect());
    ensure!(
        is_met,
        "the targets are top 5 {TOP_FIVE}, MRR {RECIPROCAL_RANK} and nothing unrelated"
    );
    Ok(())
}

impl Memory {
    fn anchor(&self) -> Option<String> {
        let file = self.file.as_ref()?;
        Some(self.symbol.as_ref().map_or(file.clone(), |symbol| format!("{file}#{symbol}")))
    }
}

/// The files that the memories name, with an empty function for each symbol.
fn write_code(root: &Path, memories: &[&Memory]) -> Result<()> {
    let mut files: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (file, memory) in
        memories.iter().filter_map(|memory| Some((memory.file.as_deref()?, memory)))
    {
        files.entry(file).or_default().extend(memory.symbol.as_deref());
    }
    fs::create_dir_all(root)?;
    for (file, symbols) in files {
        let define = |symbol: &str| match file.rsplit('.').next() {
            Some("py") => format!("def {symbol}():\n    pass\n"),
            Some("go") => format!("func {symbol}() {{}}\n"),
            _ => format!("function {symbol}() {{}}\n"),
        };
        fs::create_dir_all(root.join(file).parent().context("no folder")?)?;
        fs::write(root.join(file), symbols.into_iter().map(define).collect::<String>())?;
    }
    Ok(())
}
