//! Everything that runs or calls a model. Nothing here knows the store, or runs unless it is asked to.
//!
//! [`embed`] turns text into vectors: a [`Model`](embed::Model) describes a model on this machine or
//! behind an endpoint, and loads as an [`Embedder`](embed::Embedder). [`llm`] has the language-model
//! back ends: each is described by a [`Kind`](llm::Kind), and answers as a [`Backend`](llm::Backend).
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

pub mod embed;
mod http;
pub mod llm;

use std::fmt::Display;

pub use http::Address;
use segue_session::text::{clean, one_line, shortened};

pub type Result<T> = std::result::Result<T, Error>;

/// What went wrong, and the next step.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    pub hint: String,
}

impl Error {
    /// Makes an error. The message may hold what a server or a program said, so it is cleaned and
    /// cut.
    pub fn new(message: impl Display, hint: impl Into<String>) -> Self {
        Self { message: shortened(&one_line(&clean(&message.to_string())), 400), hint: hint.into() }
    }
}
