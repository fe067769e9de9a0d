//! What segue knows about the code: which [`Project`] a folder belongs to, how to know a [`Checkout`]
//! again after it has moved, and what git says right now ([`Status`], [`Commit`]).
//!
//! Projects are told from the files under `.git`, since listing asks about thousands of folders.
//! Everything else comes from the `git` program, run so that it changes nothing.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod checkout;
mod config;
mod git;
mod head;
mod history;
mod keys;
mod moves;
mod objects;
mod patch;
mod project;
mod reftable;
mod relation;
mod remote;
mod repository;

pub use checkout::Checkout;
pub use git::{Commit, GitError, Status, commits_since, ignored, status, status_within, tracked};
pub use history::{
    Authored, ancestors, authored, commit_of_line, earlier_names, last_change_before,
    latest_commits,
};
pub use moves::{descends_from, file_at, files, files_with, head, hooks_folder, renamed};
pub use patch::{Obstacle, Patch, PatchedFile, ignored_by_rule, unpublished};
pub use project::{Layout, Project, resolve};
pub use relation::Relation;
pub use remote::address;
