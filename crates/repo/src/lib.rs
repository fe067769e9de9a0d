//! What segue knows about repositories and folders.
//!
//! - A [`Project`] is what a folder belongs to right now: a repository with its worktrees, or a plain folder.
//! - A [`Checkout`] is a stored record of one worktree or folder, by which it is known again after it has
//!   moved or gone. Its [`Relation`] to a project decides whose sessions are whose.
//! - An [`Adopter`] finds the repository of a folder that was gone before it was first seen.
//! - The functions ask the `git` program about a worktree, given its top. Paths in it are relative to that
//!   top, with forward slashes. Only [`Patch::apply`] writes.
//!
//! Projects and checkouts are read from the files under `.git` and `.jj` without starting git, since a
//! listing asks about thousands of folders and a hook has only milliseconds.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod adoption;
mod area;
mod checkout;
mod config;
mod files;
mod git;
mod head;
mod keys;
mod log;
mod objects;
mod patch;
mod project;
mod reftable;
mod relation;
mod remote;
mod repository;
mod status;

pub use adoption::{Adopter, PrintedCommit};
pub use area::area_of_work;
pub use checkout::{Checkout, birth};
pub use files::{earlier_names, file_at, files, files_with, ignored_by_rule, renamed, tracked};
pub use git::GitError;
pub use log::{
    Commit, RecentCommits, ancestors, commit, commit_of_line, commits_since, descends_from,
    last_change_before, latest_commits,
};
pub use patch::{Obstacle, Patch, PatchedFile};
pub use project::{Layout, Project, resolve};
pub use relation::Relation;
pub use remote::address;
pub use status::{Status, head, hooks_folder, status, status_within, unpublished};
