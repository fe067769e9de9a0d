//! The memories' part of a brief.

pub(crate) mod items;
pub(crate) mod recollect;
pub(crate) mod told;
