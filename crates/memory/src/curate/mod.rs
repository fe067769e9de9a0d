//! Changes what is remembered.

mod change;
mod edit;
mod prune;
mod review;

pub use change::Curated;
pub use edit::{Edit, edit_memory, supersede};
pub use prune::{PruneRequest, prune};
pub use review::{Curation, curate, memories_to_forget};
