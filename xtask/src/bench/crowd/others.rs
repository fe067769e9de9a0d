//! Generates the crowd: many short sessions of four agents, in a few hundred git repositories.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result};
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::bench::questions::QUESTIONS;
use crate::product::{in_home, stdout};

const PROJECTS: u32 = 300;
const TURNS: usize = 6;

/// The sessions begin within so many days of the first, as those of the other generated histories do.
const FIRST_DAY: &str = "2026-01-01T00:00:00Z";
const DAYS: i64 = 180;

/// Written last, so that a generation that was broken off is done again.
const COMPLETE: &str = "complete";

/// One session, before it is put in an agent's format.
struct Session {
    id: String,
    cwd: PathBuf,
    time: Timestamp,
    /// The user's and the agent's, in turn.
    messages: Vec<String>,
}

/// A session as one agent writes it.
struct Transcript {
    /// Relative to the home.
    path: String,
    records: Vec<Value>,
}

/// Fills `folder/home` and `folder/projects`, unless that has been done.
pub(super) fn generate(folder: &Path, sessions: u32) -> Result<()> {
    if folder.join(COMPLETE).exists() {
        return Ok(());
    }
    for number in 0..PROJECTS.min(sessions) {
        make_repository(&project(folder, number))?;
    }
    // The words of the benchmark's questions, so that a search has the most to pass over.
    let words: Vec<&str> = QUESTIONS.iter().flat_map(|question| question.split(' ')).collect();
    let first_day: Timestamp = FIRST_DAY.parse()?;
    let mut random = Rng::with_seed(1);
    for number in 0..sessions {
        let session = Session {
            id: format!("{:08x}-1111-4111-8111-{number:012x}", random.u32(..)),
            cwd: project(folder, number % PROJECTS),
            time: first_day + SignedDuration::from_secs(random.i64(0..DAYS * 86_400)),
            messages: (0..2 * TURNS).map(|_| sentence(&words, &mut random)).collect(),
        };
        let transcript = match random.u32(..10) {
            0..5 => claude(&session),
            5..8 => codex(&session),
            8 => copilot(&session),
            _ => pi(&session),
        };
        let path = folder.join("home").join(transcript.path);
        fs::create_dir_all(path.parent().context("a transcript has no folder")?)?;
        let text: String = transcript.records.iter().map(|record| format!("{record}\n")).collect();
        let mut file = File::create(path)?;
        file.write_all(text.as_bytes())?;
        file.set_modified(UNIX_EPOCH + session.time.as_duration().unsigned_abs())?;
    }
    Ok(fs::write(folder.join(COMPLETE), "")?)
}

pub(super) fn project(folder: &Path, number: u32) -> PathBuf {
    folder.join(format!("projects/other{number:03}"))
}

/// Makes the folder a git repository with a first commit of its own, unless it is one.
pub(super) fn make_repository(folder: &Path) -> Result<()> {
    if folder.join(".git").exists() {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    let git = |arguments: &[&str]| {
        let identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"];
        stdout(in_home("git", folder).current_dir(folder).args(identity).args(arguments))
    };
    git(&["init", "--quiet", "--template=", "--initial-branch=main"])?;
    git(&["commit", "--quiet", "--allow-empty", "--message", &folder.to_string_lossy()])?;
    Ok(())
}

fn sentence(words: &[&str], random: &mut Rng) -> String {
    let chosen = (0..random.usize(8..60)).map(|_| words[random.usize(..words.len())]);
    format!("{} item{}.", Vec::from_iter(chosen).join(" "), random.u32(..100_000))
}

impl Session {
    fn roles_and_texts(&self) -> impl Iterator<Item = (&'static str, &String)> {
        ["user", "assistant"].into_iter().cycle().zip(&self.messages)
    }

    fn record_id(&self, index: usize) -> String {
        format!("{index:08x}{}", &self.id[8..])
    }

    fn parent_id(&self, index: usize) -> Option<String> {
        Some(self.record_id(index.checked_sub(1)?))
    }

    /// The working folder as Claude Code and Pi put it in the name of a folder.
    fn slug(&self) -> String {
        self.cwd.to_string_lossy().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-")
    }
}

fn claude(session: &Session) -> Transcript {
    let record = |(index, (role, text))| {
        json!({
            "parentUuid": session.parent_id(index), "uuid": session.record_id(index), "type": role,
            "cwd": session.cwd, "sessionId": session.id, "timestamp": session.time,
            "message": {"role": role, "content": [{"type": "text", "text": text}]},
        })
    };
    Transcript {
        path: format!(".claude/projects/{}/{}.jsonl", session.slug(), session.id),
        records: session.roles_and_texts().enumerate().map(record).collect(),
    }
}

fn codex(session: &Session) -> Transcript {
    let record =
        |kind, payload| json!({"timestamp": session.time, "type": kind, "payload": payload});
    let header =
        json!({"id": session.id, "timestamp": session.time, "cwd": session.cwd, "source": "cli"});
    let mut records = vec![record("session_meta", header)];
    for (role, text) in session.roles_and_texts() {
        let kind = if role == "user" { "input_text" } else { "output_text" };
        let content = json!([{"type": kind, "text": text}]);
        let message = json!({"type": "message", "role": role, "content": content});
        records.push(record("response_item", message));
    }
    let stem = session.time.strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S");
    Transcript { path: format!(".codex/sessions/{stem}-{}.jsonl", session.id), records }
}

fn copilot(session: &Session) -> Transcript {
    let record = |index, kind: &str, data| {
        json!({
            "type": kind, "data": data, "id": session.record_id(index),
            "timestamp": session.time, "parentId": session.parent_id(index),
        })
    };
    let header = json!({"sessionId": session.id, "startTime": session.time, "context": {"cwd": session.cwd}});
    let mut records = vec![record(0, "session.start", header)];
    for (role, text) in session.roles_and_texts() {
        records.push(record(records.len(), &format!("{role}.message"), json!({"content": text})));
    }
    Transcript { path: format!(".copilot/session-state/{}/events.jsonl", session.id), records }
}

fn pi(session: &Session) -> Transcript {
    let header = json!({
        "type": "session", "version": 3, "id": session.id, "timestamp": session.time, "cwd": session.cwd,
    });
    let mut records = vec![header];
    for (index, (role, text)) in session.roles_and_texts().enumerate() {
        records.push(json!({
            "type": "message", "id": session.record_id(index), "parentId": session.parent_id(index),
            "timestamp": session.time, "message": {"role": role, "content": [{"type": "text", "text": text}]},
        }));
    }
    let stem = session.time.strftime("%Y-%m-%dT%H-%M-%S-000Z");
    let path = format!(".pi/agent/sessions/-{}--/{stem}_{}.jsonl", session.slug(), session.id);
    Transcript { path, records }
}
