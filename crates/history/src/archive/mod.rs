//! Brings transcripts into the store.
//!
//! [`Access`] opens the store and mends it. A [`Refresh`] chooses the transcripts that are not yet
//! read, and gives each to `ingest`.

mod access;
mod arrival;
mod folding;
mod ingest;
mod refresh;
mod triage;

pub use access::{Access, WRITER_TIMEOUT};
pub use arrival::Arrival;
pub use folding::fold_of;
pub use ingest::{Ingest, Ingested, Pace, VERSIONS, follower_after, metadata};
pub use refresh::{Progress, Unread};
pub use refresh::{Refresh, threads};
pub use triage::{Passed, Triage};
