//! Copilot Chat's tool calls. An answer shows that one ran, and the model's own rounds have its arguments and result.

use std::borrow::Cow;

use segue_session::{CallId, Outcome};

use super::terminals;
use crate::background::{Background, TaskId};
use crate::json::{self, Fields};
use crate::output::Output;
use crate::todos::Todos;
use crate::tools::{CallKind, Tools};

/// How deep a result's tree is read. It is deeper than any real one.
const MAX_DEPTH: usize = 24;

pub(super) const TOOLS: Tools = Tools {
    writes: &[
        "create_file",
        "replace_string_in_file",
        "multi_replace_string_in_file",
        "insert_edit_into_file",
        "edit_notebook_file",
    ],
    patches: &["apply_patch"],
    path: &["filePath"],
    own_folders: &["/workspaceStorage/", "/globalStorage/"],
    ..WITHOUT_EDITS
};

/// The tools without those that edit. An answer lists the edits that were really made apart from
/// the calls that asked for them.
const WITHOUT_EDITS: Tools = Tools {
    shells: &["run_in_terminal"],
    questions: &["vscode_askQuestions"],
    delegates: &["runSubagent"],
    ..Tools::NONE
};

/// The calls and results in the model's own rounds of one request.
pub(super) struct Rounds<'a> {
    /// The calls that no invocation has been paired with yet.
    calls: Vec<Fields<'a>>,
    results: Fields<'a>,
}

impl<'a> Rounds<'a> {
    pub(super) fn of(metadata: &Fields<'a>) -> Self {
        let calls = metadata
            .list("toolCallRounds")
            .iter()
            .flat_map(|round| round.list("toolCalls"))
            .collect();
        Self { calls, results: metadata.object("toolCallResults") }
    }

    /// Emits an invocation and its result. `is_waiting` if the request waits for the user to allow
    /// something.
    pub(super) fn invoked(
        &mut self,
        invocation: &Fields<'_>,
        is_waiting: bool,
        terminals: &mut Background,
        out: &mut Output<'_>,
    ) {
        let id = CallId::at(out.line(), 0);
        let tool = out.needed(invocation, "toolId", "tool call");
        let details = invocation.object("toolSpecificData");
        // The two lists share no ids, and spell names differently.
        let index = self.calls.iter().position(|call| is_same_tool(&tool, &call.string("name")));
        let call = index.map(|index| self.calls.remove(index)).unwrap_or_default();
        let name = call.first(&["name"]).unwrap_or(tool);
        let arguments = call.embedded("arguments");
        let line = details
            .object("commandLine")
            .first(&["userEdited", "toolEdited", "original"])
            .or_else(|| details.first(&["command"]));
        let is_command = line.is_some() || WITHOUT_EDITS.shells.contains(&&*name);
        let kind = match line {
            Some(line) => {
                out.command(id, &name, crate::editor::path_in(&details, "cwd"), line);
                CallKind::Command
            }
            None if arguments.is_empty() => {
                let said = invocation
                    .first(&["invocationMessage"])
                    .unwrap_or_else(|| invocation.object("invocationMessage").string("value"));
                WITHOUT_EDITS.call(id, &name, &said, out)
            }
            None => WITHOUT_EDITS.call(id, &name, &arguments, out),
        };
        let is_refused = (is_waiting && !invocation.has("isConfirmed"))
            || invocation.get("isConfirmed") == Some(false)
            || matches!(invocation.object("isConfirmed").get("type"), Some(0 | 5));
        let outcome = match details.object("terminalCommandState").get("exitCode") {
            _ if is_refused => Outcome::Refused,
            Some(code) => Outcome::of_exit_code(code),
            None if invocation.object("resultDetails").is("isError") => Outcome::Failed(None),
            None if !invocation.is("isComplete") => return,
            None if is_command => match terminals::running_in(&self.result(&call)) {
                Some(terminal) => {
                    terminals.start(terminal, id);
                    Outcome::Running
                }
                None => Outcome::Unknown,
            },
            None => Outcome::Succeeded,
        };
        let printed = details.object("terminalCommandOutput").first(&["text"]);
        let output = printed.unwrap_or_else(|| self.result(&call));
        out.result(id, kind.outcome(outcome, &output), output);
        let arguments = Fields::parse(&arguments);
        if name == "kill_terminal" && outcome == Outcome::Succeeded {
            terminals.report(TaskId::of(&arguments.string("id")), Outcome::Interrupted, "", out);
        }
        if let Some(holder) =
            [&details, &arguments].into_iter().find(|holder| holder.has("todoList") && !is_refused)
        {
            Todos::of(&holder.list("todoList")).emit(out);
        }
    }

    /// What the model was told of a call.
    fn result(&self, call: &Fields<'_>) -> Cow<'a, str> {
        let content = self.results.object(&call.string("id")).list("content");
        json::join(content.iter().map(|part| {
            part.first(&["value"])
                .unwrap_or_else(|| gathered(&part.at("value", &["node"]), 0).into())
        }))
    }
}

fn is_same_tool(shown: &str, called: &str) -> bool {
    let letters = |name: &str| name.trim_start_matches("copilot_").replace('_', "").to_lowercase();
    let other = match shown {
        "copilot_findTextInFiles" => "grep_search",
        "copilot_findFiles" => "file_search",
        "copilot_searchCodebase" => "semantic_search",
        "copilot_listDirectory" => "list_dir",
        _ => shown,
    };
    letters(called).starts_with(&letters(other))
}

fn gathered(node: &Fields<'_>, depth: usize) -> String {
    let mut text = node.string("text").into_owned();
    if depth < MAX_DEPTH {
        for child in node.list("children") {
            text += &gathered(&child, depth + 1);
        }
    }
    text
}
