//! Writes one session into the store: from its transcript, from a pack, or from a sync.

mod arrival;
mod folding;
mod ingest;

pub use arrival::Arrival;
pub use folding::fold_of;
pub use ingest::{Ingest, Ingested, Pace, VERSIONS, follower_after, metadata};
