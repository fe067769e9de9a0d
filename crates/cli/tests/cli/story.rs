//! Writes a Claude Code transcript, record by record.

use std::fs;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use segue_store::{Folder, Store};
use serde_json::{Value, json};

use crate::world::World;

#[derive(Clone)]
pub(crate) struct Story {
    pub(crate) id: String,
    /// The start of its records' uuids, which a fork keeps.
    family: u32,
    cwd: PathBuf,
    pub(crate) path: PathBuf,
    time: Timestamp,
    branch: &'static str,
    records: Vec<Value>,
    parent: Option<String>,
}

impl World {
    /// Its id begins with the number, written with eight digits.
    pub(crate) fn story(&self, number: u32, cwd: &str) -> Story {
        let id = format!("{number:08}-0000-4000-8000-000000000000");
        fs::create_dir_all(self.home.join(cwd)).expect("it can be made");
        Story {
            path: self.home.join(format!(".claude/projects/any/{id}.jsonl")),
            id,
            family: number,
            cwd: self.home.join(cwd),
            time: "2026-06-01T12:00:00Z".parse::<Timestamp>().expect("it is a time")
                + SignedDuration::from_hours(number.into()),
            branch: "main",
            records: Vec::new(),
            parent: None,
        }
    }

    /// Each hit of a search as `number:line`.
    pub(crate) fn hits(&self, arguments: &[&str]) -> Vec<String> {
        let search = self.json(&[&["search"], arguments].concat());
        let hits = search["hits"].as_array().expect("it has hits").iter();
        hits.map(|hit| format!("{}:{}", number(&hit["session"]), hit["line"])).collect()
    }

    /// The numbers of the sessions that `list` gives in this folder.
    pub(crate) fn listed(&self, folder: &str) -> Vec<u32> {
        let list = self.json(&["-C", folder, "list"]);
        list["sessions"]
            .as_array()
            .expect("it has sessions")
            .iter()
            .map(|session| number(&session["session"]))
            .collect()
    }

    pub(crate) fn store_holds(&self, text: &str) -> bool {
        // A long fold lies in several pages, and is unpacked only if it is read whole.
        let database = self.database();
        let mut folds = database.prepare("SELECT fold FROM folds").expect("there is a store");
        let mut folds =
            folds.query_map([], |row| row.get::<_, Vec<u8>>(0)).expect("it is a query").flatten();
        let holds = |fold: Vec<u8>| {
            String::from_utf8_lossy(&zstd::decode_all(&*fold).expect("it is whole")).contains(text)
        };
        folder_holds(&self.store(), text) || folds.any(holds)
    }

    pub(crate) fn opened(&self) -> Store {
        Store::open(&Folder(self.store())).expect("there is a store")
    }

    pub(crate) fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.store().join("segue.db")).expect("there is a store")
    }

    pub(crate) fn count(&self, sql: &str) -> i64 {
        self.database().query_row(sql, [], |row| row.get(0)).expect("it is one number")
    }
}

/// Whether the text is anywhere in the folder's files, as it is or in anything that zstd can unpack.
pub(crate) fn folder_holds(folder: &std::path::Path, text: &str) -> bool {
    let holds = |bytes: &[u8]| bytes.windows(text.len()).any(|window| window == text.as_bytes());
    let files = walkdir::WalkDir::new(folder).into_iter().flatten();
    files.filter_map(|file| fs::read(file.path()).ok()).any(|bytes| {
        let mut frames =
            (0..bytes.len()).filter(|at| bytes[*at..].starts_with(&[0x28, 0xb5, 0x2f, 0xfd]));
        let unpacked = |at: usize| {
            let mut text = Vec::new();
            let mut decoder = zstd::Decoder::new(&bytes[at..]).expect("it starts").single_frame();
            let _ = std::io::Read::read_to_end(&mut decoder, &mut text);
            text
        };
        holds(&bytes) || frames.any(|at| holds(&unpacked(at)))
    })
}

pub(crate) fn number(session: &Value) -> u32 {
    let digits = session.as_str().and_then(|name| name.split_once(':')?.1.get(..8));
    digits.and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

/// About so many bytes of words that are the same for the same seed, and compress badly.
pub(crate) fn filler(seed: u32, bytes: usize) -> String {
    let word = |index: usize| {
        format!(
            "w{} ",
            (index as u32 + 1).wrapping_mul(seed * 2 + 1).wrapping_mul(2_654_435_761) >> 12
        )
    };
    (0..bytes / 8).map(word).collect()
}

impl Story {
    fn record(mut self, kind: &str, content: Value) -> Self {
        let uuid = format!("{}-{}", self.family, self.records.len());
        self.time += SignedDuration::from_secs(10);
        self.records.push(json!({
            "parentUuid": self.parent.replace(uuid.clone()), "uuid": uuid, "type": kind, "cwd": self.cwd,
            "sessionId": self.id, "gitBranch": self.branch, "timestamp": self.time, "message": {"content": content},
        }));
        self
    }

    pub(crate) fn user(self, text: &str) -> Self {
        self.record("user", json!(text))
    }

    pub(crate) fn agent(self, text: &str) -> Self {
        self.record("assistant", json!(text))
    }

    /// Two lines: the call and its result.
    pub(crate) fn call(self, name: &str, input: Value, output: &str) -> Self {
        let id = format!("call-{}", self.records.len());
        self.record(
            "assistant",
            json!([{"type": "tool_use", "id": id, "name": name, "input": input}]),
        )
        .record("user", json!([{"type": "tool_result", "tool_use_id": id, "content": output}]))
    }

    pub(crate) fn run(self, command: &str, output: &str) -> Self {
        self.call("Bash", json!({"command": command}), output)
    }

    pub(crate) fn fail(self, command: &str, output: &str) -> Self {
        self.run(command, &format!("Exit code 1\n{output}")).amend(
            "/message/content/0",
            "is_error",
            json!(true),
        )
    }

    pub(crate) fn limit(self) -> Self {
        self.agent("Usage limit reached.").amend("", "isApiErrorMessage", json!(true))
    }

    pub(crate) fn compacted(self, summary: &str) -> Self {
        self.user(summary).amend("", "isCompactSummary", json!(true))
    }

    /// A hook has put this before the model.
    pub(crate) fn told(self, text: &str) -> Self {
        self.record("attachment", Value::Null).amend(
            "",
            "attachment",
            json!({"type": "hook_additional_context", "content": [text]}),
        )
    }

    /// It begins with a plan that was accepted in another session, with the context cleared.
    pub(crate) fn carrying_out(self, plan: &str, planning: &Story) -> Self {
        let path = planning.path.display();
        let text = format!(
            "Implement the following plan:\n\n{plan}\n\nFor details from before, read the full transcript at: {path}"
        );
        self.user(&text).amend("", "planContent", json!(plan))
    }

    fn amend(mut self, object: &str, key: &str, value: Value) -> Self {
        self.records
            .last_mut()
            .and_then(|record| record.pointer_mut(object))
            .expect("it is there")[key] = value;
        self
    }

    /// It begins so many minutes before the tests' clock.
    pub(crate) fn ago(self, minutes: i64) -> Self {
        Self {
            time: crate::world::NOW.parse::<Timestamp>().expect("it is a time")
                - SignedDuration::from_mins(minutes),
            ..self
        }
    }

    pub(crate) fn edit(self, path: &str, old: &str, new: &str) -> Self {
        let input = json!({"file_path": self.cwd.join(path), "old_string": old, "new_string": new});
        self.call("Edit", input, "Updated.")
    }

    pub(crate) fn at(self, time: &str) -> Self {
        Self { time: time.parse().expect("it is a time"), ..self }
    }

    pub(crate) fn on(self, branch: &'static str) -> Self {
        Self { branch, ..self }
    }

    /// The next record follows this line.
    pub(crate) fn rewind_to(self, line: usize) -> Self {
        Self { parent: self.records[line - 1]["uuid"].as_str().map(str::to_owned), ..self }
    }

    /// A new session with a copy of this one's records, as `/branch` makes.
    pub(crate) fn fork(&self, number: u32) -> Self {
        let id = format!("{number:08}-0000-4000-8000-000000000000");
        let mut fork =
            Self { path: self.path.with_file_name(format!("{id}.jsonl")), id, ..self.clone() };
        for record in &mut fork.records {
            (record["sessionId"], record["forkedFrom"]) =
                (json!(fork.id), json!({"sessionId": self.id}));
        }
        fork
    }

    pub(crate) fn text(&self) -> String {
        self.records.iter().map(|record| format!("{record}\n")).collect()
    }

    pub(crate) fn save(self) -> Self {
        fs::create_dir_all(self.path.parent().expect("it has a folder")).expect("it can be made");
        fs::write(&self.path, self.text()).expect("it can be written");
        self
    }

    pub(crate) fn delete(&self) {
        fs::remove_file(&self.path).expect("it was saved");
    }
}
