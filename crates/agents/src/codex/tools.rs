//! Pairs Codex's calls with their results.
//!
//! A command's end may be told by the call's output, by a later poll, by an item, or by two of
//! those. The first to tell it counts.

use std::borrow::Cow;

use foldhash::HashMap;
use segue_session::{Action, CallId, Kind, Notice, Outcome, paths};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{outcome, patch, script};
use crate::json::{self, Content, Fields, Text};
use crate::output::{Output, step};

/// How many commands from scripts may wait for their end.
const MAX_SCRIPTED: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tools {
    open: HashMap<CallId, Open>,
    /// Commands that are still running, by the number that polls them.
    processes: HashMap<i32, CallId>,
    /// Commands seen in scripts whose item has not come yet.
    scripted: Vec<Scripted>,
    /// Patches that share a shell line with other commands, by that line's call.
    inner_patches: HashMap<CallId, CallId>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Open {
    Command,
    Patch,
    Script,
    Poll(i32),
    Question,
    Spawn,
    Other,
    /// An item has told how it ended, and its output will repeat that.
    Told,
}

#[derive(Serialize, Deserialize)]
struct Scripted {
    script: CallId,
    id: CallId,
    /// Hashed.
    command: u64,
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
        let (input, namespace) = (&*call.content("input"), call.content("namespace"));
        let open = match tool {
            _ if namespace.starts_with("mcp__") || tool.starts_with("mcp__") => {
                let name =
                    if namespace.is_empty() { tool.into() } else { format!("{namespace}__{tool}") };
                out.call(id, &name, Action::Service, arguments.to_text());
                Open::Other
            }
            "shell" | "shell_command" | "exec_command" | "container.exec" => {
                self.shell(id, tool, &arguments, out)
            }
            "apply_patch" => {
                let text = arguments.text("input").map_or(input.into(), |text| text.0);
                out.call(id, tool, Action::Edit(patch::files(&text, None)), text);
                Open::Patch
            }
            "exec" => self.script(id, input, out),
            "request_user_input" => {
                let questions: Vec<Fields<'_>> = arguments.get("questions").unwrap_or_default();
                let text = json::join(
                    questions.iter().filter_map(|question| Some(question.text("question")?.0)),
                );
                out.call(id, tool, Action::Question, text);
                Open::Question
            }
            _ => {
                let action = if tool == "spawn_agent" { Action::Delegate } else { Action::Other };
                out.call(
                    id,
                    tool,
                    action,
                    if input.is_empty() { arguments.to_text() } else { input.into() },
                );
                if let ("update_plan", Some(steps)) =
                    (tool, arguments.get::<Vec<Fields<'_>>>("plan"))
                {
                    let field = |fields: &Fields<'_>, name| {
                        fields.text(name).unwrap_or_default().into_string()
                    };
                    out.plan(
                        steps
                            .iter()
                            .map(|s| step(&field(s, "step"), &field(s, "status")))
                            .collect(),
                    );
                }
                match tool {
                    "write_stdin" => arguments.get("session_id").map_or(Open::Other, Open::Poll),
                    "spawn_agent" => Open::Spawn,
                    _ => Open::Other,
                }
            }
        };
        self.open.insert(id, open);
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
        if let Some((before, _)) = line.split_once(patch::OPENING)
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
        out.call(id, tool, Action::Command { folder }, line);
        Open::Command
    }

    /// A patch that shares its line with a command has applied if the line's output says so.
    fn inner_patch_ended<'a>(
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

    fn script(&mut self, id: CallId, text: &str, out: &mut Output<'_>) -> Open {
        out.call(id, "exec", Action::Other, text);
        if let Some(steps) = script::plan(text) {
            out.plan(steps);
        }
        for (nth, command) in (0..).zip(script::commands(text)) {
            let command_id = CallId::at(out.line(), nth);
            out.call(command_id, "exec_command", Action::Command { folder: None }, &*command);
            let command = xxh3_64(command.as_bytes());
            self.scripted.push(Scripted { script: id, id: command_id, command });
        }
        self.scripted.drain(..self.scripted.len().saturating_sub(MAX_SCRIPTED));
        Open::Script
    }

    pub(super) fn output(&mut self, payload: Fields<'_>, out: &mut Output<'_>) {
        let id = item_id(&payload);
        let open = self.open.remove(&id).unwrap_or(Open::Other);
        if open == Open::Told {
            return;
        }
        self.inner_patch_ended(id, || payload.content("output"), out);
        // The preamble of a command's output tells how it ended, and mostly that is all that is wanted.
        if open == Open::Command && outcome::is_success(&json::opening(payload.raw("output"), 300))
        {
            let text = || outcome::read(&payload.content("output")).text.into_owned();
            return out.emit_lazily(Kind::Result { id, outcome: Outcome::Succeeded }, text);
        }
        let output = payload.content("output");
        let report = outcome::read(&output);
        let outcome = report.outcome.unwrap_or(match open {
            Open::Patch if output.starts_with("Success") => Outcome::Succeeded,
            Open::Patch if output.starts_with("error") => Outcome::Refused,
            Open::Command | Open::Patch => Outcome::Unknown,
            _ => Outcome::Succeeded,
        });
        if let Open::Poll(process) = open
            && let Some(&command) = self.processes.get(&process)
            && report.outcome.is_some_and(|outcome| outcome != Outcome::Refused)
        {
            out.result(id, Outcome::Succeeded, "");
            if outcome != Outcome::Running {
                self.processes.remove(&process);
            }
            return out.result(command, outcome, report.text);
        }
        // A poll of a command whose end is already told did no work of its own.
        let own_outcome = if matches!(open, Open::Poll(_)) { Outcome::Succeeded } else { outcome };
        out.result(id, own_outcome, &*report.text);
        match open {
            Open::Command => self.processes.extend(report.process.map(|process| (process, id))),
            Open::Script => self.script_ended(id, outcome, &report.text, out),
            Open::Question => answers(&output, out),
            Open::Spawn => {
                if let Some(thread) = Fields::parse(&output).text("agent_id") {
                    out.notice(Notice::Subagent(thread.into_string()), "");
                }
            }
            _ => {}
        }
    }

    /// Says what is known of the script's commands that have not ended.
    fn script_ended(
        &mut self,
        script: CallId,
        outcome: Outcome,
        output: &str,
        out: &mut Output<'_>,
    ) {
        let outcome = match outcome {
            Outcome::Failed(_) => Outcome::Refused,
            Outcome::Succeeded if output.contains("session_id") => Outcome::Running,
            Outcome::Succeeded => Outcome::Unknown,
            other => other,
        };
        for command in self.scripted.iter().filter(|command| command.script == script) {
            out.result(command.id, outcome, "");
        }
        if outcome == Outcome::Refused {
            self.scripted.retain(|command| command.script != script);
        }
    }

    /// Reads a `CommandExecution` item or an `exec_command_end` event.
    pub(super) fn command_ended(&mut self, item: &Fields<'_>, out: &mut Output<'_>) {
        let command = shell_line(&item.get::<Vec<Text<'_>>>("command").unwrap_or_default());
        let text = || item.content("aggregated_output");
        let outcome = match item.get("exit_code") {
            _ if item.content("status") == "declined" => Outcome::Refused,
            Some(code) => outcome::of_exit_code(code),
            None => Outcome::Unknown,
        };
        if item.content("source") == "user_shell" {
            return out.user_command(&command, outcome, &text());
        }
        let mut id = item_id(item);
        self.inner_patch_ended(id, text, out);
        let running = self.processes.len();
        self.processes.retain(|_, call| *call != id);
        if !self.tell(id) && running == self.processes.len() {
            if let Some(index) = self
                .scripted
                .iter()
                .rposition(|scripted| scripted.command == xxh3_64(command.as_bytes()))
            {
                id = self.scripted.remove(index).id;
            } else if item.text("call_id").is_some()
                || !item.text("id").as_deref().is_some_and(|id| id.starts_with("exec-"))
            {
                // The call's own output has told it already.
                return;
            } else {
                out.call(
                    id,
                    "exec_command",
                    Action::Command { folder: item.text("cwd").as_deref().map(folder) },
                    command,
                );
            }
        }
        out.emit_lazily(Kind::Result { id, outcome }, text);
    }

    /// Reads a `FileChange` item or a `patch_apply_end` event.
    pub(super) fn patch_ended(&mut self, item: &Fields<'_>, out: &mut Output<'_>) {
        let id = item_id(item);
        if !self.tell(id) {
            let changes = item.object("changes");
            let call = Kind::Call {
                id,
                tool: "apply_patch".into(),
                action: Action::Edit(patch::reported(&changes)),
            };
            out.emit_lazily(call, || changes.to_text());
        }
        let applied = item
            .get("success")
            .unwrap_or_else(|| !matches!(&*item.content("status"), "failed" | "declined"));
        let text = item.text("stdout").unwrap_or_default();
        out.result(id, if applied { Outcome::Succeeded } else { Outcome::Refused }, text.0);
    }

    /// Reads an `McpToolCall` item.
    pub(super) fn service_ended(&mut self, item: &Fields<'_>, out: &mut Output<'_>) {
        let id = item_id(item);
        if !self.tell(id) {
            let [server, tool] = ["server", "tool"].map(|name| item.content(name));
            let arguments = item.object("arguments");
            out.call(id, &format!("mcp__{server}__{tool}"), Action::Service, arguments.to_text());
        }
        let result = item.object("result");
        let failed = item.content("status") == "failed" || result.get("isError") == Some(true);
        let text = result.content("content");
        out.result(id, if failed { Outcome::Failed(None) } else { Outcome::Succeeded }, text);
    }

    /// Notes that an item tells this call's end. Returns false if no such call is waiting.
    fn tell(&mut self, id: CallId) -> bool {
        self.open.get_mut(&id).map(|open| *open = Open::Told).is_some()
    }
}

/// The line in `["bash", "-lc", line]`, or else the words as one line.
fn shell_line(words: &[Text<'_>]) -> String {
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

/// The path in a `file://` URL.
fn folder(url: &str) -> String {
    let Some(path) = url.strip_prefix("file://") else { return url.to_owned() };
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    // A Windows path is written `file:///C:/…`.
    path.get(1..).filter(|rest| rest.get(1..2) == Some(":")).unwrap_or(&path).to_owned()
}

fn item_id(item: &Fields<'_>) -> CallId {
    CallId::of(&item.text("call_id").or_else(|| item.text("id")).unwrap_or_default())
}

/// Emits the options that the user picked, and any note that they typed beside one.
fn answers(output: &str, out: &mut Output<'_>) {
    for (topic, answer) in Fields::parse(output).get::<Fields<'_>>("answers").unwrap_or_default().0
    {
        for text in Fields::parse(answer.get()).get::<Vec<Text<'_>>>("answers").unwrap_or_default()
        {
            match text.strip_prefix("user_note: ") {
                Some(note) => out.human(Kind::MID_TURN, note),
                None => out.notice(Notice::Choice, format!("{}\n{}", &*topic, &*text)),
            }
        }
    }
}
