//! What a query means, and which events answer it best. Pure functions: no index, no I/O.
//!
//! Text is cut into terms by a [`Lexicon`], and each event that can be found has a [`DocumentMetadata`]. An
//! index looks up a [`Query`]'s terms and gives a [`Match`] per event; a [`Matcher`] does the same
//! for text that no index has seen. [`shortlist()`] thins out a great many matches, [`rank()`]
//! orders them, and [`Snippet`] shows one. [`bearing()`] asks a stricter question: whether
//! anything is so close to a prompt that it is worth saying unasked. [`meaning`] does the same
//! work with vectors.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod bearing;
mod document;
mod english;
mod lexicon;
mod matcher;
pub mod meaning;
mod phrase;
mod query;
mod rank;
mod score;
mod shortlist;
mod snippet;
mod synonyms;
mod words;

pub use bearing::{Bearing, bearing};
pub use document::{DocumentMetadata, EventKind, Match, Terms};
pub use lexicon::Lexicon;
pub use matcher::Matcher;
pub use query::{Query, is_exact};
pub use rank::{Ranked, Ranking, rank};
pub use score::{Corpus, Extent};
pub use shortlist::{Posting, TermStatistics, shortlist};
pub use snippet::Snippet;
pub use words::topical_terms;

/// Rises whenever text gives other terms or an event other metadata, so that the index is rebuilt.
pub const TERMS_VERSION: u16 = 1;
