//! Speed and memory beside a plain read of the same files (`rg -c`) and the nearest peer (`sctxx`).

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::measure::{self, Cost, print_heading, print_row, print_target};
use crate::product::{Segue, in_home};

/// A generated history, as its manifest describes it.
#[derive(Deserialize)]
struct Corpus {
    #[serde(skip)]
    folder: PathBuf,
    sessions: Vec<Session>,
}

#[derive(Deserialize)]
struct Session {
    path: PathBuf,
}

pub(crate) fn run(segue: &Segue, data: &Path, corpora: &Path, runs: usize) -> Result<()> {
    for agent in ["claude-code", "codex"] {
        let corpus =
            Corpus::open(data, &corpora.join(agent), &["one", "--mb", "300", "--agent", agent])?;
        handoff(segue, &corpus, agent, runs)?;
    }
    list(
        segue,
        &Corpus::open(data, &corpora.join("many"), &["many", "--mb", "1000", "--projects", "20"])?,
        runs,
    )
}

fn handoff(segue: &Segue, corpus: &Corpus, agent: &str, runs: usize) -> Result<()> {
    let (home, file) = (corpus.home(), corpus.folder.join(&corpus.sessions[0].path));
    print_heading(&format!("One 300 MB session of {agent}"));
    row("rg -c", in_home("rg", &home).args(["-c", "zq[a-z]{12}"]).arg(&file), runs)?;
    let peer = row(
        "sctxx extract --llm none",
        in_home("sctxx", &home).args(["extract", "--llm", "none"]).arg(&file),
        runs.min(3),
    )?;
    let own = row("segue handoff", in_home(&segue.program, &home).arg("handoff").arg(&file), runs)?;
    print_target(
        &format!("at most 1/12 of sctxx's CPU time (1/{:.1})", peer.cpu / own.cpu),
        own.cpu * 12.0 <= peer.cpu,
    );
    print_target("under 50 MiB", own.peak_mib < 50.0);
    Ok(())
}

fn list(segue: &Segue, corpus: &Corpus, runs: usize) -> Result<()> {
    let home = corpus.home();
    print_heading(&format!("A 1 GB history of {} sessions", corpus.sessions.len()));
    row(
        "rg -c",
        in_home("rg", &home).args(["-c", "--hidden", "--no-ignore", "zq[a-z]{12}"]).arg(&home),
        runs,
    )?;
    let segue_in = |project: &str, arguments: &[&str]| {
        let mut command = in_home(&segue.program, &home);
        command.current_dir(corpus.folder.join("projects").join(project)).args(arguments);
        command
    };
    let mut slowest: f64 = 0.0;
    for (name, project, arguments) in [
        ("segue list, in the busiest project", "project00", &["list"][..]),
        ("segue list, in the quietest project", "project19", &["list"]),
        ("segue list --all", "project00", &["list", "--all"]),
    ] {
        slowest = slowest.max(row(name, &mut segue_in(project, arguments), runs)?.cpu);
    }
    print_target("each under 100 ms", slowest < 0.1);
    row(
        "segue list --json (whole), in the busiest project",
        &mut segue_in("project00", &["list", "--json"]),
        runs,
    )?;
    row(
        "segue list --all --json (whole)",
        &mut segue_in("project00", &["list", "--all", "--json"]),
        runs,
    )?;
    row("segue handoff, in the busiest project", &mut segue_in("project00", &["handoff"]), runs)?;
    Ok(())
}

fn row(name: &str, command: &mut Command, runs: usize) -> Result<Cost> {
    measure::median(command, runs).inspect(|cost| print_row(name, *cost))
}

impl Corpus {
    fn open(data: &Path, folder: &Path, arguments: &[&str]) -> Result<Self> {
        let manifest = folder.join("manifest.json");
        if !manifest.exists() {
            let mut generator = Command::new("python3");
            generator
                .arg(data.join("tools/make-corpus.py"))
                .args(arguments)
                .arg("--out")
                .arg(folder);
            ensure!(generator.status()?.success(), "could not generate {}", folder.display());
        }
        Ok(Self { folder: folder.to_owned(), ..serde_json::from_slice(&fs::read(manifest)?)? })
    }

    fn home(&self) -> PathBuf {
        self.folder.join("home")
    }
}
