//! Small transcripts in, events out. Each test shows one way in which real files mislead.

mod answers;
mod antigravity;
mod approvals;
mod background;
mod claude;
mod code_mode;
mod codex;
mod copilot;
mod cursor;
mod damage;
mod databases;
mod discovery;
mod gemini;
mod generic;
mod goals;
mod kiro;
mod language_server;
mod launches;
mod long_commands;
mod moves;
mod opencode;
mod pi;
mod plans;
mod services;
mod shells;
mod speech;
mod subagents;
mod vscode;
mod xirp;

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use discovery::{Discovered, discover};
use rusqlite::Connection;
use segue_agents::{Environment, Transcript};
use segue_session::{Action, Actor, Change, Event, Kind, Liveness, Notice, ParseResult};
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

/// The events without calls and results.
fn said(records: &[Value]) -> String {
    without_calls(&events(records))
}

fn without_calls(events: &str) -> String {
    let is_said = |line: &&str| !matches!(line.split(' ').nth(1), Some("call" | "result"));
    events.lines().filter(is_said).map(|line| format!("{line}\n")).collect()
}

fn read_bytes(bytes: impl AsRef<[u8]>) -> (String, ParseResult) {
    with_file(bytes, read_file)
}

fn with_file<T>(bytes: impl AsRef<[u8]>, use_file: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let path = folder.path().join("renamed.txt");
    write(&path, bytes);
    use_file(&path)
}

fn read_file(path: &Path) -> (String, ParseResult) {
    read(&Transcript::at(path).expect("it is a transcript"))
}

/// A home folder for agents' stores.
struct Home(tempfile::TempDir);

impl Home {
    fn new() -> Self {
        Self(tempfile::tempdir().expect("there is a temporary folder"))
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, text: impl ToString) {
        write(&self.path(path), text.to_string());
    }

    /// A database that stays open with a write-ahead log, as a running agent's does.
    fn database(&self, path: &str, tables: &str) -> Connection {
        self.write(path, "");
        let database = Connection::open(self.path(path)).expect("it can be made");
        database
            .execute_batch(&format!(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {tables}"
            ))
            .expect("the tables are sound");
        database
    }

    fn environment(&self) -> Environment {
        Environment { home: self.0.path().into(), ..Environment::default() }
    }

    fn discover(&self) -> Discovered {
        discover(&self.environment(), &[])
    }

    /// The names of all that is found, none of which may fail.
    fn names(&self) -> Vec<String> {
        let found = self.discover();
        assert!(found.problems.is_empty(), "{:?}", found.problems);
        found.transcripts.iter().map(|found| found.name.to_string()).collect()
    }

    fn transcript(&self, name: &str) -> Transcript {
        let found =
            self.discover().transcripts.into_iter().find(|found| found.name.as_str() == name);
        found.expect("it is discovered")
    }

    fn read(&self, name: &str) -> (String, ParseResult) {
        read(&self.transcript(name))
    }
}

/// Each command and subagent in these records, a line each, with every result that it got.
fn calls(records: &[Value]) -> String {
    let (events, _) = with_file(jsonl(records), |path| {
        collect(&Transcript::at(path).expect("it is a transcript"))
    });
    let mut lines = String::new();
    for call in &events {
        let Kind::Call { id: own, action: Action::Command { .. } | Action::Delegate, .. } =
            call.kind
        else {
            continue;
        };
        lines += &call.text.replace('\n', "⏎");
        for event in &events {
            if let Kind::Result { id, outcome } = event.kind
                && id == own
            {
                lines += format!(" → ({}) {}", outcome.describe(), event.text.replace('\n', "⏎"))
                    .trim_end();
            }
        }
        lines.push('\n');
    }
    lines
}

fn collect(transcript: &Transcript) -> (Vec<Event<'static>>, ParseResult) {
    let mut events = Vec::new();
    let mut collect = |event: Event<'_>| {
        events.push(event.into_owned());
        ControlFlow::Continue(())
    };
    let parsed = segue_agents::read(transcript, &mut collect).expect("it can be read");
    (events, parsed)
}

fn read(transcript: &Transcript) -> (String, ParseResult) {
    let (events, parsed) = collect(transcript);
    let shown = events.iter().filter(|event| event.kind != Kind::Notice(Notice::Context));
    (shown.map(|event| describe(event, parsed.branch.liveness(event.line))).collect(), parsed)
}

fn describe(event: &Event<'_>, liveness: Liveness) -> String {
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
    let liveness =
        if liveness == Liveness::Live { String::new() } else { format!("[{liveness:?}]") };
    let line = format!("{} {liveness} {actor} {} {detail} {text}", event.line.0, event.kind.name());
    segue_session::text::one_line(&line) + "\n"
}
