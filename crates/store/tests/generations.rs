//! What a new generation keeps of the old one, what that costs, and the bytes that it all travels as.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::ops::ControlFlow;

use segue_session::{
    Action, Actor, CallId, Change, Event, FileChange, Kind, Line, LineRange, Phase, Redacted,
    SessionName,
};
use segue_store::{
    Batch, Error, Folder, LastRead, SessionSet, SessionUpdate, Store, StoredSession, Versions, wire,
};
use tempfile::TempDir;

struct World {
    store: Store,
    folder: TempDir,
}

impl World {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { store: Store::open(&Folder(folder.path().into())).unwrap(), folder }
    }

    fn stored(&self) -> Option<StoredSession> {
        self.store.stored(&update().name).unwrap()
    }

    /// Makes these texts the session, one to a line.
    fn publish(&self, texts: &[impl AsRef<str>]) -> StoredSession {
        let mut batch = Batch::new_generation(self.stored().as_ref());
        push(&mut batch, 1, texts);
        self.store.commit(batch, update()).unwrap()
    }

    fn superseded(&self) -> Vec<String> {
        let mut texts = Vec::new();
        let each = |event: Event<'_>| {
            texts.push(format!("{} {}", event.line, event.text));
            ControlFlow::Continue(())
        };
        self.store.read_superseded(&self.stored().unwrap(), LineRange::ALL, each).unwrap();
        texts
    }

    fn count(&self, sql: &str) -> i64 {
        let database = rusqlite::Connection::open(self.folder.path().join("segue.db")).unwrap();
        database.query_row(sql, [], |row| row.get(0)).unwrap()
    }
}

/// Adds prompts from this line on, as a segue with no redaction would have.
fn push(batch: &mut Batch, first_line: u32, texts: &[impl AsRef<str>]) {
    for (line, text) in (first_line..).zip(texts) {
        let text = text.as_ref().into();
        let event =
            Event { line: Line(line), time: None, actor: Actor::Main, kind: Kind::PROMPT, text };
        batch.push(&Redacted::stored(event, u16::MAX));
    }
}

fn update() -> SessionUpdate {
    SessionUpdate {
        name: SessionName::new("pi", "a"),
        source: LastRead::default(),
        metadata: Default::default(),
        parsed: Redacted::new(Default::default()),
        cursor: Vec::new(),
        checkout: None,
        files: Vec::new(),
        fixes: Vec::new(),
        lost: None,
        fold: None,
    }
}

#[test]
fn a_message_that_is_rewritten_as_it_streams_leaves_no_drafts() {
    let world = World::new();
    let reply = "The totals are gross now, and the tests pass.";
    for length in 1..=reply.len() {
        world.publish(&["Fix the totals.", &reply[..length]]);
    }
    assert_eq!(world.superseded(), [""; 0]);
    assert_eq!(world.count("SELECT count(*) FROM texts"), 2);
}

#[test]
fn a_transcript_that_goes_back_and_forth_keeps_each_version_once() {
    let world = World::new();
    for _ in 0..5 {
        world.publish(&["Start.", "Use tabs.", "Go on."]);
        world.publish(&["Start.", "Use spaces."]);
    }
    assert_eq!(world.superseded(), ["L2 Use tabs.", "L3 Go on."]);
}

#[test]
fn turns_that_only_move_to_other_lines_are_stored_and_indexed_once() {
    let world = World::new();
    let turns: Vec<String> = (10..40).map(|number| format!("Turn {number}.")).collect();
    for dropped in 0..10 {
        world.publish(&turns[dropped..]);
    }
    let on_first_line = world.superseded().into_iter().filter(|text| text.starts_with("L1 "));
    assert_eq!(on_first_line.count(), 9);
    assert_eq!(world.count("SELECT count(*) FROM texts"), 30);
    assert_eq!(world.store.unindexed_bytes(SessionSet::All).unwrap(), turns.concat().len() as u64);
}

#[test]
fn superseded_events_are_redacted_with_each_generation() {
    let world = World::new();
    world.publish(&["Use PASSWORD=hunter22 here.", "Try pg://me:hunter33@db there."]);
    world.publish(&["Use PASSWORD=[REDACTED] here."]);
    assert_eq!(world.superseded(), ["L2 Try pg://me:[REDACTED]@db there."]);
    assert_eq!(world.count("SELECT count(*) FROM texts"), 2);
}

#[test]
fn a_staged_generation_shows_nothing_and_has_one_writer() {
    let world = World::new();
    let stored = world.publish(&["One.", "Two."]);
    let stage = |mut batch: Batch, line, text| {
        push(&mut batch, line, &[text]);
        world.store.stage(batch, LastRead::default(), Vec::new())
    };
    let first = stage(Batch::new_generation(Some(&stored)), 1, "Uno.").unwrap();
    let overtaken = world.store.append_staged(&stored, &first).unwrap();
    let second = stage(Batch::new_generation(Some(&stored)), 1, "Eins.").unwrap();
    assert!(matches!(stage(overtaken, 2, "Dos."), Err(Error::WriteConflict)));
    assert_eq!((world.stored().unwrap().id, world.superseded()), (stored.id, Vec::new()));

    let mut last = world.store.append_staged(&stored, &second).unwrap();
    push(&mut last, 2, &["Two."]);
    assert_eq!(world.store.commit(last, update()).unwrap().extent.events, 2);
    assert_eq!(world.superseded(), ["L1 One."]);
    assert_eq!(world.count("SELECT count(*) FROM texts"), 3);
    world.store.check().unwrap();
}

#[test]
fn only_lower_versions_are_older() {
    let versions = Versions { reader: 2, digest: 2, redaction: 2 };
    let lower = [
        Versions { reader: 1, ..versions },
        Versions { digest: 1, ..versions },
        Versions { redaction: 1, ..versions },
    ];
    for lower in lower {
        assert!(lower.is_older_than(versions) && !versions.is_older_than(lower));
        assert_eq!(Versions::from_packed(lower.packed()), lower);
    }
    assert!(!versions.is_older_than(versions));
}

#[test]
fn an_event_travels_under_the_names_of_format_1() {
    let files = vec![FileChange { path: "a.rs".into(), change: Change::Written }];
    let call = Kind::Call { id: CallId(7), tool: "Edit".into(), action: Action::Edit(files) };
    let kinds = [
        (
            call,
            r#"{"Call":{"id":7,"tool":"Edit","action":{"Edit":[{"path":"a.rs","change":"Written"}]}}}"#,
        ),
        (Kind::MID_TURN, r#"{"Human":{"delivery":"MidTurn","command":null}}"#),
        (Kind::Assistant(Phase::Final), r#"{"Assistant":"Final"}"#),
    ];
    for (kind, json) in kinds {
        let event = Event { line: Line(3), time: None, actor: Actor::Main, kind, text: "x".into() };
        let json = format!(r#"{{"line":3,"time":null,"actor":"Main","kind":{json},"text":"x"}}"#);
        assert_eq!(serde_json::to_string(&wire::Event::from(&event)).unwrap(), json);
        assert_eq!(Event::from(serde_json::from_str::<wire::Event<'_>>(&json).unwrap()), event);
    }
}
