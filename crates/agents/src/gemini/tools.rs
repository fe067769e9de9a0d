//! Gemini CLI's tool calls, each of which is written again as it gets on.

use std::collections::BTreeMap;

use segue_session::{CallId, Kind, Notice, Outcome, hash};
use serde::{Deserialize, Serialize};

use super::steering;
use crate::background::Background;
use crate::json::{self, Fields, Text};
use crate::markup::inner;
use crate::output::Output;
use crate::proposal::Proposal;
use crate::questions::Questions;
use crate::todos::Todos;
use crate::tools::{CallKind, Tools, exit_at_end};

const TOOLS: Tools = Tools {
    shells: &["run_shell_command"],
    writes: &["replace", "write_file"],
    questions: &["ask_user", "exit_plan_mode"],
    delegates: &["invoke_agent", "delegate_to_agent"],
    folder: &["dir_path", "directory"],
    path: &["file_path"],
    own_folders: &["/.gemini/tmp/"],
    ..Tools::NONE
};

/// The reader's state for tool calls.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Calls {
    /// Each by the hash of its id, with its kind until it has ended.
    seen: BTreeMap<u64, Option<CallKind>>,
    /// Commands, by their process id.
    pub(super) background: Background,
    proposal: Proposal,
}

impl Calls {
    pub(super) fn take(&mut self, call: &Fields<'_>, out: &mut Output<'_>) {
        let name = out.needed(call, "name", "tool call");
        let status = out.needed(call, "status", "tool call");
        let id = call.string("id");
        let has_ended = matches!(&*status, "success" | "error" | "cancelled");
        let key = hash(&id);
        let id = CallId::of(&id);
        let open = self.seen.entry(key).or_insert_with(|| {
            let kind = TOOLS.call(id, &name, &call.embedded("args"), out);
            if name == "exit_plan_mode" {
                self.proposal.propose(None, out);
            }
            Some(kind)
        });
        if !has_ended {
            return;
        }
        let Some(kind) = open.take() else { return };
        let response = call
            .list("result")
            .first()
            .map(|part| part.at("functionResponse", &["response"]))
            .unwrap_or_default();
        let whole = response.first(&["output", "error"]).unwrap_or_default();
        let output = unwrapped(&whole);
        let outcome = match &*status {
            "cancelled" if output.contains("denied") || output.contains("did not allow") => {
                Outcome::Refused
            }
            _ if name == "exit_plan_mode" && output.starts_with("Plan rejected") => {
                Outcome::Refused
            }
            "cancelled" => Outcome::Interrupted,
            "error" => Outcome::Failed(None),
            _ if name == "run_shell_command" => {
                let has_output = out.needs(&response, &["output", "error"], "command's result");
                if has_output { ending(output) } else { Outcome::Unknown }
            }
            _ => Outcome::Succeeded,
        };
        let text = if name == "run_shell_command" { printed(output) } else { output };
        out.result(id, kind.outcome(outcome, output), text);
        match &*name {
            _ if outcome == Outcome::Running => {
                if let Some(process) = steering::process(output, "PID: ") {
                    self.background.start(process, id);
                }
            }
            "exit_plan_mode" if output.starts_with("Plan approved") => {
                self.proposal.approve(None, out)
            }
            "exit_plan_mode" => out.human(Kind::MID_TURN, feedback(output).unwrap_or_default()),
            _ if outcome != Outcome::Succeeded => {}
            "write_todos" => Todos::of(&call.object("args").list("todos")).emit(out),
            "ask_user" => {
                let questions = Questions::of(&call.object("args"));
                for (number, answer) in Fields::parse(output).object("answers").0 {
                    questions.answer(
                        &number,
                        &json::parse::<Text<'_>>(answer).unwrap_or_default(),
                        out,
                    );
                }
            }
            _ if TOOLS.writes_own(&name, &call.embedded("args"), "/plans/", out) => {
                self.proposal.draft(&call.object("args"))
            }
            _ => {}
        }
        if let Some(subagent) = call.first(&["agentId"]) {
            out.notice(Notice::Subagent(subagent.into_owned()), "");
        }
    }
}

/// What the user typed when rejecting a plan.
fn feedback(output: &str) -> Option<&str> {
    output.strip_prefix("Plan rejected. User feedback: ")?.split("\n\nThe plan is stored at").next()
}

/// A tool's output as the tool gave it.
pub(super) fn unwrapped(mut output: &str) -> &str {
    if output.starts_with("<untrusted")
        && let Some(wrapped) = inner(output, "untrusted_context")
    {
        output = wrapped.trim();
    }
    let output = output.strip_prefix("Output: ").unwrap_or(output);
    output.rsplit_once("\nProcess Group PGID").map_or(output, |(printed, _)| printed)
}

/// A command's outcome. The exit code is on a line of its own, and is left out if it is 0.
pub(super) fn ending(output: &str) -> Outcome {
    if let Some(outcome) = exit_at_end(output, &["\nExit Code: "]) {
        return outcome;
    }
    let last = output.lines().next_back().unwrap_or_default();
    let was_signalled = last.starts_with("Signal: ") && !last.ends_with("(none)");
    if output.starts_with("Command moved to background")
        || output.starts_with("Command is running in background")
    {
        Outcome::Running
    } else if output.starts_with("Command was") || was_signalled {
        Outcome::Interrupted
    } else {
        Outcome::Succeeded
    }
}

/// A command's output without the line of its exit code.
pub(super) fn printed(output: &str) -> &str {
    output
        .rsplit_once("\nExit Code: ")
        .filter(|(_, rest)| rest.len() < 200)
        .map_or(output, |(printed, _)| printed)
}
