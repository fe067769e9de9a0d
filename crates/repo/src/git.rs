//! Read-only questions to the `git` program. Paths are relative to the worktree's top, with forward slashes.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use jiff::Timestamp;
use process_control::{ChildExt, Control};

const STATUS: [&str; 6] =
    ["status", "--porcelain=v2", "-z", "--branch", "--untracked-files=all", "--no-renames"];

/// How far back [`commits_since`] looks.
const MAX_COMMITS: usize = 2000;

/// How many paths go on one command line, which Windows limits to 32,767 characters.
const PATHS_PER_COMMAND: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("git could not be run: {0}")]
    Unavailable(#[from] io::Error),
    #[error("git failed: {0}")]
    Failed(String),
}

#[derive(Debug, Default)]
pub struct Status {
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub head: Option<String>,
    /// Commits that the upstream branch lacks, if there is one.
    pub unpushed: Option<usize>,
    /// Modified, staged, deleted, conflicted and untracked files.
    pub dirty: HashSet<String>,
}

#[derive(Debug)]
pub struct Commit {
    pub id: String,
    pub time: Timestamp,
    pub subject: String,
    pub files: Vec<String>,
}

pub fn status(root: &Path) -> Result<Status, GitError> {
    Ok(parse_status(&git(root, &STATUS)?))
}

/// The same for a caller that cannot wait. `None` if git fails, or is stopped for taking longer.
pub fn status_within(root: &Path, timeout: Duration) -> Option<Status> {
    let child =
        command(root).args(STATUS).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let output = child
        .controlled_with_output()
        .time_limit(timeout)
        .terminate_for_timeout()
        .wait()
        .ok()??;
    output.status.success().then(|| parse_status(&String::from_utf8_lossy(&output.stdout)))
}

fn parse_status(listing: &str) -> Status {
    let mut status = Status::default();
    for entry in listing.split('\0') {
        let field = |index: usize| entry.splitn(index + 1, ' ').nth(index).map(str::to_owned);
        match entry.split(' ').take(2).collect::<Vec<_>>()[..] {
            ["#", "branch.oid"] => status.head = field(2).filter(|id| id != "(initial)"),
            ["#", "branch.head"] => status.branch = field(2).filter(|name| name != "(detached)"),
            ["#", "branch.ab"] => {
                status.unpushed = entry.split(' ').nth(2).and_then(|ahead| ahead.parse().ok())
            }
            ["1", _] => status.dirty.extend(field(8)),
            ["u", _] => status.dirty.extend(field(10)),
            ["?", _] => status.dirty.extend(field(1)),
            _ => {}
        }
    }
    status
}

/// The commits on HEAD made at or after `since`, newest first, and whether those are all of them.
pub fn commits_since(root: &Path, since: Timestamp) -> Result<(Vec<Commit>, bool), GitError> {
    let since = format!("--max-age={}", since.as_second().max(0));
    let most = format!("--max-count={MAX_COMMITS}");
    let format = "--format=%x01%H %ct %s";
    let log = git(
        root,
        &["log", &since, &most, format, "-z", "--name-only", "--no-renames", "--no-show-signature"],
    )?;
    let commit = |entry: &str| {
        let mut fields = entry.split('\0');
        let mut summary = fields.next()?.splitn(3, ' ');
        Some(Commit {
            id: summary.next()?.to_owned(),
            time: Timestamp::from_second(summary.next()?.parse().ok()?).ok()?,
            subject: summary.next()?.to_owned(),
            files: fields
                .map(|path| path.trim_start_matches('\n'))
                .filter(|path| !path.is_empty())
                .map(str::to_owned)
                .collect(),
        })
    };
    let commits: Vec<Commit> = log.split('\u{1}').filter_map(commit).collect();
    let complete = commits.len() < MAX_COMMITS;
    Ok((commits, complete))
}

/// Those of these existing, unchanged files that git does not track, and so ignores.
pub fn ignored(root: &Path, paths: &[&str]) -> Result<HashSet<String>, GitError> {
    let tracked = tracked(root, paths)?;
    Ok(paths
        .iter()
        .filter(|path| !tracked.contains(**path))
        .map(|path| (*path).to_owned())
        .collect())
}

/// Those of the paths that git tracks.
pub fn tracked(root: &Path, paths: &[&str]) -> Result<HashSet<String>, GitError> {
    let mut tracked = HashSet::new();
    for chunk in paths.chunks(PATHS_PER_COMMAND) {
        let listed = git(root, &[&["ls-files", "-z", "--"], chunk].concat())?;
        tracked.extend(listed.split_terminator('\0').map(str::to_owned));
    }
    Ok(tracked)
}

pub(crate) fn git(root: &Path, arguments: &[&str]) -> Result<String, GitError> {
    Ok(String::from_utf8_lossy(&git_bytes(root, arguments)?).into_owned())
}

pub(crate) fn git_bytes(root: &Path, arguments: &[&str]) -> Result<Vec<u8>, GitError> {
    output(command(root).args(arguments))
}

pub(crate) fn command(root: &Path) -> Command {
    let mut command = Command::new("git");
    // The folder's name comes from a transcript, so its configuration does not get to start a monitor.
    command.args([
        "--no-optional-locks",
        "--literal-pathspecs",
        "-c",
        "core.fsmonitor=false",
        "-C",
    ]);
    // Inside a git hook these name the hook's repository, whatever `-C` says.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
        command.env_remove(variable);
    }
    command.arg(root).stdin(Stdio::null());
    command
}

pub(crate) fn output(command: &mut Command) -> Result<Vec<u8>, GitError> {
    let output = command.output()?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(GitError::Failed(message.lines().next().unwrap_or("no message").to_owned()));
    }
    Ok(output.stdout)
}
