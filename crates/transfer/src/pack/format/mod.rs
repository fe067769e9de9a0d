//! The format of a pack: lines of JSON in one zstd frame.
//!
//! The first line names the format. A [`PackManifest`] follows, then each session as its name, its events and its
//! parse result, and last the SHA-256 of all the lines before. Anyone may have written one, so a [`PackReader`] holds it to
//! limits and to that order.

mod limits;
mod reader;
mod record;
mod writer;

pub(crate) use limits::MAX_PATCH_BYTES;
pub use reader::{PackReader, PackedEvent};
pub use record::PackManifest;
pub use writer::PackWriter;
