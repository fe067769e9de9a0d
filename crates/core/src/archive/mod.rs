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

pub(crate) use access::{Access, WRITER_TIMEOUT};
pub(crate) use arrival::Arrival;
pub(crate) use folding::fold_of;
pub(crate) use ingest::{Ingest, Ingested, Pace, VERSIONS, follower_after, metadata};
pub use refresh::{Progress, Unread};
pub(crate) use refresh::{Refresh, threads};
pub(crate) use triage::{Passed, Triage};
