//! Builds segue, and runs it in a home of its own.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Segue {
    pub(crate) program: PathBuf,
    empty_home: TempDir,
}

/// A home that holds some scanned transcripts and nothing else.
pub(crate) struct Archive<'a> {
    program: &'a Path,
    home: TempDir,
}

#[derive(Deserialize)]
pub(crate) struct Found {
    pub(crate) hits: Vec<Hit>,
    complete: bool,
    note: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Hit {
    pub(crate) session: String,
    pub(crate) line: u32,
}

impl Segue {
    pub(crate) fn build() -> Result<Self> {
        let arguments = [
            "build",
            "--release",
            "--package",
            "segue-cli",
            "--message-format",
            "json-render-diagnostics",
        ];
        let output =
            Command::new(env!("CARGO")).args(arguments).stderr(Stdio::inherit()).output()?;
        ensure!(output.status.success(), "segue did not build");
        let messages =
            serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
        let program =
            messages.filter_map(|message| message["executable"].as_str().map(PathBuf::from)).last();
        Self::at(&program.context("cargo named no executable")?)
    }

    pub(crate) fn at(program: &Path) -> Result<Self> {
        ensure!(program.is_file(), "there is no binary at {}", program.display());
        Ok(Self { program: std::path::absolute(program)?, empty_home: TempDir::new()? })
    }

    /// Runs a command with `--json` in an empty home.
    pub(crate) fn json<T: DeserializeOwned>(&self, arguments: &[&dyn AsRef<OsStr>]) -> Result<T> {
        let mut command = in_home(&self.program, self.empty_home.path());
        Ok(serde_json::from_slice(&stdout(command.args(arguments).arg("--json"))?)?)
    }

    /// Gives that home a configuration.
    pub(crate) fn configure(&self, text: &str) -> Result<()> {
        configure(self.empty_home.path(), text)
    }

    pub(crate) fn scan(&self, transcripts: &[PathBuf]) -> Result<Archive<'_>> {
        let archive = Archive { program: &self.program, home: TempDir::new()? };
        stdout(archive.command().arg("scan").args(transcripts))?;
        Ok(archive)
    }
}

impl Archive<'_> {
    /// Searches are hybrid from then on.
    pub(crate) fn embed(&self, model: &Path) -> Result<()> {
        configure(
            self.home.path(),
            &format!("[embeddings]\nmodel = {}", serde_json::json!(model)),
        )?;
        stdout(self.command().args(["scan", "--all", "--embed", "--no-calibrate"]))?;
        Ok(())
    }

    /// Searches with the default settings.
    pub(crate) fn search(&self, query: &str) -> Result<Found> {
        let output = stdout(self.command().args(["search", "--all", "--json", "--", query]))?;
        let found: Found = serde_json::from_slice(&output)?;
        ensure!(
            found.complete
                && found.note.iter().all(|note| note.starts_with("no session has these words")),
            "the search for {query:?} was incomplete: {:?}",
            found.note
        );
        Ok(found)
    }

    /// Starts in the home, so that no project's settings apply.
    pub(crate) fn command(&self) -> Command {
        let mut command = in_home(self.program, self.home.path());
        command.current_dir(&self.home);
        command
    }
}

impl Found {
    /// The distinct sessions, in order of first appearance.
    pub(crate) fn sessions(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        self.hits.iter().map(|hit| hit.session.as_str()).filter(|name| seen.insert(*name)).collect()
    }
}

fn configure(home: &Path, text: &str) -> Result<()> {
    let folder = home.join(".config/segue");
    std::fs::create_dir_all(&folder)?;
    Ok(std::fs::write(folder.join("config.toml"), text)?)
}

/// A command that sees this home and nothing else of the user's.
pub(crate) fn in_home(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env("HOME", home);
    command.stdin(Stdio::null());
    command
}

pub(crate) fn stdout(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output()?;
    ensure!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(output.stdout)
}

/// Gives the command this text as its standard input.
pub(crate) fn with_input(mut command: Command, text: &str) -> Result<Command> {
    let mut file = tempfile::tempfile()?;
    file.write_all(text.as_bytes())?;
    file.rewind()?;
    command.stdin(file);
    Ok(command)
}

/// Returns once the process that hooks leave work to has ended.
pub(crate) fn wait_for_background(store: &Path) -> Result<()> {
    Ok(std::fs::File::open(store.join("background.lock")).map_or(Ok(()), |lock| lock.lock())?)
}
