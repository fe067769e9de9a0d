//! Changes what is remembered.

mod change;
mod edit;
mod proposal;
mod prune;
mod review;

pub use change::Curated;
pub use edit::{Edit, edit_memory, supersede};
pub(crate) use proposal::{propose, propose_replacement};
pub use prune::{PruneRequest, prune};
pub use review::{Curation, curate, memories_to_forget};
