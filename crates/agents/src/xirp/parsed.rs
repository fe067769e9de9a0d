//! Turns what `session-parse` prints into events. Tools keep the names that their own agents gave them.

use std::io;

use segue_session::{CallId, Delivery, GOAL_COMMAND, Kind, Notice, Outcome, Phase};

use super::exchanges::Exchanges;
use crate::claude::background::task_in;
use crate::claude::prompts::{Handover, Prompt, classify};
use crate::claude::tools as claude;
use crate::document;
use crate::markup::{inner, number_after, opening_tag};
use crate::output::{Output, fill};
use crate::todos::Todos;
use crate::tools::{CallKind, Tools, exit_at_end};

pub(super) const SCHEMAS: &str = "squab.session-parsed/";
const SCHEMA: &str = "squab.session-parsed/v1";

const TOOLS: Tools = Tools {
    shells: &["Bash", "bash", "Shell", "shell_command", "exec_command", "run_shell_command"],
    writes: &["Edit", "MultiEdit", "Write", "StrReplace", "edit", "write", "replace", "write_file"],
    deletes: &["Delete"],
    patches: &["apply_patch"],
    delegates: &["Task", "Agent"],
    command: &["command", "cmd"],
    folder: &["workdir", "dir_path", "working_directory"],
    path: &["file_path", "path"],
    own_folders: &["/.claude/projects/", "/.claude/plans/", "/.codex/memories/"],
    ..Tools::NONE
};

pub(super) fn read(json: &str, out: &mut Output<'_>) -> io::Result<()> {
    let session = document::parse(json)?;
    let schema = session.string("schema");
    if schema != SCHEMA {
        let found = segue_session::text::head(&schema, 60);
        return Err(io::Error::other(format!(
            "Xirp wrote it as {found:?}, and this segue reads only {SCHEMA}; upgrade segue"
        )));
    }
    fill(&mut out.header().id, session.text("sessionId").as_deref());
    fill(&mut out.header().title, session.text("summary").as_deref());
    fill(&mut out.header().model, session.text("model").as_deref());
    out.needed(&session, "messages", "session");
    // Ids are not unique, and may be missing, so a result goes with the latest call that has its id.
    let mut kinds = foldhash::HashMap::default();
    let mut exchanges = Exchanges::default();
    for item in session.items("messages") {
        let Some(message) = out.record(item.get()) else { continue };
        out.set_time(message.time("ts"));
        let id = CallId::of(&message.string("id"));
        let text = out.needed(&message, "text", "message");
        match (&*message.string("type"), &*message.string("role")) {
            ("tool_use", _) => {
                // Without the fields, the text is the tool's name with its arguments in brackets.
                let (named, given) = text
                    .strip_suffix(')')
                    .and_then(|call| call.split_once('('))
                    .unwrap_or_default();
                let tool = message.first(&["toolName"]).unwrap_or(named.into());
                let arguments = Some(message.embedded("toolInput"))
                    .filter(|json| !json.is_empty())
                    .unwrap_or(given.into());
                if !exchanges.call(id, &tool, &arguments, out) {
                    kinds.insert(id, TOOLS.call(id, &tool, &arguments, out));
                }
                if matches!(&*tool, "TodoWrite" | "write_todos") {
                    Todos::of(&crate::json::Fields::parse(&arguments).list("todos")).emit(out);
                }
            }
            ("tool_result", _) => {
                let opening = segue_session::text::head(&text, 200);
                let exit = ["Exit code ", "Exit code: ", "Process exited with code "]
                    .iter()
                    .find_map(|label| number_after(opening, label));
                let exit = exit.map(Outcome::of_exit_code).or_else(|| {
                    exit_at_end(&text, &["\nExit Code: ", "Command exited with code "])
                });
                let given = if message.is("toolError") {
                    Outcome::Failed(None)
                } else {
                    Outcome::Succeeded
                };
                let outcome = match kinds.remove(&id) {
                    Some(CallKind::Command) if task_in(&text).is_some() => Outcome::Running,
                    Some(CallKind::Command) => exit.unwrap_or(given),
                    Some(kind) => kind.outcome(given, &text),
                    None => given,
                };
                if given != Outcome::Succeeded && text.starts_with(claude::DECLINED) {
                    out.result(id, Outcome::Refused, &*text);
                    out.human(Kind::MID_TURN, claude::feedback(&text).unwrap_or_default());
                } else {
                    out.result(id, outcome, &*text);
                    exchanges.result(id, &text, out);
                }
            }
            ("message", "user") => user(&text, out),
            ("message", "assistant") => out.reply(Phase::Unknown, &text),
            ("message", _) => out.notice(Notice::Context, text),
            (other, _) => out.unfamiliar(other),
        }
    }
    Ok(())
}

fn user(text: &str, out: &mut Output<'_>) {
    if let Some(handover) = Handover::of(text, None) {
        out.notice(Notice::ApprovedPlan, handover.plan);
        return out.human(Kind::MID_TURN, handover.feedback);
    }
    if let Prompt::Command { name, arguments } = classify(text, false) {
        // Xirp does not show that a goal was met, so as a goal it would stay open for ever.
        let command = if name == GOAL_COMMAND { None } else { Some(name.to_owned()) };
        return out.human(Kind::Human { delivery: Delivery::Prompt, command }, arguments);
    }
    match inner(text, "user_query").unwrap_or(text).trim() {
        words
            if words.starts_with("[Request interrupted")
                || opening_tag(text) == Some("turn_aborted") =>
        {
            out.notice(Notice::Interrupt, "")
        }
        words if is_injected(words) => out.hook_context(text),
        words => out.prompt(words),
    }
}

/// Whether the agent that Xirp ran wrote this message in the user's role.
fn is_injected(text: &str) -> bool {
    // An element that is not closed is a person's mention of it.
    let is_mention = opening_tag(text).is_some() && !text.ends_with('>');
    (!is_mention && crate::codex::prompts::is_injected(text, None))
        || classify(text, false) == Prompt::Injected
}
