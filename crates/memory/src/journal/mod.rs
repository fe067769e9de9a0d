//! Notes, checkpoints and shared memories, as Markdown under `.segue/`. It needs no store.
//!
//! `format` is the Markdown, and `layout` says which file an entry goes in. [`Journal`] reads them all.

mod commits;
mod folders;
pub mod format;
mod layout;
mod read;
mod write;

pub use commits::log_commit;
pub(crate) use folders::{Extent, MAX_FILE_BYTES};
pub(crate) use layout::{home_of, shared_file, write_shared};
pub(crate) use read::Journal;
pub use read::{JournalSize, journal_size};
pub use write::{Journaled, checkpoint, note};
