//! What segue knows about the code: which [`Project`] a folder belongs to, and what git says of a
//! working tree right now ([`Status`], [`Commit`]).
//!
//! Projects are told from the files under `.git`, since listing asks about thousands of folders.
//! Everything else comes from the `git` program, run so that it changes nothing.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod git;
mod project;

pub use git::{Commit, GitError, Status, commits_since, ignored, status};
pub use project::{Project, Relation, resolve};
