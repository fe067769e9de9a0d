//! Runs an agent's program once, in an empty folder, with a list of arguments and no shell.

use std::ffi::OsString;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use process_control::{ChildExt, Control};
use tempfile::TempDir;

use super::Settings;
use crate::{Error, Result};

/// An agent's program, and the environment that it runs in.
pub(super) struct Program {
    name: &'static str,
    path: PathBuf,
    variables: Vec<(OsString, OsString)>,
    timeout: Duration,
    pub(super) model: Option<String>,
    pub(super) folder: TempDir,
}

/// What it printed, whatever its exit code.
pub(super) struct Printed {
    pub(super) output: String,
    pub(super) errors: String,
}

impl Program {
    pub(super) fn new(name: &'static str, settings: Settings) -> Result<Self> {
        let Settings { program, variables, timeout, model, .. } = settings;
        let path = program.ok_or_else(|| {
            Error::new(
                format!("{name} is not on the PATH"),
                "Install it, or name another back end.",
            )
        })?;
        let folder =
            TempDir::new().map_err(|cause| Error::new(cause, "Check the temporary folder."))?;
        Ok(Self { name, path, variables, timeout, model, folder })
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.env_clear().envs(self.variables.iter().cloned()).env("SEGUE_OFF", "1");
        command.current_dir(&self.folder);
        command
    }

    pub(super) fn run(&self, command: &mut Command, input: &str) -> Result<Printed> {
        let mut run = || {
            let mut file = tempfile::tempfile()?;
            file.write_all(input.as_bytes())?;
            file.rewind()?;
            let child =
                command.stdin(file).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
            child.controlled_with_output().time_limit(self.timeout).terminate_for_timeout().wait()
        };
        let ended = run().map_err(|cause: std::io::Error| self.failed(&cause.to_string()))?;
        let ended = ended.ok_or_else(|| {
            let message =
                format!("{} did not answer in {} s", self.name, self.timeout.as_secs_f32());
            Error::new(message, "Raise timeout_seconds in the configuration.")
        })?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(Printed { output: text(&ended.stdout), errors: text(&ended.stderr) })
    }

    /// The error for a failed run. These programs try again by themselves, so a failure is final.
    pub(super) fn failed(&self, said: &str) -> Error {
        let hint =
            format!("Check that `{}` is up to date, signed in and within its limits.", self.name);
        let said = segue_session::text::clean(said);
        Error::new(
            format!("{} failed: {}", self.name, segue_session::text::tail(said.trim(), 300)),
            hint,
        )
    }
}
