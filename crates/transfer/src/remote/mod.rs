//! Exchanges bundles through a folder or a bucket. It knows nothing of the store, or of what a payload says.
//!
//! A bundle is a list of [`Item`]s, each with a payload. It is named by its checksum and never changed. An
//! [`Exchange`] lists the remote, reads the bundles that it has not seen, and gives the [`RemoteContents`]: the best
//! of what they hold. A machine takes what it lacks and adds what the remote lacks. Nothing else is remembered, so a
//! sync that was cut short is simply run again.

#[cfg(feature = "buckets")]
mod bucket;
mod bundle;
mod cache;
mod compaction;
mod contents;
mod error;
mod exchange;
mod item;
#[cfg_attr(not(feature = "encryption"), path = "no_key.rs")]
mod key;
mod spool;
mod storage;

pub use bundle::{BundleBuilder, BundleError, ItemHeader, decompress_frame, parse_bundle};
pub(crate) use compaction::Cleanup;
pub use contents::{
    ItemId, RemoteContents, RemoteFact, RemoteMemory, RemoteSession, RemoteSuperseded,
    RemoteTombstone,
};
pub(crate) use error::Result;
pub use error::SyncError;
pub(crate) use exchange::Exchange;
pub use item::{EventsHash, FactVersion, Item, Rank};
pub(crate) use key::Key;
pub(crate) use storage::Remote;
