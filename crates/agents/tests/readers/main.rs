//! Small transcripts in, events out. Each test shows one way in which real files mislead.

mod claude;
mod codex;
mod damage;
mod discovery;
mod generic;
mod pi;

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use segue_agents::Transcript;
use segue_session::{Action, Actor, Change, Event, Kind, Notice, Reading, Standing};
use serde_json::Value;

fn jsonl(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn write(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().expect("a file has a folder"))
        .expect("the folder is temporary");
    fs::write(path, bytes).expect("the folder is temporary");
}

/// The events of these records, a line each. Injected context is left out.
fn events(records: &[Value]) -> String {
    read_bytes(jsonl(records)).0
}

fn read_bytes(bytes: impl AsRef<[u8]>) -> (String, Reading) {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let path = folder.path().join("renamed.txt");
    write(&path, bytes);
    read_file(&path)
}

fn read_file(path: &Path) -> (String, Reading) {
    let mut events = Vec::new();
    let transcript = Transcript::at(path).expect("it is a transcript");
    let mut collect = |event: Event<'_>| {
        events.push(event.into_owned());
        ControlFlow::Continue(())
    };
    let reading = segue_agents::read(&transcript, &mut collect).expect("it can be read");
    let shown = events.iter().filter(|event| event.kind != Kind::Notice(Notice::Context));
    (shown.map(|event| describe(event, reading.branch.standing(event.line))).collect(), reading)
}

fn describe(event: &Event<'_>, standing: Standing) -> String {
    let mut text = event.text.replace('\n', "⏎");
    let detail = match &event.kind {
        Kind::Human { delivery, command } => {
            format!("{delivery:?} {}", command.as_deref().unwrap_or(""))
        }
        Kind::Call { action: Action::Edit(files), .. } => {
            text.clear();
            let sign = |change| if change == Change::Deleted { '-' } else { '+' };
            files.iter().map(|file| format!("{}{} ", sign(file.change), file.path)).collect()
        }
        Kind::Call { action: Action::Command { .. }, .. } => "$".into(),
        Kind::Call { tool, .. } => {
            text.clear();
            tool.clone()
        }
        Kind::Result { outcome, .. } => format!("({})", outcome.describe()),
        Kind::Notice(notice) => format!("({})", notice.describe()),
        _ => String::new(),
    };
    let actor =
        if event.actor == Actor::Main { String::new() } else { format!("[{:?}]", event.actor) };
    let standing =
        if standing == Standing::Live { String::new() } else { format!("[{standing:?}]") };
    let line = format!("{} {standing} {actor} {} {detail} {text}", event.line.0, event.kind.name());
    segue_session::text::one_line(&line) + "\n"
}
