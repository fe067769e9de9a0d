//! Moves work between machines: one piece of it in a pack, or the whole history through a remote.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod pack;
mod remote;
mod sync;

pub use pack::format::{Manifest, PackedEvent, Reader, Writer};
pub use pack::unpack::{apply, unpack};
pub use pack::write::{Work, pack};
pub use pack::{CarriedFile, Changes, Packed, Unpacked};
pub use remote::{Digest, Error, HeldSuperseded, Holdings, Item, Position, Rank, bundle};
pub use sync::{Exchanged, LeavingProject, SkippedBundle, SyncRequest, Synced, sync};
