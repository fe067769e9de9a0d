//! No sequence of refreshes, kills, upgrades and changes to a transcript lowers what can be recovered.
//! A pointer keeps its meaning, and a part says that it is one.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::collections::BTreeSet;
use std::fs;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::UNIX_EPOCH;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use segue_agents::Environment;
use segue_config::{Folders, Invocation};
use segue_history::{Budget, History, Progress, Selection, Urgency, Visibility};
use segue_session::{Event, LineRange, Redacted, SessionName};
use segue_store::{Folder, LastRead, SessionUpdate, Store, StoredSession, Versions};
use serde_json::json;
use tempfile::TempDir;

const SEEDS: u64 = 8;
const STEPS: u32 = 60;
const ID: &str = "00000001-0000-4000-8000-000000000000";

/// A line and the words on it.
type Quotation = (u32, String);

#[test]
fn what_was_archived_stays_at_its_pointer() {
    let mut seen = Seen::default();
    for seed in 0..SEEDS {
        let mut world = World::new(seed);
        for _ in 0..STEPS {
            world.step();
            world.check(&mut seen);
        }
        world.delete();
        world.check(&mut seen);
    }
    assert!(seen.superseded > 0 && seen.staged > 0 && seen.parts > 0, "{seen:?}");
}

/// How often the runs came to each of the states that the law is about.
#[derive(Debug, Default)]
struct Seen {
    superseded: u32,
    staged: u32,
    parts: u32,
}

/// A home with one session, and what the law promises of it.
struct World {
    home: TempDir,
    random: Rng,
    now: Timestamp,
    /// The steps so far, for the message of a failure.
    log: String,
    /// The text of each record of the transcript.
    records: Vec<String>,
    backups: Vec<Vec<String>>,
    words_used: u32,
    /// All that any published generation has held.
    archived: BTreeSet<Quotation>,
    /// The reading of the published generation was broken off.
    is_part: bool,
}

/// Ends a refresh after so many batches, as a kill would.
struct Kill(AtomicU32);

impl Progress for Kill {
    fn advance(&self, _bytes: u64) {
        if self.0.fetch_sub(1, Ordering::Relaxed) == 1 {
            resume_unwind(Box::new(Kill(0.into())));
        }
    }
}

impl World {
    fn new(seed: u64) -> Self {
        let mut world = Self {
            home: TempDir::new().unwrap(),
            random: Rng::with_seed(seed),
            now: "2026-06-01T12:00:00Z".parse().unwrap(),
            log: format!("seed {seed}:"),
            records: Vec::new(),
            backups: Vec::new(),
            words_used: 0,
            archived: BTreeSet::new(),
            is_part: false,
        };
        world.append(12);
        world
    }

    fn step(&mut self) {
        self.now += SignedDuration::from_secs(self.random.i64(1..100_000));
        let at = self.random.usize(..self.records.len().max(1));
        let has_records = !self.records.is_empty();
        let step = match self.random.u8(..24) {
            0..3 => {
                let count = self.random.usize(1..8);
                self.append(count);
                "append"
            }
            3 if has_records => {
                self.records[at] = self.new_text();
                self.save(0);
                "reword"
            }
            4 if has_records => {
                self.records[at] += " and more";
                self.save(0);
                "extend"
            }
            5 if has_records => {
                self.records.remove(at);
                self.save(0);
                "remove a line"
            }
            6 => {
                self.records.truncate(at);
                self.save(0);
                "cut"
            }
            7 => {
                self.records.truncate(at);
                self.save(500);
                "zero the tail"
            }
            8 => {
                self.records = self.random.choice(&self.backups).unwrap().clone();
                self.save(0);
                "put a copy back"
            }
            9 => {
                self.delete();
                "delete"
            }
            10 => {
                self.outdate();
                "upgrade"
            }
            11 => {
                self.refresh(Budget { is_best_effort: true, ..Budget::unlimited() });
                "best effort"
            }
            12..17 => {
                let kill = Kill(self.random.u32(1..4).into());
                self.refresh(Budget { progress: &kill, ..Budget::unlimited() });
                "kill"
            }
            17..19 => {
                self.append(10);
                self.refresh(Budget { progress: &Kill(1.into()), ..Budget::unlimited() });
                if self.random.bool() {
                    fs::write(self.path(), "").unwrap();
                    self.refresh(Budget::unlimited());
                }
                self.delete();
                "grow, kill and delete"
            }
            19 => {
                let tail = self.records.split_off(at);
                self.save(0);
                self.refresh(Budget::unlimited());
                self.records.extend(tail);
                self.save(0);
                self.refresh(Budget::unlimited());
                self.check_caught_up();
                "lose the tail for a while"
            }
            20 if self.path().exists() => {
                self.refresh(Budget::unlimited());
                self.append(10);
                self.look_with_no_time();
                self.delete();
                self.is_part = true;
                "grow, be seen and delete"
            }
            _ => {
                self.refresh(Budget::unlimited());
                self.check_caught_up();
                "refresh"
            }
        };
        self.log += &format!(" {step},");
    }

    fn new_text(&mut self) -> String {
        self.words_used += 1;
        format!("Word {}.", self.words_used)
    }

    fn append(&mut self, count: usize) {
        for _ in 0..count {
            let text = self.new_text();
            self.records.push(text);
        }
        self.save(0);
    }

    /// Writes the records, and so many zeroes after them.
    fn save(&mut self, zeroes: usize) {
        let mut bytes = Vec::new();
        for (index, text) in self.records.iter().enumerate() {
            let record = json!({
                "type": if index % 2 == 0 { "user" } else { "assistant" },
                "uuid": index.to_string(), "parentUuid": index.checked_sub(1).map(|last| last.to_string()),
                "sessionId": ID, "cwd": self.home.path(), "timestamp": "2026-06-01T12:00:00Z",
                "message": {"content": text},
            });
            bytes.extend(format!("{record}\n").bytes());
        }
        bytes.resize(bytes.len() + zeroes, 0);
        let path = self.path();
        let modified = UNIX_EPOCH + self.now.as_duration().unsigned_abs();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
        self.backups.push(self.records.clone());
    }

    fn delete(&self) {
        if self.path().exists() {
            fs::remove_file(self.path()).unwrap();
        }
    }

    /// Makes it look as if a segue with one lower version had read the session.
    fn outdate(&mut self) {
        let store = self.store();
        let Some(archived) = store.archived(&name()).unwrap() else { return };
        let stored = archived.stored;
        let versions = match self.random.u8(..3) {
            0 => Versions { reader: 1, ..stored.source.versions },
            1 => Versions { digest: 1, ..stored.source.versions },
            _ => Versions { redaction: 0, ..stored.source.versions },
        };
        let batch = store.append(&stored).unwrap();
        let update = SessionUpdate {
            cursor: store.cursor(&stored).unwrap(),
            checkout: stored.checkout.and_then(|id| store.checkout(id).unwrap()),
            name: stored.name,
            source: LastRead { versions, ..stored.source },
            metadata: stored.metadata,
            parsed: Redacted::new(archived.parsed),
            files: Vec::new(),
            fixes: Vec::new(),
            lost: None,
            fold: None,
        };
        store.commit(batch, update).unwrap();
    }

    fn refresh(&mut self, budget: Budget<'_>) {
        let before = self.published();
        let budget = Budget { batch_bytes: self.random.u64(100..1500), ..budget };
        let history = self.history();
        let refresh = || history.refresh(&Selection::Named(vec![name()]), &budget).unwrap();
        match catch_unwind(AssertUnwindSafe(refresh)) {
            Ok(coverage) => assert!(coverage.failure.is_none(), "{}", self.log),
            Err(panic) if panic.is::<Kill>() => {}
            Err(panic) => resume_unwind(panic),
        }
        let after = self.published();
        if after != before {
            self.is_part = after != self.transcript();
        }
        self.archived.extend(after);
    }

    /// Has a command see the transcript, in one of the two ways, and archive none of it.
    fn look_with_no_time(&mut self) {
        let config = self.home.path().join("config/config.toml");
        fs::create_dir_all(config.parent().unwrap()).unwrap();
        fs::write(&config, "refresh_seconds = 0").unwrap();
        let history = self.history();
        if self.random.bool() {
            history.refresh_session(&name()).unwrap();
        } else {
            let budget = Budget::best_effort(&history.invocation().config);
            history.refresh(&Selection::All, &budget).unwrap();
        }
        fs::remove_file(config).unwrap();
    }

    /// Everything that was ever archived is at its line, whether the transcript or the archive answers.
    fn check(&self, seen: &mut Seen) {
        let Some(stored) = self.stored() else { return };
        let history = self.history();
        let source = history.view().source(&name()).unwrap().unwrap();
        let mut given = Vec::new();
        source.read(&mut collect(&mut given)).unwrap();
        let superseded = source.superseded(LineRange::ALL, &|_| true).unwrap();
        given.extend(superseded.iter().map(|event| quotation(event)));
        for (line, words) in &self.archived {
            let is_there = |(at, text): &Quotation| at == line && text.starts_with(words);
            assert!(given.iter().any(is_there), "L{line} lost {words:?} after {}", self.log);
        }
        let distinct = BTreeSet::from_iter(&given);
        assert_eq!(distinct.len(), given.len(), "something is there twice after {}", self.log);
        if self.is_part && source.is_archive() {
            assert!(source.is_partial(), "a part passes for the whole after {}", self.log);
            seen.parts += 1;
        }
        seen.superseded += u32::from(stored.superseded.events > 0);
        seen.staged += u32::from(self.store().staged(&stored).unwrap().is_some());
    }

    /// After a whole refresh, the published generation is the transcript, and only the rest is superseded.
    fn check_caught_up(&self) {
        if !self.path().exists() || self.records.is_empty() {
            return;
        }
        let stored = self.stored().unwrap();
        let transcript = self.transcript();
        assert_eq!(self.published(), transcript, "{}", self.log);
        assert!(!stored.source.is_partial(), "{}", self.log);
        assert!(self.store().staged(&stored).unwrap().is_none(), "{}", self.log);
        let mut superseded = Vec::new();
        self.store().read_superseded(&stored, LineRange::ALL, collect(&mut superseded)).unwrap();
        for (line, words) in superseded {
            let is_copy = |(at, text): &Quotation| *at == line && text.starts_with(&words);
            assert!(!transcript.iter().any(is_copy), "L{line} is kept twice after {}", self.log);
        }
    }

    fn transcript(&self) -> Vec<Quotation> {
        (1..).zip(self.records.clone()).collect()
    }

    fn published(&self) -> Vec<Quotation> {
        let mut events = Vec::new();
        if let Some(stored) = self.stored() {
            self.store().read(&stored, 0, &mut collect(&mut events)).unwrap();
        }
        events
    }

    fn stored(&self) -> Option<StoredSession> {
        self.store().stored(&name()).unwrap()
    }

    fn path(&self) -> PathBuf {
        self.home.path().join(format!(".claude/projects/any/{ID}.jsonl"))
    }

    fn store(&self) -> Store {
        Store::open(&Folder(self.home.path().join("store"))).unwrap()
    }

    /// A new run, which knows nothing of those before it.
    fn history(&self) -> History {
        let home = self.home.path();
        let environment = Environment { home: home.into(), ..Environment::default() };
        let folders = Folders { config: home.join("config"), store: home.join("store") };
        let invocation = Invocation::new(environment, folders, home.into(), self.now).unwrap();
        History::new(invocation, Visibility::Everything, Urgency::Normal)
    }
}

fn name() -> SessionName {
    SessionName::new("claude", ID)
}

fn quotation(event: &Event<'_>) -> Quotation {
    (event.line.0, event.text.to_string())
}

/// A sink that keeps each event that has words.
fn collect(into: &mut Vec<Quotation>) -> impl FnMut(Event<'_>) -> ControlFlow<()> {
    |event| {
        if !event.text.is_empty() {
            into.push(quotation(&event));
        }
        ControlFlow::Continue(())
    }
}
