//! The laws of the history that show in the answers of use cases. Those of the archive itself are in `segue-history`.

#![allow(clippy::unwrap_used)]

mod copies;
mod same_answer;
mod scope;
mod transcript;
mod world;

use proptest::test_runner::{Config, RngSeed};

/// The same cases in every run.
fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(17),
        failure_persistence: None,
        max_shrink_iters: 60,
        ..Config::default()
    }
}
