//! Questions to git about files: which it tracks, where one has gone, and what it held.

use std::collections::HashSet;
use std::path::Path;

use crate::Project;
use crate::git::{GitError, command, git, git_paths, output, output_with_input, path_list};
use crate::log::log;

/// How many paths go on one command line, which Windows limits to 32,767 characters.
const PATHS_PER_COMMAND: usize = 100;

/// How many renames in a row are followed. It also ends a circle.
const MAX_RENAMES: usize = 16;

/// The options that list each rename as three fields: a status, the old path and the new one.
const RENAME_FORMAT: [&str; 5] = ["-M", "--diff-filter=R", "-z", "--name-status", "--no-ext-diff"];

/// Every file that git does not ignore, those that it does not track yet first.
pub fn files(root: &Path) -> Vec<String> {
    let untracked = git_paths(root, &["ls-files", "-z", "--others", "--exclude-standard"]);
    let tracked = git_paths(root, &["ls-files", "-z"]);
    [untracked.unwrap_or_default(), tracked.unwrap_or_default()].concat()
}

/// The files, tracked or not, that have this word in them.
pub fn files_with(root: &Path, word: &str) -> Vec<String> {
    let grep = ["grep", "--untracked", "--no-textconv", "-I", "-l", "-z", "-w", "-F", "-e", word];
    git_paths(root, &grep).unwrap_or_default()
}

/// Those of the paths that git tracks. It tracks none where it has no worktree.
pub fn tracked(root: &Path, paths: &[&str]) -> Result<HashSet<String>, GitError> {
    let mut tracked = HashSet::new();
    if !Project::of(root).is_git_worktree() {
        return Ok(tracked);
    }
    for chunk in paths.chunks(PATHS_PER_COMMAND) {
        tracked.extend(git_paths(root, &[&["ls-files", "-z", "--"], chunk].concat())?);
    }
    Ok(tracked)
}

/// Those of the paths, existing or not, that git does not track and would ignore.
pub fn ignored_by_rule(root: &Path, paths: &[&str]) -> Result<Vec<String>, GitError> {
    let tracked = tracked(root, paths)?;
    // `check-ignore` gives up at a path that leads through a link, and reads a leading `:` as magic.
    let asked: Vec<String> = paths
        .iter()
        .filter(|path| !tracked.contains(**path) && !leads_through_link(root, path))
        .map(|path| format!("./{path}"))
        .collect();
    let mut check = command(root);
    check.args(["--no-literal-pathspecs", "check-ignore", "-z", "--stdin"]);
    // It fails if none is ignored.
    let ignored = output_with_input(&mut check, &path_list(&asked)).unwrap_or_default();
    Ok(String::from_utf8_lossy(&ignored)
        .split_terminator('\0')
        .map(|path| path.trim_start_matches("./").to_owned())
        .collect())
}

/// A file's content at a commit. `None` if this clone lacks the commit, or that lacks the file.
pub fn file_at(root: &Path, commit: &str, path: &str) -> Option<Vec<u8>> {
    output(command(root).args(["cat-file", "blob", &format!("{commit}:{path}")])).ok()
}

/// The path that a missing file has now, if git saw it renamed, in commits or in the index.
pub fn renamed(root: &Path, path: &str) -> Option<String> {
    let mut path = path.to_owned();
    for _ in 0..MAX_RENAMES {
        path = next_name(root, &path)?;
        if root.join(&path).is_file() {
            return Some(path);
        }
    }
    None
}

/// The paths that a file had before it was renamed.
pub fn earlier_names(root: &Path, path: &str) -> Vec<String> {
    let log = log(root, &RENAME_FORMAT, &["--format=", "--follow", "--", path]);
    log.unwrap_or_default().split('\0').skip(1).step_by(3).map(str::to_owned).collect()
}

/// Whether one of the folders on the way from `root` to this path is a symbolic link.
pub(crate) fn leads_through_link(root: &Path, path: &str) -> bool {
    let mut folders = Path::new(path).ancestors().skip(1);
    folders.any(|folder| !folder.as_os_str().is_empty() && root.join(folder).is_symlink())
}

/// What a path was last renamed to: in the index, or else in the commit that removed it.
fn next_name(root: &Path, path: &str) -> Option<String> {
    if let Some(staged) = rename_in(root, "diff", &["HEAD"], path) {
        return Some(staged);
    }
    let removal = ["-1", "--no-renames", "--diff-filter=D", "--", path];
    let log = log(root, &["--format=%H"], &removal).ok()?;
    rename_in(root, "diff-tree", &["-r", "--no-commit-id", log.lines().next()?], path)
}

/// The new name of `path` in the difference that a subcommand of git shows.
fn rename_in(root: &Path, subcommand: &str, arguments: &[&str], path: &str) -> Option<String> {
    let listing = git(root, &[&[subcommand][..], &RENAME_FORMAT, arguments].concat()).ok()?;
    let fields: Vec<&str> = listing.split('\0').collect();
    let [_, _, new] = fields.as_chunks().0.iter().find(|[_, old, _]| *old == path)?;
    Some((*new).to_owned())
}
