//! A home in which agents are at work, the jobs that segue does there, and what must hold afterwards.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::product::{Segue, in_home, stdout, wait_for_background, with_input};

const SESSIONS: usize = 24;

/// The user's own, which setup edits.
const SETTINGS: (&str, &str) =
    (".claude/settings.local.json", "{\n  // Mine.\n  \"model\": \"opus\"\n}\n");

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Job {
    Scan,
    Search,
    Hook,
    Remember,
    Note,
    Setup,
    Sync,
}

impl Job {
    pub(super) const ALL: [Self; 7] =
        [Self::Scan, Self::Search, Self::Hook, Self::Remember, Self::Note, Self::Setup, Self::Sync];
}

pub(super) struct Site<'a> {
    segue: &'a Segue,
    home: TempDir,
    next: AtomicUsize,
    /// The id of each session's last record.
    tails: Mutex<[Option<String>; SESSIONS]>,
    /// The words of the memories and notes that segue said it had.
    promised: Mutex<Vec<(Job, String)>>,
}

impl<'a> Site<'a> {
    pub(super) fn new(segue: &'a Segue) -> Result<Self> {
        Self::within(segue, &std::env::temp_dir())
    }

    pub(super) fn within(segue: &'a Segue, folder: &Path) -> Result<Self> {
        let site = Self {
            segue,
            home: TempDir::new_in(folder)?,
            next: 0.into(),
            tails: Mutex::default(),
            promised: Mutex::default(),
        };
        for folder in ["shop/.claude", ".claude/projects/shop", "own", "other", "remote"] {
            fs::create_dir_all(site.path(folder))?;
        }
        stdout(in_home("git", site.home.path()).arg("init").arg(site.path("shop")))?;
        fs::write(site.path("shop").join(SETTINGS.0), SETTINGS.1)?;
        fs::write(site.path("own/config.toml"), "everywhere = true\n")?;
        for session in 0..SESSIONS {
            site.add_turn(session)?;
        }
        Ok(site)
    }

    /// Returns the command, and the word that it is to keep.
    pub(super) fn prepare(
        &self,
        job: Job,
        random: &mut Rng,
    ) -> Result<(Command, Option<(Job, String)>)> {
        let session = random.usize(..SESSIONS);
        let word = format!("walrus{}x", self.next.fetch_add(1, Relaxed));
        let own = |arguments: &[&str]| self.command("own", arguments);
        let command = match job {
            Job::Scan => self.add_turn(session).map(|_| own(&["scan", "--all"]))?,
            Job::Search => own(&["search", "upload", "tests"]),
            Job::Hook => {
                let event = random.choice([
                    "SessionStart",
                    "UserPromptSubmit",
                    "Stop",
                    "PreCompact",
                    "SessionEnd",
                ]);
                let input = json!({
                    "hook_event_name": event, "session_id": id_of(session), "transcript_path": self.add_turn(session)?,
                    "cwd": self.path("shop"), "source": "startup", "prompt": "Why do the upload tests fail?",
                });
                with_input(own(&["hook", "claude"]), &input.to_string())?
            }
            Job::Remember => own(&["remember", &word]),
            Job::Note => own(&["note", &word]),
            Job::Setup if random.bool() => own(&["setup", "claude", "codex", "--yes"]),
            Job::Setup => own(&["disconnect", "claude", "codex", "--yes"]),
            Job::Sync => self.command(
                if random.bool() { "own" } else { "other" },
                &["sync", "../remote", "--yes"],
            ),
        };
        let promise =
            if matches!(job, Job::Remember | Job::Note) { Some((job, word)) } else { None };
        Ok((command, promise))
    }

    /// For a run that ended by itself.
    pub(super) fn settle(
        &self,
        command: &Command,
        output: &Output,
        promise: Option<(Job, String)>,
    ) -> Result<()> {
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success() && !said.contains("damaged"),
            "{command:?} ended with {}: {said}",
            output.status
        );
        self.promised.lock().ok().context("a thread panicked")?.extend(promise);
        Ok(())
    }

    /// Returns how many writes had been acknowledged.
    pub(super) fn check(&self) -> Result<usize> {
        wait_for_background(&self.path("own/store"))?;
        for store in ["own", "other", "fresh"] {
            let arguments: &[&str] =
                if store == "fresh" { &["scan", "--all"] } else { &["sync", "../remote", "--yes"] };
            for arguments in [arguments, &["scan", "--all", "--check"]] {
                let mut command = self.command(store, arguments);
                let output = command.output()?;
                self.settle(&command, &output, None)?;
            }
            let database = rusqlite::Connection::open(self.path(store).join("store/segue.db"))?;
            let verdict: String =
                database.query_row("PRAGMA integrity_check", [], |row| row.get(0))?;
            ensure!(verdict == "ok", "the store {store} is not whole: {verdict}");
        }
        let fresh = self.history("fresh")?;
        for store in ["own", "other"] {
            let differs = self.history(store)?.iter().zip(&fresh).position(|(a, b)| a != b);
            if let Some(part) = differs {
                let part = if part < SESSIONS { id_of(part) } else { "the search".into() };
                bail!(
                    "{store} differs from a fresh scan in {part}; see {}",
                    self.keep()?.display()
                );
            }
        }

        let memories = ["own", "other"].map(|store| {
            self.json(store, &["memory", "list", "--all"]).map(|list| list.to_string())
        });
        let [own, other] = memories;
        let memories = [own?, other?];
        let mut journal = String::new();
        for file in walkdir::WalkDir::new(self.path("shop/.segue")).into_iter().flatten() {
            journal += &fs::read_to_string(file.path()).unwrap_or_default();
        }
        let promised = self.promised.lock().ok().context("a thread panicked")?;
        for (job, word) in promised.iter() {
            let is_kept = if *job == Job::Note {
                journal.contains(word)
            } else {
                memories.iter().all(|all| all.contains(word))
            };
            ensure!(is_kept, "{word} is missing, though {job:?} acknowledged it");
        }
        self.json("own", &["disconnect", "--all", "--yes"])?;
        let settings = fs::read_to_string(self.path("shop").join(SETTINGS.0))?;
        ensure!(settings == SETTINGS.1, "the user's settings have become {settings}");
        Ok(promised.len())
    }

    /// Every session's events, and the hits of a search that goes through the index.
    fn history(&self, store: &str) -> Result<Vec<Value>> {
        let search = self.json(
            store,
            &["search", "--all", "--only=sessions", "--limit=500", "upload", "tests"],
        )?;
        let hits = search["hits"].as_array().context("it has no hits")?.iter();
        let mut hits =
            Vec::from_iter(hits.map(|hit| format!("{} {}", hit["session"], hit["line"])));
        hits.sort();
        ensure!(
            hits.len() >= SESSIONS && search["complete"] == true,
            "the search in {store} gave {search}"
        );
        let events = (0..SESSIONS)
            .map(|session| Ok(self.json(store, &["show", &id_of(session)])?["events"].take()));
        events.chain([Ok(hits.into())]).collect()
    }

    /// In two writes, so that a reader can meet half a line.
    fn add_turn(&self, session: usize) -> Result<PathBuf> {
        let path = self.path(&format!(".claude/projects/shop/{}.jsonl", id_of(session)));
        let mut tails = self.tails.lock().ok().context("a thread panicked")?;
        let mut lines = String::new();
        for message in crate::bench::turn(&format!("{:08x}", self.next.fetch_add(1, Relaxed))) {
            let uuid = self.next.fetch_add(1, Relaxed).to_string();
            let record = json!({
                "parentUuid": tails[session].replace(uuid.clone()), "uuid": uuid, "type": message["role"], "message": message,
                "cwd": self.path("shop"), "sessionId": id_of(session), "timestamp": jiff::Timestamp::now(),
            });
            lines += &format!("{record}\n");
        }
        let mut file = File::options().create(true).append(true).open(&path)?;
        let (start, end) = lines.split_at(lines.len() / 2);
        file.write_all(start.as_bytes())?;
        file.write_all(end.as_bytes())?;
        Ok(path)
    }

    /// The store `other` is another machine's, and sees no transcript.
    fn command(&self, store: &str, arguments: &[&str]) -> Command {
        let mut command =
            in_home(&self.segue.program, &self.path(if store == "other" { store } else { "" }));
        command.env("SEGUE_HOME", self.path(store)).current_dir(self.path("shop")).args(arguments);
        command
    }

    fn json(&self, store: &str, arguments: &[&str]) -> Result<Value> {
        Ok(serde_json::from_slice(&stdout(self.command(store, arguments).arg("--json"))?)?)
    }

    /// Moves the home to where it will not be deleted.
    fn keep(&self) -> Result<PathBuf> {
        let kept = self.home.path().with_extension("failed");
        fs::rename(self.home.path(), &kept)?;
        Ok(kept)
    }

    fn path(&self, path: &str) -> PathBuf {
        self.home.path().join(path)
    }
}

fn id_of(session: usize) -> String {
    format!("{session:08}-0000-4000-8000-000000000000")
}
