//! Damage to any one line of a real transcript never panics, and leaves a handoff that verifies.

use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use segue_core::HandoffRequest;

use crate::world::{World, fixtures};

fn damaged(line: &[u8], kind: u8, at: Index, other: &[u8]) -> Vec<u8> {
    let (before, after) = line.split_at(at.index(line.len() + 1));
    match kind {
        0 => before.to_vec(),
        1 => [before, other].concat(),
        2 => [before, &[0; 64], after].concat(),
        3 => [before, b"\xff\xc3", after].concat(),
        4 => [before, br"\ud83d", after].concat(),
        5 => String::from_utf8_lossy(line).replacen(":\"", ":null,\"x\":\"", at.index(6)).into(),
        6 => other.to_vec(),
        _ => Vec::new(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 400, failure_persistence: None, ..Default::default() })]

    #[test]
    fn one_damaged_line_is_survived(file: Index, line: Index, other: Index, at: Index, kind in 0..8u8, budget in 300..2000usize) {
        let sessions: Vec<_> = fixtures().filter(|(name, _)| !name.ends_with("session_index.jsonl")).collect();
        let bytes = fs::read(&file.get(&sessions).1).unwrap();
        let mut lines: Vec<Vec<u8>> = bytes.split(|byte| *byte == b'\n').map(Vec::from).collect();
        *line.get_mut(&mut lines) = damaged(&lines[line.index(lines.len())], kind, at, &lines[other.index(lines.len())]);
        let world = World::new();
        world.write("a.jsonl", lines.join(&b'\n'));

        let history = world.core();
        let handoff = segue_core::handoff(&history, &HandoffRequest { session: Some("a.jsonl"), budget, focus: None }).unwrap().handoff;
        prop_assert!(handoff.tokens <= budget);
        segue_core::save(&handoff, &world.home).unwrap();
        let findings = segue_core::verify(&history, &world.home).unwrap().findings;
        prop_assert!(findings.is_empty(), "{findings:?}\n{}", handoff.markdown);
    }
}
