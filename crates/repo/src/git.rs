//! Runs the `git` program so that it changes nothing and starts nothing else.

use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::repository::Repository;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("git could not be run: {0}")]
    Unavailable(#[from] io::Error),
    #[error("git failed: {0}")]
    Failed(String),
}

/// What git prints when it is run in `root` with these arguments.
pub(crate) fn git(root: &Path, arguments: &[&str]) -> Result<String, GitError> {
    let printed = output(command(root).args(arguments))?;
    Ok(String::from_utf8_lossy(&printed).into_owned())
}

/// The paths that git prints with `-z`.
pub(crate) fn git_paths(root: &Path, arguments: &[&str]) -> Result<Vec<String>, GitError> {
    Ok(git(root, arguments)?.split_terminator('\0').map(str::to_owned).collect())
}

/// Where git keeps something such as `hooks` or `objects`, which its configuration may have moved.
pub(crate) fn internal_path(root: &Path, name: &str) -> Result<PathBuf, GitError> {
    Ok(root.join(git(root, &["rev-parse", "--git-path", name])?.trim_end_matches('\n')))
}

/// A git command for the worktree at `root`, still without its subcommand.
pub(crate) fn command(root: &Path) -> Command {
    let mut command = Command::new("git");
    command.args(["--no-optional-locks", "--literal-pathspecs"]);
    // The folder's name comes from a transcript, so its configuration does not get to start a monitor.
    command.args(["-c", "core.fsmonitor=false"]);
    // Inside a git hook these name the hook's repository, whatever `-C` says.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
        command.env_remove(variable);
    }
    // Git would look above a jj workspace, and answer for whatever repository it found there.
    if Repository::at(root).is_some_and(|repository| repository.own.is_none()) {
        command.env("GIT_DIR", root.join(".git"));
    }
    command.arg("-C").arg(root).stdin(Stdio::null());
    command
}

/// Runs a command to its end and returns its standard output.
pub(crate) fn output(command: &mut Command) -> Result<Vec<u8>, GitError> {
    let output = command.output()?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(GitError::Failed(message.lines().next().unwrap_or("no message").to_owned()));
    }
    Ok(output.stdout)
}

/// Like [`output`], with this on standard input. It goes through a file, so that no pipe can fill up.
pub(crate) fn output_with_input(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, GitError> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind()?;
    output(command.stdin(file))
}

/// Paths as git reads them with `-z --stdin`.
pub(crate) fn path_list(paths: &[impl AsRef<str>]) -> Vec<u8> {
    paths.iter().flat_map(|path| path.as_ref().bytes().chain([0])).collect()
}
