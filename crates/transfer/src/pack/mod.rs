//! Carries a piece of work to another machine: its handoff, its sessions and its uncommitted changes.

mod changes;
mod error;
mod format;
mod import;
mod relocation;
mod secrets;
mod selection;
mod touched;
mod unpack;
mod write;

pub use changes::CarriedFile;
pub use format::{PackManifest, PackReader, PackWriter, PackedEvent};
pub use selection::{LeftOut, LeftOutReason};
pub use unpack::{PatchStatus, Unpacked, apply, unpack};
pub use write::{Packed, Work, pack};
