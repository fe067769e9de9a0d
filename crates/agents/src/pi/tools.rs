//! Pi's tool calls, and those that a script makes, which only the script's result lists.

use std::borrow::Cow;

use segue_session::{Action, CallId, Change, FileChange, Kind, Notice, Outcome, text};
use serde::{Deserialize, Serialize};

use super::wire::Message;
use crate::json::Fields;
use crate::markup::number_after;
use crate::output::Output;
use crate::questions::Questions;
use crate::recent::Recent;
use crate::tools::CallKind;
use crate::{patch, services};

const SHELLS: [&str; 2] = ["bash", "powershell"];

/// The reader's state for tool calls.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tools {
    /// Shell commands that an MCP server is running.
    service_commands: Recent<CallId, ()>,
    /// Edits whose arguments name no file, such as a write to `conflict://1` in Oh My Pi.
    unnamed_edits: Recent<CallId, ()>,
    /// The questions of the last call that asked any.
    questions: Questions,
}

impl Tools {
    pub(super) fn call(
        &mut self,
        id: CallId,
        tool: &str,
        arguments: &Fields<'_>,
        out: &mut Output<'_>,
    ) {
        let action = match (tool, arguments.text("path")) {
            _ if SHELLS.contains(&tool) => {
                return out.command(id, tool, None, arguments.string("command"));
            }
            _ if tool.starts_with("mcp__") => {
                if services::call(id, tool, arguments, out) == CallKind::ServiceCommand {
                    self.service_commands.insert(id, ());
                }
                return;
            }
            ("edit" | "write", Some(path)) if !path.contains("://") => written(path.into_string()),
            ("edit" | "write" | "apply_patch", _) => {
                let files =
                    patch::files(&arguments.first(&["input", "patch"]).unwrap_or_default(), None);
                if files.is_empty() {
                    self.unnamed_edits.insert(id, ());
                    Action::Other
                } else {
                    Action::Edit(files)
                }
            }
            _ if is_question(tool) => {
                self.questions = Questions::of(arguments);
                Action::Question
            }
            _ if is_delegate(tool) => Action::Delegate,
            _ => Action::Other,
        };
        out.emit_lazily(Kind::Call { id, tool: tool.to_owned(), action }, || arguments.to_text());
    }

    pub(super) fn result(&mut self, message: &Message<'_>, output: &str, out: &mut Output<'_>) {
        if let Some(nested) = &message.nested_calls {
            self.nested(&nested.list("calls"), output, out);
        }
        let id = CallId::of(message.tool_call_id.as_deref().unwrap_or_default());
        let tool = message.tool_name.as_deref().unwrap_or_default();
        let given =
            if message.is_error == Some(true) { Outcome::Failed(None) } else { Outcome::Succeeded };
        out.result(id, self.outcome(id, tool, given, output), output);
        let details = || Fields::parse(message.details.map_or("", |details| details.get()));
        if is_question(tool) && given == Outcome::Succeeded {
            self.answers(&details(), output, out);
        }
        if self.unnamed_edits.take(&id).is_some()
            && let Some(path) = details().first(&["resolvedPath", "path"])
            // Notes that the agent keeps beside its transcript are not part of the work.
            && !path.contains("/agent/sessions/")
        {
            let id = CallId::at(out.line(), 0);
            let action = written(path.into_owned());
            out.emit(Kind::Call { id, tool: tool.to_owned(), action }, "");
            out.result(id, given, "");
        }
    }

    /// Emits a script's calls. Of their output, the list holds only that of failures.
    fn nested(&mut self, calls: &[Fields<'_>], printed: &str, out: &mut Output<'_>) {
        let is_command = |call: &&Fields<'_>| SHELLS.contains(&&*call.string("name"));
        // A script that prints what each command returned gives one JSON object for each, in order.
        let mut outputs: Vec<Cow<'_, str>> = printed
            .lines()
            .filter_map(|line| Some(Fields::parse(line).text("output")?.0))
            .collect();
        if outputs.len() != calls.iter().filter(is_command).count() {
            outputs.clear();
        }
        let mut outputs = outputs.into_iter();
        for (nth, call) in (0..).zip(calls) {
            let id = CallId::at(out.line(), nth);
            let tool = call.string("name");
            let error = call.string("error");
            let output = if is_command(&call) { outputs.next() } else { None };
            // Arguments that were too long are left out.
            if !call.has("arguments") {
                continue;
            }
            self.call(id, &tool, &call.object("arguments"), out);
            let given = match &*call.string("status") {
                "ok" => Outcome::Succeeded,
                "error" => Outcome::Failed(None),
                _ => Outcome::Unknown,
            };
            out.result(id, self.outcome(id, &tool, given, &error), output.unwrap_or(error));
        }
    }

    fn outcome(&mut self, id: CallId, tool: &str, given: Outcome, output: &str) -> Outcome {
        let last_line = text::tail(output, 200).trim_end().lines().next_back().unwrap_or_default();
        let is_shell = SHELLS.contains(&tool);
        let is_skipped = output.starts_with("Skipped") || output.starts_with("Validation failed");
        match number_after(last_line, "Command exited with code ") {
            Some(code) if is_shell => Outcome::of_exit_code(code),
            _ if is_shell && last_line.ends_with("Command aborted") => Outcome::Interrupted,
            _ if given != Outcome::Succeeded && is_skipped => Outcome::Refused,
            _ if self.service_commands.take(&id).is_some() => {
                services::command_outcome(given, output)
            }
            _ => given,
        }
    }

    /// Emits the user's answers. Each extension has details of its own, and the common ones hold an
    /// answer or a list of them.
    fn answers(&self, details: &Fields<'_>, output: &str, out: &mut Output<'_>) {
        let listed = details.list("answers");
        let answers = if listed.is_empty() { std::slice::from_ref(details) } else { &listed };
        if !answers.iter().all(|answer| answer.first(&["answer", "label"]).is_some()) {
            return out.notice(Notice::Choice, output);
        }
        for answer in answers {
            let question = answer.first(&["question", "id"]).unwrap_or("0".into());
            self.questions.answer(
                &question,
                &answer.first(&["answer", "label"]).unwrap_or_default(),
                out,
            );
        }
    }
}

fn written(path: String) -> Action {
    Action::Edit(vec![FileChange { path, change: Change::Written }])
}

/// Whether the tool asks the user. Pi has no such tool of its own; these are the names that
/// extensions give theirs.
fn is_question(tool: &str) -> bool {
    tool.starts_with("ask_user") || matches!(tool, "question" | "questionnaire")
}

/// Whether the tool starts a subagent, by the names that extensions use.
fn is_delegate(tool: &str) -> bool {
    tool.starts_with("spawn_") || matches!(tool, "subagent" | "task" | "Agent")
}
