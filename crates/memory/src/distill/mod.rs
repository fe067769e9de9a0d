//! Proposes memories from sessions.
//!
//! `extract` picks sentences out of a session, `memories` makes memories of them, and `session` stores those and
//! takes back what the session has overtaken. `sweep` chooses the sessions. With `model`, a language model
//! picks the sentences.

mod extract;
mod memories;
mod model;
mod session;
mod sweep;

pub use extract::{Proposal, proposals};
pub use model::{distill_with, estimate_distilling};
pub use sweep::{DistillRequest, Distilled, distill, distill_ended};
