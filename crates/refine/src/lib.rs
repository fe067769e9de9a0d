//! Has a model take notes on a session, and believes none of them unchecked. Pure functions: no I/O.
//!
//! A session's live events become [`Row`]s, which [`Sizes`] cuts into chunks. For each, [`prompt()`] is
//! what the model is sent, and [`Notebook::take`] checks what it answers and adds what holds.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod answer;
mod check;
mod fold;
mod llm;
mod notebook;
mod prompt;
mod refinement;
mod rows;
mod sizes;

pub use answer::{cleaned, items_in, schema, schema_of_items};
pub use fold::{Folded, estimate_fold, fold};
pub use llm::{Estimate, Llm, LlmRequest, llm, not_json};
pub use notebook::Notebook;
pub use prompt::{INSTRUCTIONS, REMINDER, fenced, prompt};
pub use refinement::refine;
pub use rows::{Row, hash_of, rows_of};
pub use sizes::{Sizes, TooSmall};
