//! The journal's format: Markdown with a heading for each entry, and a list of its fields.
//!
//! ```markdown
//! ## Checkpoint, 2026-12-25 09:00:00 UTC
//!
//! The discount applies before tax.
//!
//! - Next: Cover refunds.
//! - Branch: main
//! ```

mod entry;
mod parse;
mod render;
mod syntax;

pub use entry::JournalEntry;
pub use parse::{Parsed, read};
pub use render::write;
