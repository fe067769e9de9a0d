//! Scanning a transcript as it grows gives what scanning it once does, wherever the cuts fall.

use std::fs;
use std::ops::ControlFlow;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use rusqlite::types::Value;
use segue_core::{HandoffRequest, ScanRequest, ShowRequest};

use crate::world::{World, fixtures};

fn scan(world: &World) {
    segue_core::scan(
        &world.core(),
        &ScanRequest {
            paths: &[],
            all: true,
            check: false,
            embed: false,
            no_calibrate: false,
            progress: &(),
        },
    )
    .unwrap();
}

/// All that is stored, but for ids and what is said of the files themselves.
fn stored(world: &World) -> (Vec<String>, Vec<Vec<Value>>) {
    let queries = [
        "SELECT name, reading FROM readings ORDER BY name",
        "SELECT name, first_event, first_message, first_line, entries, hash FROM blocks \
         JOIN sessions ON sessions.id = session JOIN texts ON texts.id = blocks.text ORDER BY 1, 2",
        "SELECT hash FROM texts ORDER BY 1",
        "SELECT name, files.path FROM files JOIN sessions ON id = session ORDER BY 1, 2",
    ];
    let database = world.database();
    let rows = |sql| {
        let mut query = database.prepare(sql).unwrap();
        let columns = query.column_count();
        query
            .query_map([], |row| (0..columns).map(|at| row.get(at)).collect())
            .unwrap()
            .map(Result::unwrap)
            .collect::<Vec<_>>()
    };
    let sessions = world.opened().sessions().unwrap();
    let sessions = sessions
        .iter()
        .map(|stored| format!("{:?}", (&stored.metadata, &stored.branch, stored.extent)));
    (sessions.collect(), queries.into_iter().flat_map(rows).collect())
}

/// The handoff and every event of the session that this argument selects.
fn told(world: &World, session: &str) -> Option<(String, Vec<String>)> {
    let history = world.core();
    let handoff = segue_core::handoff(
        &history,
        &HandoffRequest { session: Some(session), budget: 4000, focus: None },
    )
    .ok()?
    .handoff;
    let request = ShowRequest {
        session,
        lines: Some("1..".parse().unwrap()),
        context: 0,
        with_results: false,
    };
    let mut events = Vec::new();
    segue_core::show(&history, &request)
        .unwrap()
        .read(|event| {
            events.push(format!("{event:?}"));
            ControlFlow::Continue(())
        })
        .unwrap();
    Some((handoff.markdown, events))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 48, failure_persistence: None, ..Default::default() })]

    #[test]
    fn scanning_in_pieces_equals_scanning_at_once(file: Index, cuts in prop::collection::vec((any::<Index>(), 0..3usize), 1..8)) {
        let transcripts: Vec<_> = fixtures().filter(|(name, _)| !name.ends_with("session_index.jsonl")).collect();
        let (name, path) = file.get(&transcripts);
        let (name, bytes) = (format!(".{}", name.display()), fs::read(path).unwrap());
        let ends: Vec<usize> = (0..bytes.len()).filter(|at| bytes[*at] == b'\n').collect();
        // Anywhere, before a newline, or after one.
        let mut cuts: Vec<usize> = cuts.iter().map(|(at, sort)| [at.index(bytes.len()), *at.get(&ends), at.get(&ends) + 1][*sort]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let unbegun = cuts.iter().filter(|cut| **cut < ends[0]).count() as i64;

        let (pieces, once) = (World::new(), World::new());
        for cut in cuts {
            pieces.write(&name, &bytes[..cut]);
            scan(&pieces);
        }
        let path = pieces.write(&name, &bytes);
        once.write(&name, &bytes);
        let direct = told(&once, &name);
        scan(&pieces);
        scan(&once);
        prop_assert_eq!(stored(&pieces), stored(&once));
        prop_assert_eq!(pieces.count("SELECT max(id) FROM sessions"), 1 + unbegun, "it was read afresh");

        fs::remove_file(&path).unwrap();
        prop_assert_eq!(told(&pieces, &name), direct);
    }
}
