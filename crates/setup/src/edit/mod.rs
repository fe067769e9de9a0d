//! Plans, applies and undoes edits to files that are not segue's. It knows nothing of agents.
//!
//! A [`Fragment`] is one thing that a file is to hold, and a [`Claim`] says who wants it there. The
//! [`Ledger`] remembers the claims that were written. An [`EditPlan`] works out what it takes to
//! drop some claims and add others, and [`EditPlan::apply`] is the only place where a file is changed.

mod contents;
mod disk;
mod error;
mod fragment;
mod json;
mod ledger;
mod marked;
mod plan;
mod reconcile;
mod script;
mod style;
mod toml;

pub use contents::Contents;
pub use disk::{FileMode, write_target};
pub use error::EditError;
use error::Result;
pub use fragment::{Fragment, Presence};
pub use ledger::{Claim, Ledger};
pub use plan::{EditPlan, FileChange, Refusal};
