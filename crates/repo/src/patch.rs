//! Uncommitted changes as a patch. Applying one is the only thing in this crate that writes to a worktree.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::files::{ignored_by_rule, leads_through_link};
use crate::git::{GitError, command, git_paths, internal_path, output_with_input, path_list};
use crate::status;

/// Changes to files in git's own format, binary files included.
pub struct Patch(pub Vec<u8>);

/// A file that a patch changes.
pub struct PatchedFile {
    pub path: String,
    /// The numbers of lines added and removed. `None` for a binary file.
    pub lines: Option<(usize, usize)>,
}

/// Why a patch is not applied.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Obstacle {
    #[error("they are already here")]
    Applied,
    #[error("{0} lies outside the worktree")]
    Outside(String),
    #[error("{0} has local changes")]
    LocalWork(String),
    #[error("git ignores {0} here")]
    Ignored(String),
    #[error("they do not fit the files here ({0})")]
    DoesNotFit(String),
}

impl Patch {
    /// The changes to these files on disk since `base`, or since nothing. The repository is not written to.
    pub fn of(root: &Path, base: Option<&str>, paths: &[&str]) -> Result<Self, GitError> {
        let index = ScratchIndex::new(root)?;
        let base = match base {
            Some(base) => base.to_owned(),
            None => String::from_utf8_lossy(&index.git(&["mktree"], &[])?).trim().to_owned(),
        };
        index.git(&["read-tree", &base], &[])?;
        // A file may have become a folder, or its folder a link.
        let (present, gone): (Vec<&str>, Vec<&str>) = paths.iter().partition(|path| {
            root.join(path).symlink_metadata().is_ok_and(|found| !found.is_dir())
                && !leads_through_link(root, path)
        });
        index.git(&["update-index", "--force-remove", "-z", "--stdin"], &path_list(&gone))?;
        index
            .git(&["update-index", "--add", "--replace", "-z", "--stdin"], &path_list(&present))?;
        // Unlike `git diff`, this heeds none of the user's settings for how differences look.
        let diff = [
            "-c",
            "core.quotePath=true",
            "diff-index",
            "--cached",
            "--binary",
            "--full-index",
            "--patch",
            "--ignore-submodules",
            &base,
        ];
        index.git(&diff, &[]).map(Self)
    }

    pub fn files(&self, root: &Path) -> Result<Vec<PatchedFile>, GitError> {
        self.list_files(root, &[])
    }

    /// What stands in the way of applying it here without harm. `base` is what it was made against.
    pub fn obstacle(&self, root: &Path, base: Option<&str>) -> Result<Option<Obstacle>, GitError> {
        let mut files = self.files(root)?;
        // Backwards, it names the files that it would rename or copy from.
        files.extend(self.list_files(root, &["--reverse"])?);
        let paths: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
        if let Some(path) = paths.iter().find(|path| leaves_worktree(path)) {
            return Ok(Some(Obstacle::Outside((*path).to_owned())));
        }
        if Self::of(root, base, &paths).is_ok_and(|here| here.0 == self.0) {
            return Ok(Some(Obstacle::Applied));
        }
        if let Some(path) = local_work(root, &paths)? {
            return Ok(Some(Obstacle::LocalWork(path)));
        }
        // An ignored file holds the user's own settings, and a new one would not show in `git status`.
        if let Some(path) = ignored_by_rule(root, &paths)?.into_iter().next() {
            return Ok(Some(Obstacle::Ignored(path)));
        }
        match self.git_apply(root, &["--check"]) {
            Ok(_) => Ok(None),
            Err(GitError::Failed(cause)) => {
                Ok(Some(Obstacle::DoesNotFit(cause.trim_start_matches("error: ").to_owned())))
            }
            Err(error) => Err(error),
        }
    }

    /// Applies it to the worktree. Git checks all of it first, and refuses a path that leads through a link.
    pub fn apply(&self, root: &Path) -> Result<(), GitError> {
        self.git_apply(root, &[])?;
        Ok(())
    }

    fn list_files(&self, root: &Path, flags: &[&str]) -> Result<Vec<PatchedFile>, GitError> {
        if self.0.is_empty() {
            return Ok(Vec::new());
        }
        let listing = self.git_apply(root, &[flags, &["--numstat", "-z"]].concat())?;
        let listing = String::from_utf8_lossy(&listing);
        Ok(listing.split_terminator('\0').filter_map(PatchedFile::parse).collect())
    }

    fn git_apply(&self, root: &Path, flags: &[&str]) -> Result<Vec<u8>, GitError> {
        let mut apply = command(root);
        apply.args(["apply", "--whitespace=nowarn", "--no-ignore-whitespace"]).args(flags);
        output_with_input(&mut apply, &self.0)
    }
}

impl PatchedFile {
    /// Reads a line of `--numstat`, whose counts are dashes for a binary file.
    fn parse(line: &str) -> Option<Self> {
        let (added, rest) = line.split_once('\t')?;
        let (removed, path) = rest.split_once('\t')?;
        Some(Self { path: path.to_owned(), lines: added.parse().ok().zip(removed.parse().ok()) })
    }
}

/// A temporary index and object store, which can read a repository's objects and never adds to them.
struct ScratchIndex<'a> {
    root: &'a Path,
    folder: TempDir,
}

impl<'a> ScratchIndex<'a> {
    fn new(root: &'a Path) -> Result<Self, GitError> {
        let objects = internal_path(root, "objects")?;
        let folder = tempfile::tempdir()?;
        let info = folder.path().join("objects").join("info");
        fs::create_dir_all(&info)?;
        fs::write(info.join("alternates"), objects.as_os_str().as_encoded_bytes())?;
        Ok(Self { root, folder })
    }

    fn git(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, GitError> {
        let mut git = command(self.root);
        git.env("GIT_INDEX_FILE", self.folder.path().join("index"));
        git.env("GIT_OBJECT_DIRECTORY", self.folder.path().join("objects"));
        output_with_input(git.args(["-c", "core.splitIndex=false"]).args(arguments), input)
    }
}

fn leaves_worktree(path: &str) -> bool {
    path.split(['/', '\\'])
        .any(|part| matches!(part, "" | "..") || part.eq_ignore_ascii_case(".git"))
}

/// A file at or under one of these paths that has uncommitted changes.
fn local_work(root: &Path, paths: &[&str]) -> Result<Option<String>, GitError> {
    let dirty = status(root)?.dirty;
    if let Some(path) = paths.iter().find(|path| dirty.contains(**path)) {
        return Ok(Some((*path).to_owned()));
    }
    // Git finds that a folder is not empty only after it has deleted the rest.
    for path in paths {
        if root.join(path).symlink_metadata().is_ok_and(|found| found.is_dir()) {
            let untracked = git_paths(root, &["ls-files", "--others", "-z", "--", path])?;
            if let Some(file) = untracked.into_iter().next() {
                return Ok(Some(file));
            }
        }
    }
    Ok(None)
}
