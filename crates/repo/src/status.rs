//! The state of a worktree right now, according to git.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use process_control::{ChildExt, Control};

use crate::git::{GitError, command, git, internal_path};

const STATUS: [&str; 6] =
    ["status", "--porcelain=v2", "-z", "--branch", "--untracked-files=all", "--no-renames"];

/// What `git status` says.
#[derive(Debug, Default)]
pub struct Status {
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub head: Option<String>,
    /// The number of commits that the upstream branch lacks, if there is one.
    pub unpushed: Option<usize>,
    /// Modified, staged, deleted, conflicted and untracked files. A submodule counts as one file.
    pub dirty: HashSet<String>,
    /// Those in `dirty` that are in neither the index nor the last commit.
    pub untracked: HashSet<String>,
    /// The submodules in `dirty` that are at their recorded commit, and only have dirty files inside.
    pub dirty_inside: HashSet<String>,
}

pub fn status(root: &Path) -> Result<Status, GitError> {
    Ok(parse(&git(root, &STATUS)?))
}

/// The status, for a caller that cannot wait. `None` if git fails, or is stopped for taking longer.
pub fn status_within(root: &Path, timeout: Duration) -> Option<Status> {
    let child =
        command(root).args(STATUS).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let output = child
        .controlled_with_output()
        .time_limit(timeout)
        .terminate_for_timeout()
        .wait()
        .ok()??;
    if !output.status.success() {
        return None;
    }
    Some(parse(&String::from_utf8_lossy(&output.stdout)))
}

/// The id of HEAD. `None` before the first commit, and outside a repository.
pub fn head(root: &Path) -> Option<String> {
    Some(git(root, &["rev-parse", "--verify", "--quiet", "HEAD"]).ok()?.trim().to_owned())
}

/// The number of commits of HEAD that no remote is known to have. `None` if there is no remote.
pub fn unpublished(root: &Path) -> Option<usize> {
    if git(root, &["remote"]).ok()?.is_empty() {
        return None;
    }
    git(root, &["rev-list", "--count", "HEAD", "--not", "--remotes"]).ok()?.trim().parse().ok()
}

/// The folder that git runs hooks from, which `core.hooksPath` may have moved.
pub fn hooks_folder(root: &Path) -> Option<PathBuf> {
    internal_path(root, "hooks").ok()
}

fn parse(listing: &str) -> Status {
    let mut status = Status::default();
    for line in listing.split('\0') {
        // The last field is a path or a name, which may hold spaces.
        let rest_from = |field: usize| line.splitn(field + 1, ' ').nth(field).map(str::to_owned);
        match line.split(' ').take(3).collect::<Vec<_>>()[..] {
            ["#", "branch.oid", "(initial)"] | ["#", "branch.head", "(detached)"] => {}
            ["#", "branch.oid", _] => status.head = rest_from(2),
            ["#", "branch.head", _] => status.branch = rest_from(2),
            ["#", "branch.ab", ahead] => status.unpushed = ahead.parse().ok(),
            ["1", change, submodule] => {
                status.dirty.extend(rest_from(8));
                if change == ".M" && submodule.starts_with("S.") {
                    status.dirty_inside.extend(rest_from(8));
                }
            }
            ["u", ..] => status.dirty.extend(rest_from(10)),
            // These come last. A file that was taken out of the index has been listed already.
            ["?", ..] => {
                if let Some(path) = rest_from(1)
                    && status.dirty.insert(path.clone())
                {
                    status.untracked.insert(path);
                }
            }
            _ => {}
        }
    }
    status
}
