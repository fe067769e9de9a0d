//! The archive of sessions, and the search index beside it.
//!
//! SQLite is the only record. A [`Batch`] of redacted events goes in with the [`SessionUpdate`] and the
//! cursor that belong to it, in one transaction, and comes out again through [`Store::read`]. The
//! index follows behind by way of a backlog, and can be thrown away: a search of [`Store::index`]
//! reads what it lacks from the archive.
//!
//! A session that has to be read again gets a new generation, which is [`Staged`] if it is long and then
//! published in one transaction. What it does not cover of the old one stays, as [`Superseded`] events.
//! [`wire`] has the layouts in which all this is stored and sent.
//!
//! Memories and workspaces are here too. Unlike sessions they cannot be read again from anywhere, so
//! each change to one is on the disk before it is acknowledged.
//!
//! Any number of processes may have a [`Store`] open, and any may be killed. None waits to read.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod batch;
mod block;
mod block_rows;
mod catalog;
mod check;
mod checkout_keys;
mod chunks;
mod commit;
mod compress;
mod dismissed;
mod error;
mod first_page;
mod folder;
mod forget;
mod hooks;
mod index;
mod lock;
mod lost;
mod machines;
mod memories;
mod migrate;
mod names;
mod notes;
mod open;
mod projects;
mod read;
pub mod records;
mod recover;
mod salvage;
mod seen;
mod sessions;
mod side_files;
mod staged;
mod stored;
mod superseded;
mod synced;
mod tombstones;
mod vectors;
mod versions;
pub mod wire;
mod workspaces;

pub use batch::Batch;
pub use catalog::{
    CatalogUpdate, CwdId, FolderId, FolderQuery, FolderRow, FolderUpdate, SkipRecord, TranscriptId,
    TranscriptQuery, TranscriptRow, TranscriptState, Watermark,
};
pub use commit::SessionUpdate;
pub use dismissed::Dismissal;
pub use error::{Error, Result};
pub use folder::{Folder, private_folder};
pub use hooks::Heartbeat;
pub use index::{
    BacklogLimit, Effort, Found, IndexSnapshot, Lookup, MAX_UNINDEXED_BYTES, SessionSet, TermCount,
    Work,
};
pub use lock::{FileLock, retry_while_busy};
pub use lost::{LostSession, LostWork};
pub use machines::Machine;
pub use memories::{ActiveMemories, KnownWording, Memories, ScopeId};
pub use open::Store;
pub use recover::{Recovery, recover};
pub use seen::Seen;
pub use staged::Staged;
pub use stored::{
    Archived, CheckoutId, File, Kept, KeptFold, LastRead, SessionId, SessionMetadata,
    StoredSession, UNARCHIVED_REST,
};
pub use superseded::{Superseded, is_superseded};
pub use tombstones::{Maker, Tombstone};
pub use vectors::{Embedded, MemorySimilarity, MemoryVector, Space, VectorBlockKey, text_to_embed};
pub use versions::Versions;
