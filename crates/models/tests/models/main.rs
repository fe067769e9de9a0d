//! The back ends against local mocks that follow their services' docs, and a tiny model with random weights.

#![expect(clippy::unwrap_used, reason = "a helper that fails has failed its test")]

mod download;
#[cfg(feature = "embeddings")]
mod local;
mod mock;
mod services;
