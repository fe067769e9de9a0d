//! Builds segue, and runs it in a home of its own.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Segue {
    pub(crate) program: PathBuf,
    empty_home: TempDir,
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
        Ok(Self {
            program: program.context("cargo named no executable")?,
            empty_home: TempDir::new()?,
        })
    }

    /// Runs a command with `--json` in an empty home.
    pub(crate) fn json<T: DeserializeOwned>(&self, arguments: &[&dyn AsRef<OsStr>]) -> Result<T> {
        let mut command = in_home(&self.program, self.empty_home.path());
        let output = command.args(arguments).arg("--json").output()?;
        ensure!(
            output.status.success(),
            "{command:?} failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}

/// A command that sees this home and nothing else of the user's.
pub(crate) fn in_home(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env("HOME", home);
    command.stdin(Stdio::null());
    command
}
