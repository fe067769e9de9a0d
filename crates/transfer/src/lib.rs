//! Moves work between machines, in two ways.
//!
//! A **pack** is one file with one piece of work: a handoff, the sessions behind it and the uncommitted changes.
//! [`pack()`] writes it, [`unpack`] stores its sessions in another clone, and [`apply`] applies its changes there.
//! [`PackWriter`] and [`PackReader`] are its format.
//!
//! [`sync()`] exchanges the whole history through a **remote**: a folder or a bucket of bundles that never change.
//! A bundle is a list of [`Item`]s, and [`RemoteContents`] is the best of what all bundles hold. Each machine takes
//! what it lacks of that, and adds what the remote lacks.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod pack;
mod remote;
mod sync;

pub use pack::{
    CarriedFile, LeftOut, LeftOutReason, PackManifest, PackReader, PackWriter, Packed, PackedEvent,
    PatchStatus, Unpacked, Work, apply, pack, unpack,
};
pub use remote::{
    BundleBuilder, BundleError, EventsHash, FactVersion, Item, ItemHeader, ItemId, Rank,
    RemoteContents, RemoteFact, RemoteMemory, RemoteSession, RemoteSuperseded, RemoteTombstone,
    SyncError, decompress_frame, parse_bundle,
};
pub use sync::{
    Consent, Doubt, Exchanged, FirstPush, LeavingProject, Linked, SkippedBundle, SyncRequest,
    SyncTarget, Synced, default_target, link, sync,
};
