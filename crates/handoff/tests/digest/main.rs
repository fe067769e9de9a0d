//! Events in, handoff out. A session is written as a list of steps, one line each.

mod checks;
mod claims;
mod direct;
mod document;
mod effects;
mod rule_history;
mod rule_messages;
mod rules;
mod task;
mod turns;
mod work;

use segue_handoff::{Budget, Context, DEFAULT_BUDGET, Digest, Fold, Handoff, WorkingTree};
use segue_session::{
    Action, Actor, Branch, CallId, Change, Event, FileChange, Header, Kind, Line, LineRange,
    Liveness, Notice, Outcome, Phase, SessionName, Sink,
};

#[derive(Clone, Debug)]
enum Step {
    Event(Kind, String),
    /// A call and, on the same line, its result.
    Call(Action, String, Option<(Outcome, String)>),
    RewindTo(u32),
}

fn user(text: &str) -> Step {
    Step::Event(Kind::PROMPT, text.into())
}

fn agent(text: &str) -> Step {
    Step::Event(Kind::Assistant(Phase::Unknown), text.into())
}

fn notice(notice: Notice, text: &str) -> Step {
    Step::Event(Kind::Notice(notice), text.into())
}

fn shell(line: &str, result: Option<(Outcome, &str)>) -> Step {
    Step::Call(
        Action::Command { folder: None },
        line.into(),
        result.map(|(outcome, output)| (outcome, output.into())),
    )
}

fn run(line: &str, code: i32, output: &str) -> Step {
    shell(line, Some((Outcome::of_exit_code(code), output)))
}

fn attempt(path: &str, outcome: Outcome) -> Step {
    let files = vec![FileChange { path: path.into(), change: Change::Written }];
    Step::Call(Action::Edit(files), String::new(), Some((outcome, String::new())))
}

fn edit(path: &str) -> Step {
    attempt(path, Outcome::Succeeded)
}

fn handoff(steps: &[Step]) -> Handoff {
    handoff_with(steps, DEFAULT_BUDGET, None)
}

fn handoff_with(steps: &[Step], budget: usize, focus: Option<&str>) -> Handoff {
    let mut fold = Fold::new(focus);
    let mut branch = Branch::default();
    for (line, step) in (1..).map(Line).zip(steps.iter().cloned()) {
        let mut push = |kind: Kind, text: String| {
            let text = if fold.wants_text(&kind) { text } else { String::new() };
            let event = Event { line, time: None, actor: Actor::Main, kind, text: text.into() };
            assert!(fold.read_on(|sink| sink.event(event)).is_continue());
        };
        match step {
            Step::Event(kind, text) => push(kind, text),
            Step::Call(action, text, result) => {
                let id = CallId::at(line, 0);
                push(Kind::Call { id, tool: "tool".into(), action }, text);
                if let Some((outcome, output)) = result {
                    push(Kind::Result { id, outcome }, output);
                }
            }
            Step::RewindTo(first) => {
                branch.mark(LineRange { first: Line(first), last: line }, Liveness::Rewound)
            }
        }
    }
    let header = Header { cwd: Some("/shop".into()), ..Header::default() };
    let facts = fold.finish(&branch);
    let context = Context {
        session: &SessionName::new("generic", "test"),
        short_name: "generic:test",
        handle: "generic:test",
        working_tree: &WorkingTree::Unchecked("not checked".into()),
        running: false,
        remarks: &[],
        gaps: &[],
        budget: Budget::of_tokens(budget),
    };
    segue_handoff::write(&Digest::of(&header, &facts).expect("something happened"), &context)
}

/// The lines under the heading that starts with these words.
fn section(steps: &[Step], heading: &str) -> String {
    let markdown = handoff(steps).markdown;
    let block =
        markdown.split("\n\n").find(|block| block.trim_start_matches("## ").starts_with(heading));
    block.and_then(|block| block.split_once('\n')).map_or("", |(_, items)| items).to_owned()
}
