//! The memories that a session is told unasked.
//!
//! [`recollect`] gathers the candidates, `choice` picks among them, each becomes a [`BriefItem`], and
//! [`Section`] takes as many as fit. `told` tracks what a session has heard, so that it gets only news.

mod choice;
mod item;
mod recollect;
mod section;
mod told;

pub use choice::{Situation, choose};
pub use item::BriefItem;
pub use recollect::{Included, Recollection, Wanted, check_in_advance, recollect};
pub use section::{Section, Totals, reminder};
pub use told::{TOLD_OF_MEMORY, corrections};
