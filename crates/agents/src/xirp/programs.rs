//! Finds and runs Xirp's two programs, with lists of arguments and no shell.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use process_control::{ChildExt, Control};

use crate::Environment;

const SQUAB: &str = "/Applications/Xirp.app/Contents/Resources/app.asar.unpacked/node_modules/@chirp/squab/dist/cli.js";

pub(super) fn squab(environment: &Environment) -> Option<PathBuf> {
    Some(environment.folder("CHIRP_SQUAB_PATH").unwrap_or_else(|| SQUAB.into()))
        .filter(|path| path.is_file())
}

/// Finds the `xirp` program. The PATH is searched only where there is some sign of Xirp.
pub(super) fn xirp(environment: &Environment) -> Option<PathBuf> {
    let on_path = || {
        squab(environment).and_then(|_| {
            which::which_in("xirp", environment.variable("PATH"), &environment.home).ok()
        })
    };
    Some(environment.home.join(".local/bin/xirp")).filter(|path| path.is_file()).or_else(on_path)
}

pub(super) fn list(xirp: &Path) -> io::Result<String> {
    let list = |more: &[&str]| {
        run(
            Command::new(xirp).args(["session", "list", "--json"]).args(more),
            Duration::from_secs(3),
        )
    };
    // Early versions have no such flag.
    list(&["--all"]).or_else(|error| {
        if error.kind() == io::ErrorKind::TimedOut { Err(error) } else { list(&[]) }
    })
}

pub(super) fn parse(squab: &Path, id: &str) -> io::Result<String> {
    if id.starts_with('-') {
        return Err(io::ErrorKind::NotFound.into());
    }
    let is_script =
        squab.extension().is_some_and(|extension| extension == "js" || extension == "mjs");
    let mut command = Command::new(if is_script { Path::new("node") } else { squab });
    if is_script {
        command.arg(squab);
    }
    run(command.args(["session-parse", id]), Duration::from_secs(20))
}

fn run(command: &mut Command, timeout: Duration) -> io::Result<String> {
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let child = child.map_err(|error| {
        io::Error::other(format!("cannot run {}: {error}", command.get_program().display()))
    })?;
    let output =
        child.controlled_with_output().time_limit(timeout).terminate_for_timeout().wait()?;
    let output = output.ok_or_else(|| {
        io::Error::new(
            io::ErrorKind::TimedOut,
            format!("it did not answer in {} s", timeout.as_secs()),
        )
    })?;
    if !output.status.success() {
        let said = segue_session::text::clean(&String::from_utf8_lossy(&output.stderr));
        return Err(io::Error::other(format!(
            "it failed: {}",
            segue_session::text::head(said.lines().next().unwrap_or_default(), 200)
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
