//! No text of a redacted value holds a secret, wherever in the value it lies.

use segue_session::{
    Action, Actor, CallId, Change, Delivery, Event, FileChange, Header, Kind, Line, Notice,
    ParseResult, REDACTION_VERSION, Redact, Redacted, Step, StepStatus,
};

fn secret() -> String {
    "PASSWORD=hun\x1b[1mter2".to_owned()
}

#[track_caller]
fn check(value: impl Redact + std::fmt::Debug) {
    let secrets = format!("{value:?}").matches("ter2").count();
    let redacted = format!("{:?}", Redacted::new(value));
    assert!(!redacted.contains("ter2"), "{redacted}");
    assert_eq!(redacted.matches("PASSWORD=[REDACTED]").count(), secrets, "{redacted}");
}

#[test]
fn every_text_of_an_event_is_redacted() {
    let call = |action| Kind::Call { id: CallId::of("1"), tool: secret(), action };
    for kind in [
        Kind::Human { delivery: Delivery::Prompt, command: Some(secret()) },
        call(Action::Command { folder: Some(secret()) }),
        call(Action::Edit(vec![FileChange { path: secret(), change: Change::Written }])),
        Kind::Plan(vec![Step { text: secret(), status: StepStatus::Pending }]),
        Kind::Notice(Notice::Subagent(secret())),
        Kind::Notice(Notice::PlannedIn(secret())),
        Kind::Notice(Notice::Attachment(secret())),
    ] {
        check(Event { line: Line(1), time: None, actor: Actor::Main, kind, text: secret().into() });
    }
}

#[test]
fn every_text_of_a_parse_result_is_redacted() {
    let header = Header {
        id: Some(secret()),
        cwd: Some(secret()),
        git_branch: Some((secret(), Line(1))),
        earlier_git_branches: vec![secret()],
        git_remote: Some(secret()),
        model: Some(secret()),
        title: Some(secret()),
        parent: Some(secret()),
        origin: Some(secret()),
        moved_to: Some(secret()),
        ..Header::default()
    };
    let mut parsed = ParseResult { header, ..ParseResult::default() };
    parsed.diagnostics.gaps.push(secret());
    parsed.diagnostics.unfamiliar.insert(secret(), 1);
    check(parsed);
}

#[test]
fn stored_text_is_redacted_again_by_shape_and_only_if_the_rules_are_newer() {
    let text = || format!("PASSWORD=hunter2 ghp_{}", "a1B2".repeat(9));
    assert_eq!(*Redacted::stored(text(), REDACTION_VERSION - 1), "PASSWORD=hunter2 [REDACTED]");
    assert_eq!(*Redacted::stored(text(), REDACTION_VERSION), text());
    assert_eq!(*Redacted::stored(text(), REDACTION_VERSION + 1), text());
}

#[test]
fn a_changed_path_is_redacted_too() {
    let action = Action::Command { folder: Some("src".into()) };
    let kind = Kind::Call { id: CallId::of("1"), tool: "Bash".into(), action };
    let event = Event { line: Line(1), time: None, actor: Actor::Main, kind, text: "ls".into() };
    let mut moved =
        Redacted::new(event).map_paths(|path| format!("{path} {}", secret())).into_inner();
    assert_eq!(moved.kind.paths_mut(), ["src PASSWORD=[REDACTED]"]);
}
