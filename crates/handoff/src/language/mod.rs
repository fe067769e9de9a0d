//! Reads prose without a model: rules and their withdrawals in the user's words, claims in the agent's.
//!
//! Everything here works from general features of language, such as mood, quantifiers and time
//! adverbs. It finds some of what is there, and a handoff says so.

pub(crate) mod claims;
pub(crate) mod outline;
pub(crate) mod pasted;
pub(crate) mod phrases;
pub(crate) mod requests;
pub(crate) mod rules;
pub(crate) mod sentences;
pub(crate) mod setbacks;
pub(crate) mod withdrawals;
