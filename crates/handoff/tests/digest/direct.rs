//! A reading that takes shortcuts far from the end gives the facts of one that takes none.

use std::convert::Infallible;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use segue_handoff::Fold;
use segue_session::{Action, Actor, Branch, CallId, Event, Kind, Line, Outcome, Sink};

/// Passes on the events as a reader would, the first `far` of them with much still to come.
fn feed(events: &[(Kind, String)], far: usize, sink: &mut dyn Sink) {
    for (index, (kind, text)) in events.iter().enumerate() {
        sink.bytes_left(if index < far { u64::MAX } else { 0 });
        let text = if sink.wants_text(kind) { text.as_str() } else { "" };
        let line = Line(index as u32 + 1);
        let kind = kind.clone();
        let event = Event { line, time: None, actor: Actor::Main, kind, text: text.into() };
        assert!(sink.event(event).is_continue());
    }
}

/// Asserts that both readings agree, and returns how many passes the direct one took.
fn passes(events: &[(Kind, String)], far: usize) -> usize {
    let facts = |fold: Fold| {
        serde_json::to_string(&fold.finish(&Branch::default())).expect("facts are data")
    };
    let mut plain = Fold::new(None);
    let mut passes = 0;
    plain.read_on(|sink| feed(events, far, sink));
    let Ok((direct, ())) = Fold::read(None, |sink| {
        passes += 1;
        feed(events, far, sink);
        Ok::<_, Infallible>(())
    });
    assert!(facts(direct) == facts(plain), "the facts differ");
    passes
}

fn call(number: u32, action: Action, text: &str) -> (Kind, String) {
    (Kind::Call { id: CallId::at(Line(number), 0), tool: "tool".into(), action }, text.into())
}

fn command(number: u32) -> (Kind, String) {
    call(number, Action::Command { folder: None }, &format!("./step {number}"))
}

/// As many calls as are kept for the last, none of them a command.
fn looks() -> impl Iterator<Item = (Kind, String)> {
    (101..=112).map(|number| call(number, Action::Other, "path: cart.py"))
}

fn result(number: u32, outcome: Outcome, text: &str) -> (Kind, String) {
    (Kind::Result { id: CallId::at(Line(number), 0), outcome }, text.into())
}

#[test]
fn a_session_is_read_again_only_if_its_last_calls_or_outputs_were_skipped() {
    let run = |number| [command(number), result(number, Outcome::Succeeded, "done")];
    let events: Vec<_> = (1..=14).flat_map(run).collect();
    assert_eq!(passes(&events, 4), 1);
    assert_eq!(passes(&events, 6), 2);
    assert_eq!(passes(&Vec::from_iter(events.into_iter().chain(looks())), 28), 2);
    assert_eq!(passes(&[(Kind::PROMPT, "Explain the parser.".into())], 1), 1);
}

#[test]
fn a_long_report_is_redacted_and_cut_all_the_same() {
    for lines in [10, 2000, 9000] {
        let report = "The staging login is PASSWORD=hunter22 today.\n".repeat(lines);
        let events = [call(1, Action::Delegate, "Audit"), result(1, Outcome::Succeeded, &report)];
        assert_eq!(passes(&Vec::from_iter(events.into_iter().chain(looks())), 2), 1);
    }
}

/// Any number of results for each command, in any order.
fn runs() -> impl Strategy<Value = Vec<(Kind, String)>> {
    let outcomes = vec![Outcome::Succeeded, Outcome::Running, Outcome::Refused];
    let any_result = (1..=5u32, prop::sample::select(outcomes), "[a-z]{0,2}")
        .prop_map(|(number, outcome, text)| result(number, outcome, &text));
    prop::collection::vec(any_result, 0..16)
        .prop_map(|results| (1..=5).map(command).chain(results).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn where_the_end_comes_near_changes_no_fact(events in runs(), far in 0..22usize) {
        prop_assert!(passes(&events, far) <= 2);
    }
}
