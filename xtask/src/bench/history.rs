//! A temporary likeness of a corpus that can gain turns and sessions.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::corpus::{Agent, Corpus, Session};

/// About 60 kB, which is the generator's median.
const TURNS_IN_NEW_SESSION: usize = 10;

/// Hard links to the corpus's transcripts, and real copies of the two that grow.
pub(super) struct History<'a> {
    folder: TempDir,
    typical: &'a Session,
    largest: &'a Session,
    ids_used: Cell<u64>,
}

#[derive(Clone, Copy)]
pub(super) enum Change {
    TurnInTypical,
    TurnInLargest,
    NewSession,
}

/// The record that the next one follows. Without that link, a new turn would read as a rewind.
#[derive(Deserialize)]
struct Tail {
    uuid: Option<String>,
    timestamp: String,
}

impl<'a> History<'a> {
    pub(super) fn mirror(corpus: &'a Corpus) -> Result<Self> {
        // New turns are written in Claude Code's format.
        let mut by_size = Vec::from_iter(&corpus.sessions);
        by_size.retain(|session| session.agent == Agent::ClaudeCode);
        by_size.sort_by_key(|session| session.bytes);
        let largest = *by_size.last().context("the corpus has no session of Claude Code")?;
        let typical = by_size[by_size.len() / 2];
        let history = Self { folder: TempDir::new()?, typical, largest, ids_used: Cell::new(0) };
        for session in &corpus.sessions {
            let from = corpus.folder.join(&session.path);
            let to = history.path(session);
            if session.id == typical.id || session.id == largest.id {
                copy(&from, &to)?;
            } else {
                link(&from, &to)?;
            }
        }
        history.age_folders()?;
        Ok(history)
    }

    /// Adds the transcripts of another generated home.
    pub(super) fn add_home(&self, other: &Path) -> Result<()> {
        for entry in WalkDir::new(other) {
            let entry = entry?;
            if entry.file_type().is_file() {
                link(entry.path(), &self.home().join(entry.path().strip_prefix(other)?))?;
            }
        }
        self.age_folders()
    }

    /// Gives each folder the time of the newest thing in it, as in a home that grew over months.
    fn age_folders(&self) -> Result<()> {
        // Only Unix opens a folder as a file.
        if !cfg!(unix) {
            return Ok(());
        }
        for entry in WalkDir::new(self.home()).contents_first(true) {
            let entry = entry?;
            if entry.file_type().is_dir() {
                let mut newest = SystemTime::UNIX_EPOCH;
                for child in entry.path().read_dir()? {
                    newest = newest.max(child?.metadata()?.modified()?);
                }
                File::open(entry.path())?.set_modified(newest)?;
            }
        }
        Ok(())
    }

    pub(super) fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    /// The session that [`Change::TurnInTypical`] adds to, with its transcript.
    pub(super) fn typical(&self) -> (&Session, PathBuf) {
        (self.typical, self.path(self.typical))
    }

    pub(super) fn apply(&self, change: Change) -> Result<()> {
        let session = match change {
            Change::TurnInLargest => self.largest,
            Change::TurnInTypical | Change::NewSession => self.typical,
        };
        let mut path = self.path(session);
        let mut id = session.id.clone();
        let mut turns = 1;
        let mut tail = read_tail(&path)?;
        if let Change::NewSession = change {
            (id, turns, tail.uuid) = (self.new_id(), TURNS_IN_NEW_SESSION, None);
            path.set_file_name(format!("{id}.jsonl"));
        }
        let mut file = File::options().create(true).append(true).open(path)?;
        for message in (0..turns).flat_map(|_| turn(&self.new_id())) {
            let uuid = self.new_id();
            let record = json!({
                "parentUuid": tail.uuid.replace(uuid.clone()),
                "isSidechain": false,
                "userType": "external",
                "cwd": session.cwd,
                "sessionId": id,
                "type": message["role"],
                "message": message,
                "uuid": uuid,
                "timestamp": tail.timestamp,
            });
            file.write_all(format!("{record}\n").as_bytes())?;
        }
        Ok(())
    }

    /// Ends the typical session, as of now, with a request that a usage limit cut off.
    pub(super) fn stop_typical_at_limit(&self) -> Result<()> {
        let (session, path) = self.typical();
        let mut parent = read_tail(&path)?.uuid;
        let mut file = File::options().append(true).open(&path)?;
        for (role, text) in [
            ("user", "Retry uploads. Never touch the lockfile."),
            ("assistant", "Usage limit reached."),
        ] {
            let uuid = self.new_id();
            let record = json!({
                "parentUuid": parent.replace(uuid.clone()), "uuid": uuid, "type": role, "cwd": session.cwd, "sessionId": session.id,
                "timestamp": jiff::Timestamp::now(), "isApiErrorMessage": role == "assistant", "message": {"role": role, "content": text},
            });
            file.write_all(format!("{record}\n").as_bytes())?;
        }
        Ok(())
    }

    fn path(&self, session: &Session) -> PathBuf {
        self.folder.path().join(&session.path)
    }

    fn new_id(&self) -> String {
        let number = self.ids_used.replace(self.ids_used.get() + 1);
        format!("{number:08x}-0000-4000-8000-000000000000")
    }
}

/// Makes a copy where a link cannot be made, as across file systems.
fn link(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().context("a transcript has no folder")?)?;
    fs::hard_link(from, to).or_else(|_| copy(from, to))
}

/// The copy has the original's time.
fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().context("a transcript has no folder")?)?;
    let mut copy = File::create_new(to)?;
    std::io::copy(&mut File::open(from)?, &mut copy)?;
    Ok(copy.set_modified(from.metadata()?.modified()?)?)
}

fn read_tail(path: &Path) -> Result<Tail> {
    let mut last = String::new();
    for line in BufReader::new(File::open(path)?).lines() {
        let line = line?;
        if line.contains(r#""parentUuid":"#) && !line.contains(r#""isSidechain":true"#) {
            last = line;
        }
    }
    serde_json::from_str(&last).with_context(|| format!("cannot continue {}", path.display()))
}

/// A request, a command, its output and an answer. The id keeps any two turns from being replays.
pub(crate) fn turn(id: &str) -> [Value; 4] {
    let tag = &id[..8];
    let call = format!("toolu_{tag}");
    let output: String =
        (0..100).map(|case| format!("test upload::retry_{tag}_case_{case} ... ok\n")).collect();
    let from_user = |content: Value| json!({ "role": "user", "content": content });
    let from_assistant = |step: u8, block: Value| json!({ "id": format!("msg_{tag}{step}"), "role": "assistant", "content": [block] });
    let input = json!({ "command": format!("cargo test retry_{tag}") });
    [
        from_user(json!(format!("Run the upload tests for {tag} and tell me what fails."))),
        from_assistant(
            0,
            json!({ "type": "tool_use", "id": call, "name": "Bash", "input": input }),
        ),
        from_user(json!([{ "type": "tool_result", "tool_use_id": call, "content": output }])),
        from_assistant(1, json!({ "type": "text", "text": format!("All tests of {tag} pass.") })),
    ]
}
