//! Writes Claude Code's transcripts.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::world::World;

#[derive(Clone)]
pub(crate) struct Transcript {
    pub(crate) id: String,
    pub(crate) path: PathBuf,
    pub(crate) branch: String,
    cwd: PathBuf,
    time: Timestamp,
    /// The fields that make each record a subagent's.
    sidechain: Option<(String, String)>,
    records: Vec<Value>,
    parent: Option<Value>,
}

impl Transcript {
    /// A session that began half an hour ago. Its id begins with the number, written with eight digits.
    pub(crate) fn new(world: &World, number: usize, project: &str) -> Self {
        let id = format!("{number:08}-0000-4000-8000-000000000000");
        Self {
            path: world.home.join(format!(".claude/projects/any/{id}.jsonl")),
            id,
            branch: "main".into(),
            cwd: world.home.join(project),
            time: world.now - SignedDuration::from_mins(30),
            sidechain: None,
            records: Vec::new(),
            parent: None,
        }
    }

    /// A subagent of this session, which works in `project`. Its file lies beside its parent's, as old versions kept it.
    pub(crate) fn subagent(&self, world: &World, agent_id: &str, project: &str) -> Self {
        let id = format!("agent-{agent_id}");
        Self {
            path: self.path.with_file_name(format!("{id}.jsonl")),
            id,
            sidechain: Some((self.id.clone(), agent_id.into())),
            ..Self::new(world, 0, project)
        }
    }

    fn record(&mut self, kind: &str, content: Value) -> &mut Value {
        let uuid = json!(format!("{}-{}", self.id, self.records.len()));
        self.time += SignedDuration::from_secs(3);
        let mut record = json!({
            "parentUuid": self.parent.replace(uuid.clone()), "uuid": uuid, "type": kind, "cwd": self.cwd,
            "sessionId": self.id, "gitBranch": self.branch, "timestamp": self.time, "message": {"content": content},
        });
        if let Some((session, agent)) = &self.sidechain {
            record["isSidechain"] = json!(true);
            record["sessionId"] = json!(session);
            record["agentId"] = json!(agent);
        }
        self.records.push(record);
        self.records.last_mut().unwrap()
    }

    pub(crate) fn user(&mut self, text: &str) -> &mut Self {
        self.record("user", json!(text));
        self
    }

    pub(crate) fn agent(&mut self, text: &str) -> &mut Self {
        self.record("assistant", json!(text));
        self
    }

    /// Returns the record of the result.
    pub(crate) fn call(&mut self, name: &str, input: Value, output: &str) -> &mut Value {
        let id = format!("call-{}", self.records.len());
        self.record(
            "assistant",
            json!([{"type": "tool_use", "id": id, "name": name, "input": input}]),
        );
        self.record("user", json!([{"type": "tool_result", "tool_use_id": id, "content": output}]))
    }

    pub(crate) fn run(&mut self, command: &str, output: &str) -> &mut Self {
        self.call("Bash", json!({"command": command}), output);
        self
    }

    pub(crate) fn fail(&mut self, command: &str, output: &str) -> &mut Self {
        let result =
            self.call("Bash", json!({"command": command}), &format!("Exit code 1\n{output}"));
        result["message"]["content"][0]["is_error"] = json!(true);
        self
    }

    pub(crate) fn edit(&mut self, path: &str, text: &str) -> &mut Self {
        let input =
            json!({"file_path": self.cwd.join(path), "old_string": "a", "new_string": text});
        self.call("Edit", input, "Updated.");
        self
    }

    /// Says that the subagent with this id has reported.
    pub(crate) fn delegate(&mut self, agent_id: &str) -> &mut Self {
        let result =
            self.call("Task", json!({"description": "Look", "prompt": "Look at it."}), "Done.");
        result["toolUseResult"] = json!({"agentId": agent_id, "status": "completed"});
        self
    }

    /// Begins with a plan that was accepted in another session.
    pub(crate) fn carry_out(&mut self, plan: &str, planning: &Self) -> &mut Self {
        let path = planning.path.display();
        let text = format!(
            "Implement the following plan:\n\n{plan}\n\nFor details, read the full transcript at: {path}"
        );
        self.record("user", json!(text))["planContent"] = json!(plan);
        self
    }

    pub(crate) fn compact(&mut self, summary: &str) -> &mut Self {
        self.record("user", json!(summary))["isCompactSummary"] = json!(true);
        self
    }

    pub(crate) fn limit(&mut self) -> &mut Self {
        self.record("assistant", json!("Usage limit reached."))["isApiErrorMessage"] = json!(true);
        self
    }

    /// The next record follows the one so many before the last.
    pub(crate) fn rewind(&mut self, records: usize) -> &mut Self {
        let kept = self.records.len().saturating_sub(records + 1);
        self.parent = self.records.get(kept).map(|record| record["uuid"].clone());
        self
    }

    pub(crate) fn text(&self) -> String {
        self.records.iter().map(|record| format!("{record}\n")).collect()
    }

    pub(crate) fn save(&self, world: &World) {
        world.write(&self.path, &self.text());
    }
}
