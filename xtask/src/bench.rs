//! Speed and memory beside a plain read of the same files (`rg -c`) and the nearest peer (`sctxx`).

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::measure::{compare, print_target};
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

/// Matches the words that the generator plants, so that the plain read has something to count.
const NEEDLE: &str = "zq[a-z]{12}";

fn handoff(segue: &Segue, corpus: &Corpus, agent: &str, runs: usize) -> Result<()> {
    let file = corpus.folder.join(&corpus.sessions[0].path);
    let on_file = |program: &Path, arguments: &[&str]| {
        let mut command = in_home(program, &corpus.home());
        command.args(arguments).arg(&file);
        command
    };
    let commands = [
        ("rg -c", on_file("rg".as_ref(), &["-c", NEEDLE])),
        ("sctxx extract --llm none", on_file("sctxx".as_ref(), &["extract", "--llm", "none"])),
        ("segue handoff", on_file(&segue.program, &["handoff"])),
    ];
    let [_, peer, own] = compare(&format!("One 300 MB session of {agent}"), commands, runs)?;
    print_target(
        &format!("at most 1/12 of sctxx's CPU time (1/{:.1})", peer.cpu / own.cpu),
        own.cpu * 12.0 <= peer.cpu,
    );
    print_target("under 50 MiB", own.peak_mib < 50.0);
    Ok(())
}

fn list(segue: &Segue, corpus: &Corpus, runs: usize) -> Result<()> {
    let in_folder = |program: &Path, folder: &str, arguments: &[&str]| {
        let mut command = in_home(program, &corpus.home());
        command.current_dir(corpus.folder.join(folder)).args(arguments);
        command
    };
    let in_busiest = |arguments| in_folder(&segue.program, "projects/project00", arguments);
    let commands = [
        (
            "rg -c",
            in_folder("rg".as_ref(), "home", &["-c", "--hidden", "--no-ignore", NEEDLE, "."]),
        ),
        ("segue list, in the busiest project", in_busiest(&["list"])),
        (
            "segue list, in the quietest project",
            in_folder(&segue.program, "projects/project19", &["list"]),
        ),
        ("segue list --all", in_busiest(&["list", "--all"])),
        ("segue list --json (whole), in the busiest project", in_busiest(&["list", "--json"])),
        ("segue list --all --json (whole)", in_busiest(&["list", "--all", "--json"])),
        ("segue handoff, in the busiest project", in_busiest(&["handoff"])),
    ];
    let costs =
        compare(&format!("A 1 GB history of {} sessions", corpus.sessions.len()), commands, runs)?;
    print_target("each table under 100 ms", costs[1..4].iter().all(|cost| cost.cpu < 0.1));
    Ok(())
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
