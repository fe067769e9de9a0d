//! A home with projects and four agents' stores, each of which files its sessions in another way.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use segue_agents::Environment;
use segue_config::{Folders, Invocation};
use segue_history::{History, Limits, Urgency, Visibility};
use segue_session::SessionName;
use serde_json::{Value, json};

/// The project in hand. Every other has a number above it.
pub(crate) const OWN: u32 = 0;

/// So tight that even a small history is seen only in part.
pub(crate) const TIGHT: Limits = Limits {
    small_catalog: 0,
    few_checkouts: 0,
    recent_folders: 1,
    recent_transcripts: 2,
    hook_open_folders: 2,
    sample: 2,
    hook_listings: 64,
    hook_headers: 64,
    best_effort_mentions: 2,
};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Agent {
    /// A folder for each project.
    Claude,
    Pi,
    /// A folder for each day.
    Codex,
    /// A folder for each session.
    Copilot,
}

pub(crate) const AGENTS: [Agent; 4] = [Agent::Claude, Agent::Pi, Agent::Codex, Agent::Copilot];

pub(crate) struct World {
    pub(crate) home: PathBuf,
    pub(crate) random: fastrand::Rng,
    /// The day on which Codex files new sessions, counted from the start of a year.
    pub(crate) day: u32,
    _folder: tempfile::TempDir,
}

/// A transcript that the world has written.
#[derive(Clone, Debug)]
pub(crate) struct Written {
    pub(crate) name: SessionName,
    pub(crate) path: PathBuf,
    agent: Agent,
    cwd: PathBuf,
}

impl World {
    /// Its configuration excludes a project that nobody has worked in.
    pub(crate) fn new(seed: u64) -> Self {
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        let home = dunce::canonicalize(folder.path()).expect("it exists");
        append(&home.join("config/config.toml"), "exclude = ['~/private']");
        let world = Self { home, random: fastrand::Rng::with_seed(seed), day: 0, _folder: folder };
        world.project(OWN);
        world
    }

    /// The folder of a repository, which is made if need be.
    pub(crate) fn project(&self, number: u32) -> PathBuf {
        let name = if number == OWN { "walrus".into() } else { format!("other{number:04}") };
        let root = self.home.join("work").join(name);
        if !root.exists() {
            append(&root.join(".git/HEAD"), "ref: refs/heads/main");
            for folder in ["objects", "refs"] {
                fs::create_dir(root.join(".git").join(folder)).expect("it can be made");
            }
        }
        root
    }

    /// Begins a session with one request.
    pub(crate) fn begin(&mut self, agent: Agent, project: u32) -> Written {
        self.begin_in(agent, self.project(project))
    }

    pub(crate) fn begin_in(&mut self, agent: Agent, cwd: PathBuf) -> Written {
        let id = format!("{:08x}-0000-4000-8000-{:012x}", self.random.u32(..), self.random.u32(..));
        let dashed = cwd.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let (month, day) = (1 + self.day / 28 % 12, 1 + self.day % 28);
        let (name, path, header) = match agent {
            Agent::Claude => ("claude", format!(".claude/projects/{dashed}/{id}.jsonl"), None),
            Agent::Pi => (
                "pi",
                format!(".pi/agent/sessions/-{dashed}--/2026-01-01T00-00-00-000Z_{id}.jsonl"),
                Some(json!({"type": "session", "id": id, "cwd": cwd})),
            ),
            Agent::Codex => (
                "codex",
                format!(
                    ".codex/sessions/2026/{month:02}/{day:02}/rollout-2026-01-01T00-00-00-{id}.jsonl"
                ),
                Some(json!({"type": "session_meta", "payload": {"id": id, "cwd": cwd}})),
            ),
            Agent::Copilot => (
                "copilot",
                format!(".copilot/session-state/{id}/events.jsonl"),
                Some(
                    json!({"type": "session.start", "data": {"sessionId": id, "context": {"cwd": cwd}}}),
                ),
            ),
        };
        let written =
            Written { name: SessionName::new(name, &id), path: self.home.join(path), agent, cwd };
        if let Some(header) = header {
            written.add(header);
        }
        written.say("Feed the animals.");
        written
    }

    /// A run of a command in the project in hand.
    pub(crate) fn command(&self) -> History {
        self.run(Visibility::Everything, Urgency::Normal)
    }

    pub(crate) fn hook(&self) -> History {
        self.run(Visibility::Workspace, Urgency::AgentWaiting)
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.home.join("store/segue.db")
    }

    /// Waits until the file system's clock has moved on, after which a folder's times can be trusted.
    pub(crate) fn pause(&self) {
        std::thread::sleep(Duration::from_millis(40));
    }

    fn run(&self, visibility: Visibility, urgency: Urgency) -> History {
        let environment = Environment { home: self.home.clone(), ..Environment::default() };
        let folders = Folders { config: self.home.join("config"), store: self.home.join("store") };
        let invocation = Invocation::new(environment, folders, self.project(OWN), Timestamp::now());
        History::new(invocation.expect("it is configured"), visibility, urgency).with_limits(TIGHT)
    }
}

impl Written {
    pub(crate) fn say(&self, text: &str) {
        self.add(match self.agent {
            Agent::Claude => self.claude_record("user", json!(text)),
            Agent::Pi => json!({"type": "message", "message": {"role": "user", "content": text}}),
            Agent::Codex => {
                json!({"type": "event_msg", "payload": {"type": "user_message", "message": text}})
            }
            Agent::Copilot => json!({"type": "user.message", "data": {"content": text}}),
        });
    }

    /// Only a session of Claude Code's can.
    pub(crate) fn write_file(&self, path: PathBuf) {
        let call =
            json!([{"type": "tool_use", "id": "c", "name": "Write", "input": {"file_path": path}}]);
        self.add(self.claude_record("assistant", call));
        self.add(self.claude_record("user", json!([{"type": "tool_result", "tool_use_id": "c"}])));
    }

    fn claude_record(&self, kind: &str, content: Value) -> Value {
        json!({"type": kind, "sessionId": self.name.id(), "cwd": self.cwd, "message": {"content": content}})
    }

    fn add(&self, mut record: Value) {
        record["timestamp"] = json!(Timestamp::now().to_string());
        append(&self.path, &record.to_string());
    }
}

fn append(path: &std::path::Path, line: &str) {
    fs::create_dir_all(path.parent().expect("it has a folder")).expect("it can be made");
    let mut file = OpenOptions::new().create(true).append(true).open(path).expect("it opens");
    writeln!(file, "{line}").expect("it can be written");
}
