//! Finds a symbol or some lines in source text, and tells later whether they have changed. No I/O.
//!
//! An [`Anchor`] names a file or a part of one. [`Code::fingerprint`] takes its [`Fingerprint`], a
//! few hashes, and [`Code::compare`] looks for that in the file as it is now. Since the fingerprint
//! is all that is needed, it makes no difference whether the code was ever committed, or its commit
//! still exists.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod anchor;
mod compare;
mod grammars;
mod indented;
mod lines;
mod naming;
mod sequence;
mod syntax;

pub use anchor::{Anchor, Fingerprint};
pub use compare::{Code, Comparison, Unfound};
