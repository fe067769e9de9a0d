use segue_session::Ending;

use crate::*;

fn state(steps: &[Step]) -> (Ending, Vec<u32>) {
    let handoff = handoff(steps);
    (handoff.ending, handoff.requests.iter().map(|request| request.line.0).collect())
}

#[test]
fn requests_stay_open_until_a_turn_finishes() {
    let begun = [
        user("Old work."),
        agent("Done."),
        user("New work."),
        notice(Notice::Interrupt, ""),
        user("continue"),
    ];
    let then = |last: Step| state(&[&begun[..], &[last]].concat());
    assert_eq!(then(shell("make", None)), (Ending::MidTurn, vec![3, 5]));
    assert_eq!(then(agent("Now the tests:")), (Ending::MidTurn, vec![3, 5]));
    assert_eq!(then(notice(Notice::Limit, "429")), (Ending::Limit, vec![3, 5]));
    assert_eq!(then(notice(Notice::Error, "500")), (Ending::Error, vec![3, 5]));
    assert_eq!(then(agent("Done.")), (Ending::Finished, vec![]));
    assert_eq!(then(agent("Shall I push?")), (Ending::Question, vec![]));
    assert_eq!(
        then(Step::Call(Action::Question, "Which?".into(), None)),
        (Ending::Question, vec![3, 5])
    );
}

#[test]
fn words_typed_mid_turn_do_not_finish_it() {
    let steps = [
        user("Work."),
        agent("Looking."),
        Step::Event(Kind::MID_TURN, "Hurry.".into()),
        shell("make", None),
    ];
    assert_eq!(state(&steps), (Ending::MidTurn, vec![1, 3]));
}

#[test]
fn a_rewind_takes_its_ending_with_it() {
    assert_eq!(
        state(&[
            user("A."),
            agent("Done."),
            user("B."),
            notice(Notice::Limit, ""),
            Step::RewindTo(3)
        ]),
        (Ending::Finished, vec![])
    );
}

#[test]
fn a_bare_yes_comes_with_its_question() {
    let steps = [user("Tidy the logs."), agent("Shall I delete the old ones?"), user("yes")];
    assert_eq!(
        section(&steps, "Open"),
        "- L1 (answered) “Tidy the logs.”\n  → L2 “Shall I delete the old ones?”\n- L3 “yes”"
    );
}

#[test]
fn focus_brings_an_old_turn_back() {
    let mut steps = vec![
        user("Start the project."),
        agent("Done."),
        user("How do refunds work?"),
        agent("They are negative."),
    ];
    steps.extend((0..1500).flat_map(|n| {
        [user(&format!("Rename the helper number {n}.")), agent(&"Renamed it. ".repeat(200))]
    }));
    assert!(!handoff_with(&steps, 800, None).markdown.contains("refunds"));
    let focused = handoff_with(&steps, 800, Some("Refund")).markdown;
    assert!(
        focused.contains("L3 “How do refunds work?”\n  → L4 “They are negative.”"),
        "{focused}"
    );
}

#[test]
fn a_request_that_was_cut_off_says_so_after_a_later_turn_finishes() {
    let steps = [
        user("Port the parser."),
        notice(Notice::Interrupt, ""),
        user("What is the time in Oslo?"),
        agent("Noon."),
    ];
    assert_eq!(section(&steps, "Earlier"), "- L1 (cut off) “Port the parser.”");
}

#[test]
fn a_common_word_does_not_drown_a_rare_one_in_focus() {
    let mut steps = vec![
        user("Start the project."),
        agent("Done."),
        user("Reconnect the websocket."),
        agent("Done."),
    ];
    steps.extend((0..80).flat_map(|n| {
        [user(&format!("Move panel {n} of the dashboard.")), agent("Moved it on the dashboard.")]
    }));
    assert!(
        handoff_with(&steps, 600, Some("the websocket bug on the dashboard"))
            .markdown
            .contains("Reconnect")
    );
}

#[test]
fn a_long_request_that_was_sent_again_is_quoted_once() {
    let long = "Review the export again, and list each place where a total can differ from the sum of its lines.";
    let steps = [long, "go on", long, "go on", long, "Ship the export today."]
        .map(|text| [user(text), agent("Done.")])
        .concat();
    let earlier = section(&steps, "Earlier turns");
    let requests = Vec::from_iter(earlier.lines().filter(|line| line.starts_with("- ")));
    let last = format!("- L9 “{long}”");
    assert_eq!(
        requests,
        [&last, "- L7 “go on”", "- L5 (the same as L9)", "- L3 “go on”", "- L1 (the same as L9)"]
    );
}
