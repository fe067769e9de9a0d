//! What holds for any store that is a database. opencode's stands for them.

use std::ops::ControlFlow;

use segue_agents::Follower;
use segue_session::Event;
use serde_json::json;

use crate::Home;
use crate::opencode::{add, say, store};

const FILE: &str = ".local/share/opencode/opencode.db";

/// The texts of the next stretch, and whether it was the last.
fn next(follower: &mut Follower<'_>, bytes: u64) -> (Vec<String>, bool) {
    let mut texts = Vec::new();
    let mut collect = |event: Event<'_>| {
        texts.push(event.text.into_owned());
        ControlFlow::Continue(())
    };
    let at_end = follower.read(bytes, &mut collect).expect("it can be read").at_end;
    (texts, at_end)
}

#[test]
fn only_the_session_that_changed_has_new_metadata_and_a_writer_is_not_in_the_way() {
    let home = Home::new();
    let store = store(&home);
    say(&store, "ses_a", 1, "One.");
    say(&store, "ses_b", 1, "Other.");
    let before = home.discover();
    assert_eq!(
        before.statuses,
        Vec::from_iter(before.transcripts.iter().map(|found| found.file_metadata().unwrap()))
    );
    say(&store, "ses_b", 2, "Only in the log.");
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    say(&store, "ses_b", 3, "Not committed.");
    let after = home.discover();
    assert!(after.statuses[0] == before.statuses[0] && after.statuses[1] != before.statuses[1]);
    assert_eq!(
        home.read("opencode:ses_b").0,
        "1 human Prompt Other.\n2 human Prompt Only in the log.\n"
    );
}

#[test]
fn a_follower_goes_on_after_what_it_passed_on_unless_that_was_rewritten() {
    let home = Home::new();
    let store = store(&home);
    for (number, text) in (1..).zip(["One.", "Two.", "Three."]) {
        say(&store, "ses_a", number, text);
    }
    let transcript = home.transcript("opencode:ses_a");
    let mut follower = Follower::new(&transcript);
    assert_eq!(next(&mut follower, 5), (vec!["One.".into(), "Two.".into()], false));
    let cursor = follower.cursor();
    say(&store, "ses_a", 4, "Four.");
    let mut later = Follower::resume(&transcript, &cursor, false).unwrap();
    assert_eq!(next(&mut later, u64::MAX), (vec!["Three.".into(), "Four.".into()], true));
    store.execute("UPDATE part SET data = replace(data, 'Two', '2')", []).unwrap();
    assert!(Follower::resume(&transcript, &cursor, true).is_none());
}

#[test]
fn a_locked_or_unfamiliar_database_is_a_problem() {
    let home = Home::new();
    let store = store(&home);
    store.execute_batch("PRAGMA journal_mode = DELETE").unwrap();
    say(&store, "ses_a", 1, "One.");
    assert_eq!(home.names(), ["opencode:ses_a"]);
    for (change, cause) in [
        ("UPDATE session SET title = 'x'; BEGIN EXCLUSIVE", "database is locked"),
        (
            "COMMIT; ALTER TABLE session RENAME time_updated TO touched",
            "unfamiliar format (no such column: time_updated)",
        ),
    ] {
        store.execute_batch(change).unwrap();
        let found = home.discover();
        assert!(found.problems[0].to_string().contains(cause), "{:?}", found.problems);
    }
}

#[test]
fn a_renamed_field_is_noticed_and_an_added_one_is_not() {
    let home = Home::new();
    let store = store(&home);
    store.execute_batch("ALTER TABLE session ADD mood").unwrap();
    let parts = [
        json!({"type": "text", "text": "Kept.", "tone": 1}),
        json!({"type": "text", "body": "Lost."}),
    ];
    add(&store, "ses_a", 1, json!({"role": "user", "new": []}), &parts);
    let (events, parsed) = home.read("opencode:ses_a");
    assert_eq!(events, "1 human Prompt Kept.\n");
    assert_eq!(Vec::from_iter(parsed.diagnostics.unfamiliar.keys()), ["prompt without text"]);
}

#[test]
fn reading_a_closed_database_leaves_nothing_beside_it() {
    let home = Home::new();
    say(&store(&home), "ses_a", 1, "One.");
    let bytes = std::fs::read(home.path(FILE)).unwrap();
    assert_eq!(home.read("opencode:ses_a").0, "1 human Prompt One.\n");
    assert_eq!(home.path(".local/share/opencode").read_dir().unwrap().count(), 1);
    assert_eq!(std::fs::read(home.path(FILE)).unwrap(), bytes);
}
