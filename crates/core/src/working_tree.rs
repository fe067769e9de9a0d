//! Compares the files that a session changed with the repository as it is now.

use segue_history::glance::LAST_CALL;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use segue_handoff::{ChangedPath, Digest, FileState, Repository, WorkingTree};
use segue_repo::{Checkout, GitError, Project, resolve};
use segue_session::Header;

use segue_history::glance::modified;

/// `cwd` and `last` are where the folders that the session started and ended in are now.
pub(crate) fn inspect(
    cwd: Option<&Path>,
    last: Option<&Path>,
    header: &Header,
    digest: &Digest<'_>,
) -> WorkingTree {
    let unchecked = |reason: &str| WorkingTree::Unchecked(format!("not checked: {reason}"));
    let (Some(cwd), Some(last)) = (cwd, last) else {
        return unchecked("its folder is not recorded");
    };
    // A worktree that was removed may have lain inside the repository, which never had its changes.
    if header.moved_to.is_some() && !last.is_dir() {
        return unchecked("the folder that it moved to is not here");
    }
    // A subfolder may have been deleted from a repository that is still there.
    // Work that began in a folder above the repositories is checked in the one that it touched last.
    let folders = digest.paths().filter_map(|file| Some(cwd.join(file.path).parent()?.to_owned()));
    let folders =
        [last.to_owned()].into_iter().chain(folders.filter(|folder| folder.starts_with(last)));
    let Some(project) = folders
        .filter(|folder| folder.is_absolute())
        .map(|folder| Project::of(&folder))
        .find(Project::is_repository)
    else {
        return unchecked(if last.is_absolute() && last.is_dir() {
            "not a git repository"
        } else {
            "its folder is not here"
        });
    };
    compare(&project.root, cwd, header, digest)
        .map_or_else(|error| unchecked(&error.to_string()), WorkingTree::Checked)
}

fn compare(
    root: &Path,
    cwd: &Path,
    header: &Header,
    digest: &Digest<'_>,
) -> Result<Repository, GitError> {
    let status = segue_repo::status(root)?;
    let ended = header.updated.unwrap_or(Timestamp::MAX);
    let (commits, commits_complete) = match status.head {
        Some(_) => {
            segue_repo::commits_since(root, digest.began().unwrap_or(Timestamp::UNIX_EPOCH))?
        }
        None => (Vec::new(), true),
    };
    let mut last_commit: HashMap<&str, Timestamp> = HashMap::new();
    for commit in commits.iter().rev() {
        last_commit.extend(commit.files.iter().map(|path| (path.as_str(), commit.time)));
    }

    let mut roots: HashMap<PathBuf, bool> = HashMap::new();
    let mut files = Vec::new();
    for file in digest.paths() {
        let Some(on_disk) = locate(&cwd.join(file.path)) else { continue };
        // A submodule or another worktree may lie inside this one, and git says nothing of its files.
        let folder = on_disk.parent().unwrap_or(root);
        let is_here =
            *roots.entry(folder.to_owned()).or_insert_with(|| Project::of(folder).root == root);
        if let Some(in_git) =
            on_disk.strip_prefix(root).ok().and_then(Path::to_str).filter(|_| is_here)
        {
            let in_git = in_git.replace(std::path::MAIN_SEPARATOR, "/");
            files.push((file, on_disk, in_git));
        }
    }
    let untouched = files.iter().map(|(.., in_git)| in_git.as_str());
    let untouched: Vec<&str> = untouched
        .filter(|path| !status.dirty.contains(*path) && !last_commit.contains_key(path))
        .collect();
    let ignored = segue_repo::ignored(root, &untouched)?;

    let mut repository = Repository::default();
    for (ChangedPath { path: shown, deleted, time }, on_disk, in_git) in &files {
        let exists = on_disk.symlink_metadata().is_ok();
        let written_since =
            exists && (*deleted || modified(on_disk).duration_since(ended) > LAST_CALL);
        // Commits are timed to the second.
        let since_edit = |committed: &&Timestamp| {
            time.is_none_or(|edited| committed.as_second() >= edited.as_second())
        };
        let state = match last_commit.get(in_git.as_str()).filter(since_edit) {
            _ if !exists && !deleted => FileState::Gone,
            _ if status.dirty.contains(in_git) && written_since => FileState::DirtyChangedSince,
            _ if status.dirty.contains(in_git) => FileState::Dirty,
            // A later commit alone may only have recorded the session's own work.
            Some(committed) if written_since && *committed > ended => FileState::ChangedSince,
            Some(_) => FileState::Committed,
            None if !exists => continue,
            None if ignored.contains(in_git) => FileState::Ignored,
            None => FileState::Unchanged,
        };
        repository.files.entry((*shown).to_owned()).or_insert(state);
    }
    let known: HashSet<&String> = files.iter().map(|(.., in_git)| in_git).collect();
    repository.other_dirty =
        status.dirty.iter().filter(|path| !known.contains(path)).cloned().collect();
    repository.other_dirty.sort();
    let is_newer = |path: &String| modified(&root.join(path)).duration_since(ended) > LAST_CALL;
    repository.others_changed_since = repository.other_dirty.iter().any(is_newer);
    let later = commits.iter().filter(|commit| commit.time > ended);
    repository.commits_since =
        later.map(|commit| format!("{:.8} {}", commit.id, commit.subject)).collect();
    Ok(Repository {
        branch: status.branch,
        head: status.head,
        unpushed: status.unpushed,
        commits_complete,
        ..repository
    })
}

/// Resolves the links on the way to a file, but not the file itself: git tracks a link as a link.
fn locate(path: &Path) -> Option<PathBuf> {
    Some(resolve(path.parent()?).join(path.file_name()?))
}

/// Whether the session's files, or HEAD, have changed since it ended. Running git would take longer than
/// the rest of a hook, so this goes by the times of files.
pub(crate) fn has_moved_on(
    digest: &Digest<'_>,
    cwd: &Path,
    ended: Timestamp,
    here: &Checkout,
) -> bool {
    const MAX_FILES: usize = 50;
    let files = digest.paths().take(MAX_FILES).map(|file| cwd.join(file.path));
    let mut changes =
        files.map(|file| modified(&file)).chain(Project::of(here.root()).head_moved());
    changes.any(|time| time.duration_since(ended) > LAST_CALL)
}
