//! Has a model take notes on a session, and believes none of them unchecked.
//!
//! An [`Llm`] is the back end that the user asked for. [`fold`] turns a session's live events into [`Row`]s, which
//! [`Sizes`] cuts into chunks. For each, [`prompt()`] is what the model is sent, and [`Notebook::take`] checks what
//! it answers and adds what holds. Answers are cached in the store. [`refine`] sets the notes beside a handoff's rules.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod answer;
mod backend;
mod check;
mod fold;
mod llm;
mod notebook;
mod prompt;
mod refinement;
mod rows;
mod sizes;

pub use answer::{RawAnswer, items_in, redacted, schema_of_items};
pub use fold::{Folded, estimate_fold, fold};
pub use llm::{Estimate, Llm, LlmRequest, not_json};
pub use notebook::Notebook;
pub use prompt::{INSTRUCTIONS, REMINDER, fenced, prompt};
pub use refinement::refine;
pub use rows::{Row, rows_of};
pub use sizes::{Sizes, TooSmall};
