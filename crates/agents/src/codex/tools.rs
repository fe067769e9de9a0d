//! Pairs Codex's calls with their results.
//!
//! A command's end may be told by the call's output, by a later poll, by an item, or by two of
//! those. The first to tell it counts.

use std::borrow::Cow;

use foldhash::HashMap;
use segue_session::{Action, CallId, Kind, Notice, Outcome, paths};
use serde::{Deserialize, Serialize};

use super::cells::Cells;
use super::processes::{Poll, Processes};
use super::subagents::{self, Subagents};
use super::{outcome, patch};
use crate::json::{self, Content, Fields, Text};
use crate::markup::split_at_first;
use crate::output::{Output, step};
use crate::questions::Questions;
use crate::services;
use crate::tools::CallKind;

/// Enough for the usual preamble of a command's output.
const PREAMBLE_BYTES: usize = 160;

/// The reader's state for tool calls.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tools {
    pub(super) open: HashMap<CallId, Open>,
    pub(super) processes: Processes,
    pub(super) cells: Cells,
    pub(super) subagents: Subagents,
    /// Patches that share a shell line with other commands, by that line's call.
    inner_patches: HashMap<CallId, CallId>,
    /// The questions of the last call that asked any.
    pub(super) questions: Questions,
}

/// What a call that has no output yet is.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Open {
    Command,
    /// A shell command that an MCP server runs.
    ServiceCommand,
    Patch,
    Script,
    /// A wait for the script of this call.
    Wait(CallId),
    Poll(Poll),
    Question,
    Spawn,
    /// A further task for a subagent.
    FollowUp,
    ListSubagents,
    StopSubagent(u64),
    Other,
    /// An item has told how it ended, and its output will repeat that.
    Told,
}

impl Tools {
    pub(super) fn call(&mut self, call: &Fields<'_>, out: &mut Output<'_>) {
        let id = item_id(call);
        let name = call.text("name");
        // Some local models leak their control tokens into the name.
        let tool = name.as_deref().unwrap_or("shell").split('<').next().unwrap_or_default();
        let encoded = call.text("arguments");
        let unencoded = call.raw("arguments").or(call.raw("action")).map_or("", |json| json.get());
        let arguments = Fields::parse(encoded.as_deref().unwrap_or(unencoded));
        let input = &*call.content("input");
        let namespace = call.content("namespace");
        let open = match tool {
            _ if namespace.starts_with("mcp__") || tool.starts_with("mcp__") => {
                let name =
                    if namespace.is_empty() { tool.into() } else { format!("{namespace}__{tool}") };
                if services::call(id, &name, &arguments, out) == CallKind::ServiceCommand {
                    Open::ServiceCommand
                } else {
                    Open::Other
                }
            }
            "shell" | "shell_command" | "exec_command" | "container.exec" => {
                self.shell(id, tool, &arguments, out)
            }
            "apply_patch" => {
                let text = arguments.text("input").map_or(input.into(), |text| text.0);
                out.call(id, tool, Action::Edit(patch::files(&text, None)), text);
                Open::Patch
            }
            "exec" => {
                self.cells.start(id, input, out);
                Open::Script
            }
            "request_user_input" | "request_user_input_async" => {
                self.questions = Questions::of(&arguments);
                out.call(id, tool, Action::Question, self.questions.to_text());
                Open::Question
            }
            "spawn_agent" | "followup_task" | "send_input" => {
                self.subagents.delegate(id, tool, &arguments, out);
                if tool == "spawn_agent" { Open::Spawn } else { Open::FollowUp }
            }
            _ => {
                let text = if input.is_empty() { arguments.to_text() } else { input.into() };
                out.call(id, tool, Action::Other, text);
                self.other(tool, &arguments, out)
            }
        };
        self.open.insert(id, open);
    }

    /// Says what the output of a call that does no work of its own will be about.
    fn other(&mut self, tool: &str, arguments: &Fields<'_>, out: &mut Output<'_>) -> Open {
        let number = |name| arguments.embedded(name).parse().ok();
        match tool {
            "write_stdin" => number("session_id").map_or(Open::Other, |process| {
                Open::Poll(Poll::new(
                    process,
                    &arguments.string("chars"),
                    arguments.get("yield_time_ms"),
                ))
            }),
            "wait" if arguments.has("cell_id") => number("cell_id")
                .and_then(|cell| self.cells.waited_for(cell))
                .map_or(Open::Other, Open::Wait),
            "wait" | "wait_agent" | "list_agents" => Open::ListSubagents,
            "close_agent" | "interrupt_agent" => Open::StopSubagent(subagents::key(
                &arguments.first(&["target", "id"]).unwrap_or_default(),
            )),
            "update_plan" if arguments.has("plan") => {
                let read = |item: &Fields<'_>| step(&item.string("step"), &item.string("status"));
                out.plan(arguments.list("plan").iter().map(read).collect());
                Open::Other
            }
            _ => Open::Other,
        }
    }

    /// Emits a shell call, which may be a patch in disguise.
    fn shell(
        &mut self,
        id: CallId,
        tool: &str,
        arguments: &Fields<'_>,
        out: &mut Output<'_>,
    ) -> Open {
        let line = match arguments
            .get::<Content<'_, Text<'_>>>("cmd")
            .or_else(|| arguments.get("command"))
        {
            Some(Content::Text(line)) => line.0,
            Some(Content::Parts(words)) => Cow::Owned(shell_line(&words)),
            None => Cow::Borrowed(""),
        };
        let folder = arguments.text("workdir").map(Text::into_string);
        if let Some((before, _)) = split_at_first(&line, patch::OPENING)
            && (before.contains("apply_patch") || before.contains("applypatch"))
        {
            let entered = before.strip_prefix("cd ").and_then(|rest| rest.split_once("&&"));
            let entered = entered.map_or("", |(folder, _)| folder.trim().trim_matches(['"', '\'']));
            let folder = paths::join(folder.as_deref().unwrap_or_default(), entered);
            let edit = Action::Edit(patch::files(&line, Some(&folder)));
            // After the patch come the here-document's closing word and, perhaps, more commands.
            let after = line.rsplit_once("*** End Patch").map_or("", |(_, after)| after);
            if after.split_whitespace().count() <= 1 {
                out.call(id, "apply_patch", edit, &*line);
                return Open::Patch;
            }
            let patch = CallId::at(out.line(), 0);
            self.inner_patches.insert(id, patch);
            out.call(patch, "apply_patch", edit, "");
        }
        out.command(id, tool, folder, line);
        Open::Command
    }

    /// A patch that shares its line with a command has applied if the line's output says so.
    pub(super) fn inner_patch_ended<'a>(
        &mut self,
        line: CallId,
        output: impl FnOnce() -> Cow<'a, str>,
        out: &mut Output<'_>,
    ) {
        if let Some(patch) = self.inner_patches.remove(&line) {
            let applied = output().contains("Success. Updated");
            out.result(patch, if applied { Outcome::Succeeded } else { Outcome::Refused }, "");
        }
    }

    pub(super) fn output(&mut self, payload: Fields<'_>, out: &mut Output<'_>) {
        // Codex puts some context of its own in this form.
        if !payload.has("call_id") && payload.has("name") {
            return out.notice(Notice::Context, payload.content("output"));
        }
        let id = item_id(&payload);
        match self.open.remove(&id).unwrap_or(Open::Other) {
            Open::Told => {}
            Open::Script => self.cells.output(id, payload.raw("output"), &mut self.processes, out),
            Open::Wait(script) => {
                out.result(id, Outcome::Succeeded, "");
                self.cells.output(script, payload.raw("output"), &mut self.processes, out);
            }
            Open::Spawn => self.subagents.spawned(id, &payload.content("output"), out),
            Open::Command => self.command_output(id, &payload, out),
            open => self.other_output(id, open, &payload.content("output"), out),
        }
    }

    fn command_output(&mut self, id: CallId, payload: &Fields<'_>, out: &mut Output<'_>) {
        self.inner_patch_ended(id, || payload.content("output"), out);
        // The preamble of a command's output tells how it ended, and mostly that is all that is wanted.
        if outcome::is_success(&json::opening(payload.raw("output"), PREAMBLE_BYTES)) {
            let text = || outcome::read(&payload.content("output")).text.into_owned();
            return out.emit_lazily(Kind::Result { id, outcome: Outcome::Succeeded }, text);
        }
        let output = payload.content("output");
        let report = outcome::read(&output);
        out.result(id, report.outcome.unwrap_or(Outcome::Unknown), report.text);
        if let Some(process) = report.process {
            self.processes.started(process, id);
        }
    }

    fn other_output(&mut self, id: CallId, open: Open, output: &str, out: &mut Output<'_>) {
        let report = outcome::read(output);
        if let Open::Poll(poll) = open {
            // A poll does no work of its own, and what it returns is its command's.
            let is_passed_on = match report.outcome {
                None if outcome::is_process_gone(output) => {
                    self.processes.polled(poll, Outcome::Unknown, "", out)
                }
                None | Some(Outcome::Refused) => false,
                // That stopped the wait, and not the command.
                Some(Outcome::Interrupted) if report.text == output => false,
                Some(outcome) => self.processes.polled(poll, outcome, &report.text, out),
            };
            return out.result(
                id,
                Outcome::Succeeded,
                if is_passed_on { "" } else { &report.text },
            );
        }
        let outcome = report.outcome.unwrap_or(match open {
            Open::Patch if output.starts_with("Success") => Outcome::Succeeded,
            Open::Patch if output.starts_with("error") => Outcome::Refused,
            Open::Patch => Outcome::Unknown,
            Open::ServiceCommand => services::command_outcome(Outcome::Succeeded, &report.text),
            Open::FollowUp if output.is_empty() || output.starts_with('{') => Outcome::Running,
            Open::FollowUp => Outcome::Refused,
            _ => Outcome::Succeeded,
        });
        out.result(id, outcome, if outcome == Outcome::Running { "" } else { &report.text });
        match open {
            Open::Question => self.answers(output, out),
            Open::ListSubagents => self.subagents.listed(output, out),
            Open::StopSubagent(subagent) => self.subagents.stopped(subagent, output, out),
            _ => {}
        }
    }

    /// Emits the options that the user picked, and any note that they typed beside one.
    fn answers(&self, output: &str, out: &mut Output<'_>) {
        for (question, answer) in Fields::parse(output).object("answers").0 {
            let texts: Vec<Text<'_>> =
                Fields::parse(answer.get()).get("answers").unwrap_or_default();
            for text in texts {
                match text.strip_prefix("user_note: ") {
                    Some(note) => out.human(Kind::MID_TURN, note),
                    // Codex adds this option itself, to go with a note.
                    None if &*text == "None of the above" => {}
                    None => self.questions.answer(&question, &text, out),
                }
            }
        }
    }
}

/// The line in `["bash", "-lc", line]`, or else the words as one line.
pub(super) fn shell_line(words: &[Text<'_>]) -> String {
    match words {
        [.., flag, line]
            if ["-lc", "-c", "-Command", "/c"].contains(&&**flag) && is_shell(&words[0]) =>
        {
            line.to_string()
        }
        [program, patch] if program.starts_with("apply") => format!("{} {}", &**program, &**patch),
        _ => {
            let words =
                words.iter().map(|word| shlex::try_quote(word).unwrap_or(Cow::Borrowed(word)));
            words.collect::<Vec<_>>().join(" ")
        }
    }
}

fn is_shell(program: &str) -> bool {
    let name = paths::name(program).to_ascii_lowercase();
    let name = name.trim_end_matches(".exe");
    name.ends_with("sh") || name == "powershell" || name == "cmd"
}

pub(super) fn item_id(item: &Fields<'_>) -> CallId {
    CallId::of(&item.text("call_id").or_else(|| item.text("id")).unwrap_or_default())
}
