//! Generated histories, which the benchmark only reads.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde::Deserialize;

pub(super) const BUSIEST_PROJECT: &str = "project00";

const MANIFEST: &str = "manifest.json";

/// A generated history, as its manifest describes it.
#[derive(Deserialize)]
pub(super) struct Corpus {
    #[serde(skip)]
    pub(super) folder: PathBuf,
    pub(super) sessions: Vec<Session>,
}

#[derive(Deserialize)]
pub(super) struct Session {
    pub(super) agent: Agent,
    pub(super) id: String,
    pub(super) cwd: PathBuf,
    /// Relative to the corpus's folder.
    pub(super) path: PathBuf,
    pub(super) bytes: u64,
    pub(super) lines: u64,
    pub(super) needles: Vec<Needle>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Agent {
    ClaudeCode,
    Codex,
}

/// A word that occurs in one human turn of the whole corpus.
#[derive(Deserialize)]
pub(super) struct Needle {
    #[serde(rename = "needle")]
    pub(super) word: String,
    pub(super) line: u64,
}

impl Corpus {
    /// Generates the corpus with these arguments, unless it exists.
    pub(super) fn open(data: &Path, folder: &Path, arguments: &[&str]) -> Result<Self> {
        Self::without_sessions(data, folder, arguments)?.with_sessions()
    }

    /// A long manifest would raise this process's memory, below which no command's peak can be seen.
    fn without_sessions(data: &Path, folder: &Path, arguments: &[&str]) -> Result<Self> {
        if !folder.join(MANIFEST).exists() {
            let mut generator = Command::new("python3");
            generator
                .arg(data.join("tools/make-corpus.py"))
                .args(arguments)
                .arg("--out")
                .arg(folder);
            ensure!(generator.status()?.success(), "could not generate {}", folder.display());
        }
        Ok(Self { folder: folder.to_owned(), sessions: Vec::new() })
    }

    /// A history of so many megabytes in twenty projects, without its list of sessions.
    pub(super) fn history_of(data: &Path, corpora: &Path, megabytes: u32) -> Result<Self> {
        let name = match megabytes {
            1000 => "many".into(),
            _ => format!("many-{}", f64::from(megabytes) / 1000.0),
        };
        let arguments = ["many", "--mb", &megabytes.to_string(), "--projects", "20"];
        Self::without_sessions(data, &corpora.join(name), &arguments)
    }

    /// Reads the list of sessions from the manifest.
    pub(super) fn with_sessions(self) -> Result<Self> {
        let described = serde_json::from_slice(&fs::read(self.folder.join(MANIFEST))?)?;
        Ok(Self { folder: self.folder, ..described })
    }

    pub(super) fn home(&self) -> PathBuf {
        self.folder.join("home")
    }

    pub(super) fn busiest_project(&self) -> PathBuf {
        self.folder.join("projects").join(BUSIEST_PROJECT)
    }

    pub(super) fn quietest_project(&self) -> PathBuf {
        self.folder.join("projects/project19")
    }
}

impl Session {
    /// The name that segue knows it by.
    pub(super) fn name(&self) -> String {
        match self.agent {
            Agent::ClaudeCode => format!("claude:{}", self.id),
            Agent::Codex => format!("codex:{}", self.id),
        }
    }

    pub(super) fn describe(&self) -> String {
        let agent = match self.agent {
            Agent::ClaudeCode => "Claude Code",
            Agent::Codex => "Codex",
        };
        format!("{:.0} MB session of {agent}", self.bytes as f64 / 1e6)
    }
}
