//! For the same bytes, the answer from a transcript equals the answer from the archive.

use std::ops::ControlFlow;

use proptest::prelude::*;
use segue_core::{Filter, HandoffRequest, ListRequest, Mode, SearchRequest, ShowRequest};
use segue_session::LineRange;
use serde_json::{Value, json};

use crate::transcript::Transcript;
use crate::world::World;

const SAYINGS: [&str; 6] = [
    "Move the ledger to the new schema. Never rename a column.",
    "Forget the rule about columns. Always run the linter on the ledger.",
    "go on",
    "The ledger's tests pass now, and I have pushed the branch.",
    "Which ledger do you mean: A or B?",
    concat!(
        "The ledger's token is ghp",
        "_abcdefghijklmnopqrstuvwxyz0123456789, \u{1b}[31mkeep it\u{1b}[0m."
    ),
];

/// Something that happens in a session.
#[derive(Clone, Debug)]
enum Step {
    User(usize),
    Agent(usize),
    Edit(usize),
    Pass,
    Fail(usize),
    Rewind(usize),
    Compact,
    Limit,
    /// What has been written is archived, though its last record may lack so many bytes.
    Archive {
        torn: usize,
    },
}

fn step() -> impl Strategy<Value = Step> {
    let saying = || 0..SAYINGS.len();
    prop_oneof![
        3 => saying().prop_map(Step::User),
        3 => saying().prop_map(Step::Agent),
        2 => (0..3usize).prop_map(Step::Edit),
        1 => Just(Step::Pass),
        1 => saying().prop_map(Step::Fail),
        1 => (1..6usize).prop_map(Step::Rewind),
        1 => Just(Step::Compact),
        1 => Just(Step::Limit),
        2 => prop_oneof![Just(0), 1..40usize].prop_map(|torn| Step::Archive { torn }),
    ]
}

/// Every answer about the session that does not say where it was read from.
fn answers(world: &World, session: &str) -> Value {
    let history = world.person("shop");
    let handoff = |focus| {
        let request = HandoffRequest { session: Some(session), budget: 3000, focus };
        segue_core::handoff(&history, &request).unwrap().handoff
    };
    let mut events = Vec::new();
    let request =
        ShowRequest { session, lines: Some(LineRange::ALL), context: 0, with_results: false };
    let collect = |event| {
        events.push(event);
        ControlFlow::Continue(())
    };
    segue_core::show(&history, &request).unwrap().read(collect).unwrap();
    let request = SearchRequest {
        query: "ledger",
        all: false,
        mode: Some(Mode::Literal),
        limit: 100,
        filter: Filter::default(),
    };
    let mut answers = json!({
        "handoff": handoff(None),
        "focused": handoff(Some("linter")),
        "events": events,
        "hits": segue_core::search(&history, &request).unwrap().hits,
        "list": segue_core::list(&history, &ListRequest::default()).unwrap().sessions,
        "brief": segue_core::brief(&history, None).unwrap(),
    });
    remove_field(&mut answers, "transcript_gone");
    answers
}

fn remove_field(value: &mut Value, name: &str) {
    match value {
        Value::Object(fields) => {
            fields.remove(name);
            fields.values_mut().for_each(|field| remove_field(field, name));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| remove_field(item, name)),
        _ => {}
    }
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    #[test]
    fn a_transcript_and_its_archive_give_the_same_answers(
        steps in prop::collection::vec(step(), 0..24),
        batch_bytes in prop_oneof![Just(1u64), 200..3000u64, Just(1 << 20)],
    ) {
        let mut world = World::new();
        // No command archives anything unasked, so each answer below has the source that it is said to have.
        world.configure("refresh_seconds = 0");
        world.write("shop/ledger.py", "");
        let mut transcript = Transcript::new(&world, 1, "shop");
        transcript.user(SAYINGS[0]).agent("Looking.");
        for step in steps {
            match step {
                Step::User(saying) => transcript.user(SAYINGS[saying]),
                Step::Agent(saying) => transcript.agent(SAYINGS[saying]),
                Step::Edit(file) => transcript.edit(&format!("src/{file}.py"), "ledger = 1"),
                Step::Pass => transcript.run("pytest -q", "9 passed in 0.1s"),
                Step::Fail(saying) => transcript.fail("pytest -q", &format!("{}\n1 failed, 8 passed", SAYINGS[saying])),
                Step::Rewind(records) => transcript.rewind(records).user("Try the ledger another way."),
                Step::Compact => transcript.compact("The ledger is half moved."),
                Step::Limit => transcript.limit(),
                Step::Archive { torn } => {
                    let text = transcript.text();
                    world.write(&transcript.path, &text[..text.floor_char_boundary(text.len() - torn)]);
                    world.archive(batch_bytes);
                    &mut transcript
                }
            };
        }
        transcript.save(&world);
        world.tick();

        let from_both = answers(&world, &transcript.id);
        world.archive(batch_bytes);
        let from_archive = answers(&world, &transcript.id);
        world.store = "empty";
        let from_transcript = answers(&world, &transcript.id);
        prop_assert!(!world.home.join("empty").join("index").exists());
        world.store = "store";
        std::fs::remove_file(&transcript.path).unwrap();
        let after_deletion = answers(&world, &transcript.id);

        prop_assert!(from_transcript["handoff"]["markdown"].as_str().unwrap().contains("ledger"));
        for (source, other) in [("both", from_both), ("archive", from_archive), ("archive alone", after_deletion)] {
            for (question, answer) in from_transcript.as_object().unwrap() {
                prop_assert_eq!(&other[question], answer, "{} from {}", question, source);
            }
        }
    }
}
