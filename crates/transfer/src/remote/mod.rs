//! Exchanges bundles through a folder or a bucket.
//!
//! A bundle is a list of [`Item`]s, each with a payload. It is named by its checksum and never changed. An
//! [`Exchange`] lists the remote, reads the bundles that it has not seen, and gives the [`Holdings`]: the best of
//! what they hold. A machine takes what it lacks and adds what the remote lacks. Nothing else is remembered, so a
//! sync that was cut short is simply run again.

#[cfg(feature = "buckets")]
mod bucket;
pub mod bundle;
mod error;
mod exchange;
mod holdings;
mod item;
#[cfg_attr(not(feature = "encryption"), path = "no_key.rs")]
mod key;
mod ledger;
mod storage;

pub use error::Error;
pub(crate) use error::Result;
pub(crate) use exchange::Exchange;
pub use holdings::{HeldSuperseded, Holdings, Position};
pub use item::{Digest, Item, Rank};
pub(crate) use key::{Key, UnsavedKey};
pub(crate) use storage::Remote;
