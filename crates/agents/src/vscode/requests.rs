//! Turns a request into events. Its prompt has a line, and so has each call, edit and stretch of text in its answer.

use foldhash::HashSet;
use segue_session::{Kind, LineRange, Liveness, Notice, Phase, paths};

use super::tools::{Rounds, TOOLS};
use super::{plans, terminals};
use crate::background::Background;
use crate::editor::{self, path_in};
use crate::json::{self, Fields, Text};
use crate::output::{Output, update};
use crate::proposal::Proposal;
use crate::questions::Questions;
use crate::tools::edited;

/// What one request leaves for later ones.
#[derive(Default)]
pub(super) struct Chat {
    proposal: Proposal,
    /// Commands, by their terminal's id.
    terminals: Background,
}

/// The folder that a request was made in, going by the links in its answer.
pub(super) fn folder(request: &Fields<'_>) -> Option<String> {
    let base = request.list("response").iter().find_map(|part| path_in(part, "baseUri"));
    let folder =
        base.or_else(|| editor::path_of(&request.at("result", &["metadata"]).string("cacheKey")))?;
    Some(paths::join(&folder, "."))
}

/// Emits one request and its answer. The caller has begun its first line.
pub(super) fn read(request: &Fields<'_>, chat: &mut Chat, out: &mut Output<'_>) {
    let first = out.line();
    let time = request.time("timestamp");
    let result = request.object("result");
    out.set_time(time);
    update(&mut out.header().model, request.text("modelId").as_deref());
    prompt(request, chat, out);

    if request.has("result") {
        out.needs(request, &["response"], "request");
    }
    let metadata = result.object("metadata");
    let parts = request.list("response");
    let mut rounds = Rounds::of(&metadata);
    let mut seen = HashSet::default();
    let mut text = String::new();
    let is_waiting = request.object("modelState").get("value") == Some(4);
    let next_line = |out: &mut Output<'_>| {
        out.begin_record(0);
        out.set_time(time);
    };
    let say = |text: &mut String, phase, out: &mut Output<'_>| {
        if !text.trim().is_empty() {
            next_line(out);
            out.emit(Kind::Assistant(phase), text.trim());
        }
        text.clear();
    };
    for part in &parts {
        let kind = part.string("kind");
        let is_event = match &*kind {
            "" | "markdownContent" | "markdownVuln" => {
                out.needs(part, &["value", "content"], "answer's part");
                let fragment = part
                    .text("value")
                    .map_or_else(|| part.object("content").string("value"), |value| value.0);
                // Bare fences are put around edits.
                let is_fence = fragment.contains("```")
                    && fragment.chars().all(|c| c == '`' || c.is_whitespace());
                text += if is_fence && text.matches("```").count().is_multiple_of(2) {
                    ""
                } else {
                    &fragment
                };
                false
            }
            "inlineReference" => {
                text += &format!("`{}`", referred(part));
                false
            }
            "toolInvocationSerialized" => {
                part.first(&["toolCallId"]).is_none_or(|id| seen.insert(id))
            }
            // It has the line of the call that put it up.
            "planReview" => {
                plans::review(part, &mut chat.proposal, out);
                false
            }
            other => matches!(other, "textEditGroup" | "notebookEditGroup" | "questionCarousel"),
        };
        if !is_event {
            continue;
        }
        say(&mut text, Phase::Commentary, out);
        next_line(out);
        match &*kind {
            // A call is written again as it gets on.
            "toolInvocationSerialized" => {
                let is_same = |other: &&Fields<'_>| {
                    part.has("toolCallId")
                        && other.string("toolCallId") == part.string("toolCallId")
                };
                rounds.invoked(
                    parts.iter().rfind(is_same).unwrap_or(part),
                    is_waiting,
                    &mut chat.terminals,
                    out,
                );
            }
            "questionCarousel" => answers(part, out),
            _ => {
                out.needs(part, &["uri"], &kind);
                let edits: Vec<Vec<Fields<'_>>> = part.get("edits").unwrap_or_default();
                let written = json::join(edits.iter().flatten().map(|edit| edit.string("text")));
                if let Some(path) = path_in(part, "uri")
                    && TOOLS.is_work(&path, out)
                {
                    edited(path, 0, &written, out);
                }
            }
        }
    }
    let state = request.object("modelState");
    let error = result.object("errorDetails");
    let is_cancelled = request.is("isCanceled")
        || state.get("value") == Some(2)
        || error.string("code") == "canceled";
    let is_done = state.get::<u8>("value").map_or(request.has("result"), |value| value == 1)
        && !is_cancelled
        && !error.has("message");
    match plans::split(&text, request) {
        (before, Some(plan)) if is_done => {
            next_line(out);
            out.reply(Phase::Commentary, before);
            chat.proposal.propose(Some(plan), out);
        }
        _ => say(&mut text, if is_done { Phase::Final } else { Phase::Commentary }, out),
    }
    out.set_time(state.time("completedAt").or(time));
    let summaries = metadata.list("summaries").pop().unwrap_or_else(|| metadata.object("summary"));
    if let Some(summary) = summaries.first(&["text"]) {
        out.emit(Kind::Compaction, summary);
    }
    match error.first(&["message"]) {
        _ if is_cancelled => out.notice(Notice::Interrupt, ""),
        Some(message) => out.failure(
            if error.is("isQuotaExceeded") || error.is("isRateLimited") { "quota" } else { "" },
            &message,
        ),
        None if is_done => out.notice(Notice::TurnEnd, ""),
        None if state.get("value") == Some(3) => out.notice(Notice::Error, ""),
        None => {}
    }
    if request
        .raw("shouldBeRemovedOnSend")
        .is_some_and(|value| !matches!(value.get(), "null" | "false"))
    {
        out.parsed.branch.mark(LineRange { first, last: out.line() }, Liveness::Rewound);
    }
}

fn prompt(request: &Fields<'_>, chat: &mut Chat, out: &mut Output<'_>) {
    let text = request
        .text("message")
        .map_or_else(|| out.needed(&request.object("message"), "text", "request"), |text| text.0);
    if request.is("isSystemInitiated") {
        if !terminals::notified(&text, &mut chat.terminals, out) {
            out.notice(Notice::Request, text);
        }
    } else if request.first(&["confirmation"]).is_some() {
        out.notice(Notice::Request, text);
    } else if text.trim() == plans::APPROVAL && !chat.proposal.is_empty() {
        chat.proposal.approve(None, out);
    } else {
        out.prompt(&text);
    }
}

/// Emits the user's answers. Each answer in a carousel is a text, or an object with what was picked
/// and what was typed.
fn answers(carousel: &Fields<'_>, out: &mut Output<'_>) {
    let questions = Questions::of(carousel);
    for (question, answer) in carousel.object("data").0 {
        let fields = Fields::parse(answer.get());
        let mut texts: Vec<Text<'_>> = fields.get("selectedValues").unwrap_or_default();
        texts.extend(
            [json::parse(answer), fields.text("selectedValue"), fields.text("freeformValue")]
                .into_iter()
                .flatten(),
        );
        for text in &texts {
            questions.answer(&question, text, out);
        }
    }
}

/// The name of the file or symbol that a link in mid-sentence stands for.
fn referred(part: &Fields<'_>) -> String {
    let target = part.object("inlineReference");
    let name = part.first(&["name"]).or_else(|| target.first(&["name"])).map(String::from);
    name.or_else(|| {
        Some(
            paths::name(&path_in(part, "inlineReference").or_else(|| path_in(&target, "uri"))?)
                .to_owned(),
        )
    })
    .unwrap_or_default()
}
