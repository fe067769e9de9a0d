//! Writes one session into the store: from its transcript, from a pack, or from a sync.

mod arrival;
mod describe;
mod folding;
mod ingest;
mod ingestion;

pub use arrival::{Arrival, Draft};
pub use describe::metadata;
pub use folding::fold_of;
pub use ingest::{BATCH_BYTES, Ingest, Ingested, Pace, VERSIONS};
pub use ingestion::follower_after;
