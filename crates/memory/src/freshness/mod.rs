//! Checks memories against the code as it is now.
//!
//! A full check parses files and runs git, which a hook has no time for. So each verdict is cached with the hash
//! of the content that it is of, and the background process works out those that hooks will ask for.

mod checker;
mod code_cache;

pub use checker::FreshnessChecker;
