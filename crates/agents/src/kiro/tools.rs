//! Kiro's tools and prompts, which are much the same in all of its stores.

use std::borrow::Cow;

use segue_session::{CallId, Kind, Outcome};
use serde::{Deserialize, Serialize};

use crate::json::{self, Fields};
use crate::markup::{number_after, take_elements};
use crate::output::Output;
use crate::proposal::Proposal;
use crate::recent::Recent;
use crate::todos::Todos;
use crate::tools::{CallKind, Tools};

pub(super) const TOOLS: Tools = Tools {
    shells: &["shell", "execute_bash", "execute_pwsh", "execute_cmd"],
    writes: &["write", "fs_write", "fs_append", "str_replace"],
    deletes: &["delete_file"],
    questions: &["user_input"],
    delegates: &["subagent", "use_subagent", "invoke_sub_agent"],
    folder: &["working_dir", "cwd"],
    path: &["path", "targetFile", "filePath"],
    ..Tools::NONE
};

/// What the program sends, before the plan, once the planning agent has handed over.
const BEFORE_PLAN: &str = "Implement this plan:\n";

/// How the result of a declined call begins. A reason may follow.
const DENIAL: &str = "Tool use was denied by the user.";
const STOCK_REASON: &str = "User denied tool execution";

/// The reader's state for tool calls.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Calls {
    /// The calls that wait for a result.
    open: Recent<CallId, CallKind>,
    /// The last call that handed a plan over.
    handover: Option<CallId>,
    proposal: Proposal,
    todos: Todos,
}

impl Calls {
    pub(super) fn call(&mut self, id: &str, tool: &str, json: &str, out: &mut Output<'_>) {
        let id = CallId::of(id);
        self.open.insert(id, TOOLS.call(id, tool, json, out));
        match tool {
            "todo_list" => self.change_todos(&Fields::parse(json), out),
            "switch_to_execution" => {
                self.handover = Some(id);
                self.proposal.propose(Some(&Fields::parse(json).string("plan")), out);
            }
            _ => {}
        }
    }

    pub(super) fn is_command(&self, id: &str) -> bool {
        self.open.get(&CallId::of(id)) == Some(&CallKind::Command)
    }

    /// Emits a message in the user's role, which may be the program's own that starts work on a plan.
    pub(super) fn prompt(&mut self, text: &str, out: &mut Output<'_>) {
        match without_hooks(text, out).trim() {
            sent if sent.strip_prefix(BEFORE_PLAN).is_some_and(|plan| self.proposal.is(plan)) => {
                self.proposal.approve(None, out)
            }
            typed => out.prompt(typed),
        }
    }

    fn change_todos(&mut self, arguments: &Fields<'_>, out: &mut Output<'_>) {
        match &*arguments.string("command") {
            "create" => {
                self.todos = Todos::default();
                for (number, task) in (1..).zip(arguments.list("tasks")) {
                    self.todos.set(&number.to_string(), &task.string("task_description"), "");
                }
            }
            "complete" => {
                let ids = arguments.items("completed_task_ids");
                for id in &ids {
                    self.todos.set(id.get().trim_matches('"'), "", "completed");
                }
            }
            _ => return,
        }
        self.todos.emit(out);
    }

    /// Emits a call's result. `blocks` are the JSON of its parts, each text or an object. Kiro
    /// records success even for a command that fails.
    pub(super) fn result(
        &mut self,
        id: &str,
        given: Outcome,
        blocks: &[Cow<'_, str>],
        out: &mut Output<'_>,
    ) {
        let objects: Vec<Fields<'_>> = blocks.iter().map(|block| Fields::parse(block)).collect();
        let command = objects.iter().find(|object| object.has("exit_status"));

        let outcome = match command {
            Some(command) if given == Outcome::Succeeded => {
                let status = command.embedded("exit_status");
                let code = status
                    .parse()
                    .ok()
                    .or_else(|| number_after(&status, "exit status: "))
                    .or_else(|| number_after(&status, "exit code: "));
                code.map_or(Outcome::Interrupted, Outcome::of_exit_code)
            }
            None if objects.iter().any(|object| object.has("stdout")) => {
                out.lacks("command's result", "exit_status");
                Outcome::Unknown
            }
            _ => given,
        };
        let text = match command {
            Some(command) => {
                json::join(["stdout", "stderr"].iter().filter_map(|name| command.first(&[name])))
            }
            None => json::join(blocks.iter().map(|block| json::spelled(block))),
        };
        let id = CallId::of(id);
        let kind = self.open.take(&id).unwrap_or(CallKind::Other);
        if outcome != Outcome::Succeeded
            && let Some(reason) = text.strip_prefix(DENIAL)
        {
            out.result(id, Outcome::Refused, "");
            let reason = reason.trim().trim_start_matches("Reason: ");
            if reason != STOCK_REASON {
                out.human(Kind::MID_TURN, reason);
            }
            return;
        }
        out.result(id, kind.outcome(outcome, &text), text);
        // Where the result gives a verdict, an approved plan comes back as the next prompt.
        let has_verdict = objects.iter().any(|object| object.has("approved"));
        if self.handover == Some(id) && outcome == Outcome::Succeeded && !has_verdict {
            self.proposal.approve(None, out);
        }
        // The tool answers with the whole list, which also shows what was added or removed.
        let listed = objects
            .iter()
            .map(|object| Todos::of(&object.list("tasks")))
            .find(|listed| !listed.is_empty());
        if let Some(listed) =
            listed.filter(|listed| !self.todos.is_empty() && *listed != self.todos)
        {
            listed.emit(out);
            self.todos = listed;
        }
    }
}

/// The text without what hooks added to it, which is emitted apart.
pub(super) fn without_hooks<'a>(text: &'a str, out: &mut Output<'_>) -> Cow<'a, str> {
    let (rest, added) = take_elements(text, "HOOK_INSTRUCTION");
    for text in added {
        out.hook_context(text);
    }
    rest
}

pub(super) fn prompt(text: &str, out: &mut Output<'_>) {
    let typed = without_hooks(text, out);
    out.prompt(&typed);
}
