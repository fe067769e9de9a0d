//! Results as text, for the terminal and for MCP alike. Whoever has no use for the styles strips them.

pub(crate) mod diff;
pub(crate) mod embeddings;
pub(crate) mod hits;
pub(crate) mod memories;
pub(crate) mod page;
pub(crate) mod sessions;
pub(crate) mod wiring;
pub(crate) mod workspaces;

/// The mark between the parts of a heading.
const DOT: &str = " · ";
