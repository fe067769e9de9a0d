//! opencode's tool calls. One part holds a call and its result.

use segue_session::{CallId, Kind, Notice, Outcome};

use crate::background::{Background, TaskId};
use crate::json::{Fields, Text};
use crate::markup::inner;
use crate::output::Output;
use crate::proposal::Proposal;
use crate::questions::Questions;
use crate::services;
use crate::todos::Todos;
use crate::tools::Tools;

pub(super) const TOOLS: Tools = Tools {
    shells: &["bash", "shell"],
    writes: &["edit", "write", "multiedit"],
    patches: &["apply_patch", "patch"],
    questions: &["question", "plan_exit"],
    delegates: &["task", "subagent"],
    service: |name| {
        name.split_once('_').filter(|(server, _)| !matches!(*server, "plan" | "project" | "lsp"))
    },
    folder: &["workdir"],
    path: &["filePath", "path"],
    own_folders: &[".opencode/plans/", "/opencode/plans/"],
    ..Tools::NONE
};

const BEFORE_FEEDBACK: &str = "with the following feedback: ";

/// The type of error with which 2.x refuses a call. Its message is what the user typed, or begins with one of these.
const REJECTION: &str = "permission.rejected";
const STOCK_REJECTIONS: [&str; 2] = ["Permission denied:", "This non-interactive run cannot ask"];

/// The reader's state for tool calls.
#[derive(Default)]
pub(super) struct Calls {
    proposal: Proposal,
    /// Background tasks, by the id of each one's shell or session.
    background: Background,
}

impl Calls {
    pub(super) fn take(&mut self, part: &Fields<'_>, out: &mut Output<'_>) {
        let call = part.first(&["callID", "id"]).unwrap_or_default();
        let id = CallId::of(&call);
        let name = part.first(&["tool", "name"]).unwrap_or_default();
        out.needed(part, "state", "tool");
        let state = part.object("state");
        let metadata = state.object("metadata");
        let status = out.needed(&state, "status", "tool");
        out.needs(part, &["tool", "name"], "tool");
        let input = state.embedded("input");
        let kind = TOOLS.call(id, &name, &input, out);
        if name == "plan_exit" {
            self.proposal.propose(None, out);
        }
        let output = match &*status {
            "error" => {
                state.first(&["error"]).unwrap_or_else(|| state.object("error").string("message"))
            }
            _ => state.content(if state.has("output") { "output" } else { "content" }),
        };
        let error_type = state.object("error").string("type");
        let outcome = match &*status {
            "completed" => Some(completion(&name, &metadata, out)),
            "error" => Some(failure(&error_type, &output)),
            _ => None,
        };
        scripted(&call, &metadata.list("toolCalls"), &output, out);
        let is_delegate = TOOLS.delegates.contains(&&*name);
        if let Some(outcome) = outcome {
            let text = if is_delegate { report(&output) } else { without_exit(&output, &metadata) };
            out.result(id, kind.outcome(outcome, text), text);
        }
        if is_delegate && let Some(subagent) = metadata.first(&["sessionId", "sessionID"]) {
            out.notice(Notice::Subagent(subagent.into_owned()), "");
        }
        match (&*name, outcome) {
            (_, Some(Outcome::Running)) => {
                if let Some(task) = metadata.first(&["shellID", "sessionID", "sessionId"]) {
                    self.background.start(TaskId::of(&task), id);
                }
            }
            ("todowrite", Some(Outcome::Succeeded)) => {
                Todos::of(&state.object("input").list("todos")).emit(out)
            }
            ("question", Some(Outcome::Succeeded)) => answers(&input, &metadata, &output, out),
            ("plan_exit", Some(Outcome::Succeeded)) => self.proposal.approve(None, out),
            (_, Some(Outcome::Succeeded)) if TOOLS.writes_own(&name, &input, "/plans/", out) => {
                self.proposal.draft(&Fields::parse(&input))
            }
            (_, Some(Outcome::Refused)) => {
                out.human(Kind::MID_TURN, feedback(&error_type, &output))
            }
            _ => {}
        }
    }

    /// Reads a synthetic entry. Returns false unless it tells the end of a known command or subagent.
    pub(super) fn notified(&mut self, entry: &Fields<'_>, out: &mut Output<'_>) -> bool {
        let metadata = entry.object("metadata");
        let Some(task) = metadata.first(&["shellID", "childID"]) else { return false };
        let outcome = match (metadata.get("exit"), &*metadata.string("state")) {
            (Some(code), _) => Outcome::of_exit_code(code),
            (_, "completed") if metadata.has("childID") => Outcome::Succeeded,
            (_, "cancelled") => Outcome::Interrupted,
            (_, "error") => Outcome::Failed(None),
            _ => Outcome::Unknown,
        };
        let text = entry.string("text");
        let content = without_exit(content_of_element(&text), &metadata);
        self.background.report(TaskId::of(&task), outcome, content.trim_end(), out)
    }
}

/// How a call ended whose tool did its job. A command that fails is among those.
fn completion(tool: &str, metadata: &Fields<'_>, out: &mut Output<'_>) -> Outcome {
    match metadata.get("exit") {
        Some(code) => Outcome::of_exit_code(code),
        None if metadata.string("status") == "running" => Outcome::Running,
        None if !TOOLS.shells.contains(&tool) => Outcome::Succeeded,
        None if metadata.has("exit") => Outcome::Interrupted,
        None => {
            out.lacks(tool, "exit");
            Outcome::Unknown
        }
    }
}

fn failure(error_type: &str, message: &str) -> Outcome {
    let is_refused = error_type == REJECTION
        || ["The user dismissed", "The user declined"]
            .iter()
            .any(|start| message.starts_with(start))
        || ["The user rejected", "rule which prevents"].iter().any(|sign| message.contains(sign));
    if is_refused {
        Outcome::Refused
    } else if error_type == "aborted" || message.starts_with("Tool execution aborted") {
        Outcome::Interrupted
    } else {
        Outcome::Failed(None)
    }
}

/// What the user typed when declining a call.
fn feedback<'a>(error_type: &str, message: &'a str) -> &'a str {
    if error_type == REJECTION && !STOCK_REJECTIONS.iter().any(|stock| message.starts_with(stock)) {
        return message;
    }
    message.split_once(BEFORE_FEEDBACK).map_or("", |(_, typed)| typed)
}

/// A subagent's own words in its call's result.
fn report(result: &str) -> &str {
    if result.starts_with("<subagent ") {
        return content_of_element(result);
    }
    inner(result, "task_result").map_or(result, str::trim)
}

/// The text inside the element that wraps it. 2.x puts a report, or a background command's output,
/// inside one element with attributes.
fn content_of_element(text: &str) -> &str {
    let content = text.split_once("\">\n").and_then(|(_, rest)| rest.rsplit_once("\n</"));
    content.map_or(text, |(content, _)| content)
}

fn without_exit<'a>(output: &'a str, metadata: &Fields<'_>) -> &'a str {
    let trailer = format!("Exited with code {}", metadata.embedded("exit"));
    output.strip_suffix(&trailer).unwrap_or(output)
}

/// Emits the MCP calls that a script of 2.x made. Only what the script returned is recorded, which
/// is taken for a call's output if there was no other call.
fn scripted(script: &str, calls: &[Fields<'_>], returned: &str, out: &mut Output<'_>) {
    let output = if calls.len() == 1 { returned } else { "" };
    for (nth, call) in calls.iter().enumerate() {
        let tool = call.string("tool");
        let Some((server, tool)) = tool.split_once('.') else { continue };
        // These manage opencode itself.
        if server == "opencode" {
            continue;
        }
        let id = CallId::of(&format!("{script}/{nth}"));
        let kind = services::call(id, &services::name(server, tool), &call.object("input"), out);
        let given = match &*call.string("status") {
            "completed" => Outcome::Succeeded,
            "error" => Outcome::Failed(None),
            _ => Outcome::Unknown,
        };
        out.result(id, kind.outcome(given, output), output);
    }
}

fn answers(input: &str, metadata: &Fields<'_>, output: &str, out: &mut Output<'_>) {
    let Some(answers) = metadata.get::<Vec<Vec<Text<'_>>>>("answers") else {
        return out.notice(Notice::Choice, output);
    };
    let questions = Questions::of(&Fields::parse(input));
    for (number, picks) in answers.iter().enumerate() {
        for pick in picks {
            questions.answer(&number.to_string(), pick, out);
        }
    }
}
