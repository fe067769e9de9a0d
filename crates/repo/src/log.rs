//! Questions to git about commits: what they changed, and when.

use std::path::Path;

use jiff::Timestamp;

use crate::git::{GitError, git};

/// How far back [`commits_since`] looks.
const MAX_COMMITS: usize = 2000;

/// The options of `git log` whose output [`Commit::parse_all`] reads.
pub(crate) const COMMIT_FORMAT: [&str; 4] =
    ["--format=%x01%H %at %ct %s", "-z", "--name-only", "--no-renames"];

#[derive(Debug)]
pub struct Commit {
    pub id: String,
    /// When its author made it, which lasts through a rebase.
    pub authored: Timestamp,
    /// When it was last amended or rebased, or else made.
    pub committed: Timestamp,
    pub subject: String,
    pub files: Vec<String>,
}

/// The newest commits on HEAD.
#[derive(Debug)]
pub struct RecentCommits {
    /// Newest first.
    pub commits: Vec<Commit>,
    /// False if there were too many to list them all.
    pub is_complete: bool,
}

impl Commit {
    pub(crate) fn parse_all(log: &str) -> Vec<Self> {
        log.split('\u{1}').filter_map(Self::parse).collect()
    }

    fn parse(text: &str) -> Option<Self> {
        let mut fields = text.split('\0').map(|field| field.trim_start_matches('\n'));
        let mut summary = fields.next()?.splitn(4, ' ');
        Some(Self {
            id: summary.next()?.to_owned(),
            authored: parse_time(summary.next()?)?,
            committed: parse_time(summary.next()?)?,
            subject: summary.next()?.to_owned(),
            files: fields.filter(|path| !path.is_empty()).map(str::to_owned).collect(),
        })
    }
}

/// The commit that a revision names, if any.
pub fn commit(root: &Path, revision: &str) -> Option<Commit> {
    let revision = format!("{revision}^{{commit}}");
    let log = log(root, &COMMIT_FORMAT, &["-1", "--end-of-options", &revision, "--"]).ok()?;
    Commit::parse_all(&log).pop()
}

/// The commits on HEAD that were made at or after `since`.
pub fn commits_since(root: &Path, since: Timestamp) -> Result<RecentCommits, GitError> {
    let since = format!("--max-age={}", since.as_second().max(0));
    let most = format!("--max-count={MAX_COMMITS}");
    let commits = Commit::parse_all(&log(root, &COMMIT_FORMAT, &[&since, &most])?);
    Ok(RecentCommits { is_complete: commits.len() < MAX_COMMITS, commits })
}

/// The commit that last changed a line of a file in the worktree. `None` if it is not committed.
pub fn commit_of_line(root: &Path, path: &str, line: usize) -> Option<Commit> {
    let range = format!("-L{line},{line}");
    let blame = git(root, &["blame", "--porcelain", "--no-textconv", &range, "--", path]).ok()?;
    commit(root, blame.split(' ').next()?)
}

/// When a file was last changed before this commit.
pub fn last_change_before(root: &Path, commit: &Commit, path: &str) -> Option<Timestamp> {
    let log = log(root, &["--format=%at"], &["-2", &commit.id, "--", path]).ok()?;
    parse_time(log.lines().nth(1)?)
}

/// The ids of HEAD and of the commits before it.
pub fn ancestors(root: &Path, count: usize) -> Vec<String> {
    newest(root, "--format=%H", count)
}

/// The latest commits on HEAD, newest first, each as a short id and its subject.
pub fn latest_commits(root: &Path, count: usize) -> Vec<String> {
    newest(root, "--format=%h %s", count)
}

/// Whether HEAD comes from this commit. `None` if the clone does not have it at all.
pub fn descends_from(root: &Path, commit: &str) -> Option<bool> {
    git(root, &["cat-file", "-e", &format!("{commit}^{{commit}}")]).ok()?;
    Some(git(root, &["merge-base", "--is-ancestor", commit, "HEAD"]).is_ok())
}

/// The output of `git log`, with options for how to show commits and a selection of which.
pub(crate) fn log(root: &Path, format: &[&str], selection: &[&str]) -> Result<String, GitError> {
    git(root, &[&["log", "--no-show-signature"], format, selection].concat())
}

fn newest(root: &Path, format: &str, count: usize) -> Vec<String> {
    let log = log(root, &[format], &[&format!("--max-count={count}")]);
    log.unwrap_or_default().lines().map(str::to_owned).collect()
}

fn parse_time(seconds: &str) -> Option<Timestamp> {
    Timestamp::from_second(seconds.parse().ok()?).ok()
}
