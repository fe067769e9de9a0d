//! Turns a conversation in the editor into events, a line for each of its bubbles.

use std::io;

use segue_session::{CallId, Kind, Notice, Outcome, Phase, hash};

use super::TOOLS;
use super::messages::Messages;
use crate::editor::path_in;
use crate::json::{self, Fields, Text};
use crate::listing::Held;
use crate::output::{Output, fill, update};
use crate::questions::Questions;
use crate::todos::Todos;
use crate::tools::{CallKind, edited};

/// Going by the bubbles that the conversation itself holds.
pub(super) fn held(chat: &Fields<'_>, id: String) -> Held {
    let inline = [chat.items("bubbles"), chat.items("conversation")].concat();
    let updated =
        ["lastUpdatedAt", "lastSendTime", "createdAt"].iter().find_map(|name| chat.time(name));
    let state = [
        "lastUpdatedAt",
        "status",
        "name",
        "todos",
        "fullConversationHeadersOnly",
        "latestConversationSummary",
    ];
    let state: Vec<&str> = state
        .iter()
        .filter_map(|name| chat.raw(name))
        .chain(inline.iter().copied())
        .map(|raw| raw.get())
        .collect();
    Held {
        id,
        records: inline.len() as u64,
        updated: updated.unwrap_or_default(),
        version: hash(&state),
        ..Held::default()
    }
}

/// Emits a conversation's events. A bubble that is `None` has no row, and keeps its line.
pub(super) fn read(
    chat: &Fields<'_>,
    bubbles: impl Iterator<Item = io::Result<Option<String>>>,
    out: &mut Output<'_>,
) -> io::Result<()> {
    let header = out.header();
    fill(&mut header.title, chat.first(&["name", "chatTitle"]).as_deref());
    fill(&mut header.model, chat.object("modelConfig").text("modelName").as_deref());
    fill(&mut header.parent, chat.object("subagentInfo").text("parentComposerId").as_deref());
    header.started = chat.time("createdAt");
    header.updated =
        chat.time("lastUpdatedAt").or(chat.time("lastSendTime")).or(chat.time("createdAt"));
    let latest = chat.object("latestConversationSummary");
    let compaction = latest.object("summary");
    let mut summary = latest.first(&["summary"]).or_else(|| compaction.first(&["summary"]));
    let mut messages = Messages::default();
    let mut has_answered = false;
    for json in bubbles {
        let json = json?.unwrap_or_else(|| "{}".into());
        let Some(bubble) = out.record(&json) else {
            if out.stopped {
                return Ok(());
            }
            continue;
        };
        out.set_time(
            bubble
                .time("createdAt")
                .or_else(|| bubble.object("timingInfo").time("clientStartTime")),
        );
        let text = bubble.first(&["text", "rawText"]).unwrap_or_default();
        let tool = bubble.object("toolFormerData");
        if bubble.has("type")
            && tool.0.is_empty()
            && !bubble.has("text")
            && !bubble.has("rawText")
            && bubble.has("_v")
        {
            out.lacks("bubble", "text");
        }
        match &*bubble.embedded("type") {
            "1" | "user" if text.is_empty() => {}
            "1" | "user" if bubble.is("isPlanExecution") => messages.plan_accepted(&text, out),
            "1" | "user" if bubble.is("isSimulatedMsg") => out.notice(Notice::Request, text),
            "1" | "user" => messages.query(&text, out),
            "2" | "ai" => {
                update(&mut out.header().model, bubble.text("modelType").as_deref());
                has_answered = !text.is_empty();
                applied(chat, &bubble, out);
                out.reply(Phase::Unknown, &text);
            }
            "" if bubble.0.is_empty() => {}
            other => out.unfamiliar(&format!("bubble of type {other}")),
        }
        // That is the kind of bubble that holds a call.
        if bubble.get("capabilityType") == Some(15) {
            out.needs(&bubble, &["toolFormerData"], "tool's bubble");
        }
        if tool.has("name") || tool.has("rawArgs") || tool.has("params") {
            has_answered = false;
            call(&tool, &mut messages, out);
        }
        if let Some(message) = bubble.object("errorDetails").first(&["message"]) {
            out.failure("", &message);
        }
        if summary.is_some()
            && let Some(last_summarised) = compaction.first(&["truncationLastBubbleIdInclusive"])
            && last_summarised == bubble.string("bubbleId")
            && let Some(summary) = summary.take()
        {
            out.emit(Kind::Compaction, summary);
        }
    }
    if let Some(summary) = summary {
        out.emit(Kind::Compaction, summary);
    }
    let listed = Todos::of(&chat.list("todos"));
    if !listed.is_empty() && listed != messages.todos {
        listed.emit(out);
    }
    for id in chat.get::<Vec<String>>("subComposerIds").unwrap_or_default() {
        out.notice(Notice::Subagent(id), "");
    }
    match &*chat.string("status") {
        "aborted" => out.notice(Notice::Interrupt, ""),
        "completed" if !has_answered => out.notice(Notice::TurnEnd, ""),
        _ => {}
    }
    Ok(())
}

fn call(tool: &Fields<'_>, messages: &mut Messages, out: &mut Output<'_>) {
    let id = CallId::at(out.line(), 0);
    let name = tool.first(&["name"]).unwrap_or("tool".into());
    let [raw, parameters, result] = ["rawArgs", "params", "result"].map(|name| tool.embedded(name));
    let names =
        |json: &str| Fields::parse(json).first(&[TOOLS.path, TOOLS.command].concat()).is_some();
    let arguments =
        if raw.is_empty() || (!names(&raw) && names(&parameters)) { &parameters } else { &raw };
    let kind = TOOLS.call(id, &name, arguments, out);
    let fields = Fields::parse(&result);
    let is_shell = TOOLS.shells.contains(&&*name);
    let exit = fields.get("exitCode").or_else(|| fields.get("exitCodeV2"));
    let outcome = match &*tool.string("status") {
        "cancelled" | "completed" if is_shell && tool.string("userDecision") == "rejected" => {
            Outcome::Refused
        }
        _ if tool.string("userDecision") == "rejected" || fields.is("rejected") => Outcome::Refused,
        "cancelled" => Outcome::Interrupted,
        "error" => Outcome::Failed(exit),
        _ if fields.is("applyFailed") => Outcome::Failed(None),
        _ if is_shell && !result.is_empty() => exit.map_or(Outcome::Unknown, Outcome::of_exit_code),
        "completed" => {
            if is_shell {
                Outcome::Unknown
            } else {
                Outcome::Succeeded
            }
        }
        _ if !result.is_empty() => Outcome::Succeeded,
        // A plan has no result while the user reviews it.
        _ if name == "create_plan" => return messages.plan(&name, &Fields::parse(arguments), out),
        _ => return,
    };
    let text = || match fields.first(&["output", "contents"]) {
        Some(printed) => printed.into_owned(),
        None if result.is_empty() => json::spelled(&tool.embedded("error")).into_owned(),
        None if is_shell => String::new(),
        None => json::spelled(&result).into_owned(),
    };
    if kind == CallKind::ServiceCommand {
        let text = text();
        return out.result(id, kind.outcome(outcome, &text), text);
    }
    out.emit_lazily(Kind::Result { id, outcome }, text);
    if outcome != Outcome::Succeeded {
        return;
    }
    let arguments = Fields::parse(arguments);
    if TOOLS.questions.contains(&&*name) {
        answers(&Questions::of(&arguments), &fields, &tool.object("additionalData"), out);
    }
    messages.plan(&name, &arguments, out);
}

/// Emits the user's answers. What was typed is in the result, or only in the `form`, which is the
/// state of the dialog.
fn answers(questions: &Questions, result: &Fields<'_>, form: &Fields<'_>, out: &mut Output<'_>) {
    for answer in result.list("answers") {
        let question = answer.string("questionId");
        let picked: Vec<Text<'_>> = answer.get("selectedOptionIds").unwrap_or_default();
        questions.pick(&question, &picked, out);
        let typed = answer.first(&["freeformText"]);
        out.human(
            Kind::MID_TURN,
            &typed.unwrap_or_else(|| form.object("freeformTexts").string(&question)),
        );
    }
}

/// Emits the edits of a bubble's code blocks. Before there were tools, a composer applied the code
/// in its answers.
fn applied(chat: &Fields<'_>, bubble: &Fields<'_>, out: &mut Output<'_>) {
    if bubble.has("toolFormerData") {
        return;
    }
    for (nth, block) in (1..).zip(bubble.list("codeBlocks")) {
        let versions = chat.object("codeBlockData").list(&block.object("uri").string("external"));
        let version = block.get::<usize>("version").and_then(|version| versions.get(version));
        let is_applied = version
            .is_some_and(|version| matches!(&*version.string("status"), "completed" | "accepted"));
        if is_applied && let Some(path) = path_in(&block, "uri") {
            edited(path, nth, "", out);
        }
    }
}
