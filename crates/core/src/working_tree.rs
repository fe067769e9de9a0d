//! Compares the files that a session changed with the repository as it is now.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use segue_config::Invocation;
use segue_handoff::{ChangedPath, Digest, FileState, Repository, WorkingTree};
use segue_history::activity::{LAST_CALL, modified};
use segue_repo::{
    Checkout, GitError, Layout, Project, RecentCommits, Status, area_of_work, resolve,
};
use segue_session::Header;

/// How many of a session's files [`has_moved_on`] looks at.
const MAX_FILES_IN_HOOK: usize = 50;

/// The state of a session's files according to git, or why that is not known.
///
/// `cwd` and `last` are where the folders that the session started and ended in are now.
pub(crate) fn inspect(
    invocation: &Invocation,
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
    let Some(project) = worktree_to_check(cwd, last, digest) else {
        return unchecked(why_no_worktree(last));
    };
    let area = area_of_work(&project.root, last, &invocation.environment.home);
    match compare(invocation, &project, area.as_deref(), cwd, header, digest) {
        Ok(repository) => WorkingTree::Checked(repository),
        Err(error) => unchecked(&error.to_string()),
    }
}

/// Whether the session's files, or HEAD, have changed since it ended. Running git would take longer than
/// the rest of a hook, so this goes by the times of files.
pub(crate) fn has_moved_on(
    digest: &Digest<'_>,
    cwd: &Path,
    ended: Timestamp,
    here: &Checkout,
) -> bool {
    let files = digest.paths().take(MAX_FILES_IN_HOOK).map(|file| modified(&cwd.join(file.path)));
    files.chain(Project::of(here.root()).head_moved()).any(|time| is_after(time, ended))
}

/// The worktree that the session ended in. That folder may have been deleted from one that is still there.
/// For work in a folder above the worktrees, it is the one that was changed last.
fn worktree_to_check(cwd: &Path, last: &Path, digest: &Digest<'_>) -> Option<Project> {
    if !last.is_absolute() {
        return None;
    }
    let edited = digest.paths().filter_map(|file| Some(cwd.join(file.path).parent()?.to_owned()));
    let folders =
        [last.to_owned()].into_iter().chain(edited.filter(|inner| inner.starts_with(last)));
    folders.map(|folder| Project::of(&folder)).find(Project::is_git_worktree)
}

fn why_no_worktree(folder: &Path) -> &'static str {
    if !folder.is_absolute() || !folder.is_dir() {
        return "its folder is not here";
    }
    match Project::of(folder).layout() {
        Layout::Jujutsu => "a jj workspace, which git does not see",
        Layout::Bare => "a bare repository has no working tree",
        Layout::Plain | Layout::Worktree => "not a git repository",
    }
}

/// One of the session's files, in the worktree that it lies in.
struct SessionFile<'a> {
    changed: ChangedPath<'a>,
    on_disk: PathBuf,
    /// Its path from the top of the worktree.
    in_git: String,
}

/// Checks the worktree, and each submodule that the session changed against that submodule's own status.
/// Of the files that the session did not change, only those in `area` count.
fn compare(
    invocation: &Invocation,
    project: &Project,
    area: Option<&Path>,
    cwd: &Path,
    header: &Header,
    digest: &Digest<'_>,
) -> Result<Repository, GitError> {
    let began = digest.began().unwrap_or(Timestamp::UNIX_EPOCH);
    let ended = header.updated.unwrap_or(Timestamp::MAX);
    let mut files = files_by_worktree(project, cwd, digest);

    let worktree = Worktree::read(&project.root, began, ended)?;
    let mut repository = worktree.compare(&files.remove(&project.root).unwrap_or_default())?;
    let private = segue_setup::private_files(invocation, &project.root, &worktree.status);
    repository.other_dirty.retain(|path| !private.contains(path));
    let mut dirty_inside = worktree.status.dirty_inside;
    // They are in order of path, so a submodule comes before those within it.
    for (root, files) in files {
        // Its files stay unchecked if git fails in it.
        let Ok(submodule) = Worktree::read(&root, began, ended) else { continue };
        let Ok(part) = submodule.compare(&files) else { continue };
        for (path, state) in part.files {
            repository.files.entry(path).or_insert(state);
        }
        // For a session that began in a submodule, this may be the superproject.
        let Some(prefix) = git_path(&project.root, &root) else { continue };
        if dirty_inside.contains(&prefix) {
            repository.other_dirty.retain(|path| *path != prefix);
        }
        let inside = |path: &String| format!("{prefix}/{path}");
        dirty_inside.extend(submodule.status.dirty_inside.iter().map(inside));
        repository.other_dirty.extend(part.other_dirty.iter().map(inside));
        let later = part.commits_since.iter().map(|commit| format!("{commit} (in {prefix})"));
        repository.commits_since.extend(later);
        repository.commits_complete &= part.commits_complete;
    }
    repository
        .other_dirty
        .retain(|path| area.is_some_and(|area| project.root.join(path).starts_with(area)));
    repository.other_dirty.sort();
    let is_newer = |path: &String| is_after(modified(&project.root.join(path)), ended);
    repository.others_changed_since = repository.other_dirty.iter().any(is_newer);
    Ok(repository)
}

/// The session's files in this worktree, its submodules and its superprojects, by the top of each.
/// Another worktree or clone may lie inside it too, and is left out.
fn files_by_worktree<'a>(
    project: &Project,
    cwd: &Path,
    digest: &'a Digest<'_>,
) -> BTreeMap<PathBuf, Vec<SessionFile<'a>>> {
    let outermost = outermost_root(project);
    let mut roots: HashMap<PathBuf, Option<PathBuf>> = HashMap::new();
    let mut files: BTreeMap<PathBuf, Vec<SessionFile<'a>>> = BTreeMap::new();
    for changed in digest.paths() {
        let path = cwd.join(changed.path);
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { continue };
        // Git tracks a link as a link, so the file's own name is not resolved.
        let folder = resolve(folder);
        let on_disk = folder.join(name);
        let root = roots.entry(folder).or_insert_with_key(|folder| {
            let own = Project::of(folder);
            if outermost_root(&own) == outermost { Some(own.root) } else { None }
        });
        if let Some(root) = root
            && let Some(in_git) = git_path(root, &on_disk)
        {
            files.entry(root.clone()).or_default().push(SessionFile { changed, on_disk, in_git });
        }
    }
    files
}

/// The top of the worktree that has this one as a submodule at any depth, or else its own.
fn outermost_root(project: &Project) -> PathBuf {
    match project.superproject() {
        Some(superproject) => outermost_root(&superproject),
        None => project.root.clone(),
    }
}

/// What git says of one worktree, for the time since a session began.
struct Worktree<'a> {
    root: &'a Path,
    status: Status,
    recent: RecentCommits,
    /// The time of the session's last record.
    ended: Timestamp,
}

impl<'a> Worktree<'a> {
    fn read(root: &'a Path, began: Timestamp, ended: Timestamp) -> Result<Self, GitError> {
        let status = segue_repo::status(root)?;
        let recent = match status.head {
            Some(_) => segue_repo::commits_since(root, began)?,
            None => RecentCommits { commits: Vec::new(), is_complete: true },
        };
        Ok(Self { root, status, recent, ended })
    }

    fn compare(&self, files: &[SessionFile<'_>]) -> Result<Repository, GitError> {
        let Status { branch, head, unpushed, dirty, .. } = &self.status;
        let mut last_commits: HashMap<&str, Timestamp> = HashMap::new();
        for commit in self.recent.commits.iter().rev() {
            last_commits.extend(commit.files.iter().map(|path| (path.as_str(), commit.committed)));
        }
        let own: HashSet<&str> = files.iter().map(|file| file.in_git.as_str()).collect();
        // Git has said nothing of these, either because they are unchanged or because it ignores them.
        let mut unmentioned: Vec<&str> = own.iter().copied().collect();
        unmentioned.retain(|path| !dirty.contains(*path) && !last_commits.contains_key(path));
        let tracked = segue_repo::tracked(self.root, &unmentioned)?;

        let mut states = BTreeMap::new();
        for file in files {
            let last_commit = last_commits.get(file.in_git.as_str()).copied();
            let is_tracked = last_commit.is_some() || tracked.contains(&file.in_git);
            if let Some(state) = self.state_of(file, last_commit) {
                let is_ignored = state == FileState::Unchanged && !is_tracked;
                let state = if is_ignored { FileState::Ignored } else { state };
                states.entry(file.changed.path.to_owned()).or_insert(state);
            }
        }
        let later = self.recent.commits.iter().filter(|commit| commit.committed > self.ended);
        Ok(Repository {
            branch: branch.clone(),
            head: head.clone(),
            unpushed: *unpushed,
            commits_since: later
                .map(|commit| format!("{:.8} {}", commit.id, commit.subject))
                .collect(),
            commits_complete: self.recent.is_complete,
            files: states,
            other_dirty: dirty
                .iter()
                .filter(|path| !own.contains(path.as_str()))
                .cloned()
                .collect(),
            others_changed_since: false,
        })
    }

    /// `None` for a file that the session deleted and git never knew.
    fn state_of(
        &self,
        file: &SessionFile<'_>,
        last_commit: Option<Timestamp>,
    ) -> Option<FileState> {
        let ChangedPath { deleted, time: edited, .. } = file.changed;
        let exists = file.on_disk.symlink_metadata().is_ok();
        if !exists && !deleted {
            return Some(FileState::Gone);
        }
        let written_since = exists && (deleted || is_after(modified(&file.on_disk), self.ended));
        if self.status.dirty.contains(&file.in_git) {
            return Some(if written_since {
                FileState::DirtyChangedSince
            } else {
                FileState::Dirty
            });
        }
        // Commits are timed to the second.
        let commit_since_edit = last_commit.filter(|committed| {
            edited.is_none_or(|edited| committed.as_second() >= edited.as_second())
        });
        match commit_since_edit {
            // A later commit alone may only have recorded the session's own work.
            Some(committed) if written_since && committed > self.ended => {
                Some(FileState::ChangedSince)
            }
            Some(_) => Some(FileState::Committed),
            None if exists => Some(FileState::Unchanged),
            None => None,
        }
    }
}

/// Whether a change came too late to be the work of the session's last call.
fn is_after(change: Timestamp, ended: Timestamp) -> bool {
    change.duration_since(ended) > LAST_CALL
}

/// A path from the top of a worktree, as git spells it. `None` if it lies outside.
fn git_path(root: &Path, path: &Path) -> Option<String> {
    Some(path.strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}
