//! Replays Gemini CLI's log. What a compression removes is kept, and what it copies counts once.

use std::borrow::Cow;
use std::collections::BTreeMap;

use segue_session::{Kind, Line, LineRange, Liveness, Notice, Outcome, Phase, hash};
use serde::{Deserialize, Serialize};

use super::steering;
use super::tools::Calls;
use crate::json::{self, Fields};
use crate::launch::with_attached_handoff;
use crate::markup::{inner, take_elements};
use crate::output::{Output, Reader, fill, update};
use crate::tools::exit_at_end;

const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";
const BEFORE_FILES: &str = "--- Content from referenced files ---";
const AFTER_FILES: &str = "--- End of content ---";
const BEFORE_COMMAND: &str = "I ran the following shell command:\n```sh\n";
const BEFORE_OUTPUT: &str = "\n```\n\nThis produced the following result:\n```\n";

/// How the message begins that tells the model of a folder that was added to the workspace.
const FOLDER_ADDED: &str = "- **Workspace Directories:**";

/// The state of the reader of Gemini CLI's logs.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct GeminiReader {
    /// By the hash of its id, each message's first line and the hash of its text.
    messages: BTreeMap<u64, (Line, u64)>,
    calls: Calls,
    last_prompt: Line,
    /// The messages from this line on are copies, until the originals are removed.
    copies_from: Option<Line>,
}

impl Reader for GeminiReader {
    fn record(&mut self, json: &str, out: &mut Output<'_>) -> serde_json::Result<()> {
        let record: Fields<'_> = serde_json::from_str(json)?;
        match record.0.first().map_or("", |(name, _)| name) {
            "$set" => {
                let set = record.object("$set");
                update(&mut out.header().title, set.text("summary").as_deref());
                for message in &set.list("messages") {
                    self.message(message, out);
                }
                self.end_copies(set.has("messages"), out);
            }
            "$patch" => self.end_copies(record.object("$patch").has("removeIds"), out),
            "$rewindTo" => {
                let first = self
                    .messages
                    .get(&hash(&record.string("$rewindTo")))
                    .map_or(Line(1), |(line, _)| *line);
                out.parsed.branch.mark(LineRange { first, last: out.line() }, Liveness::Rewound);
            }
            _ if record.has("sessionId") => header(&record, out),
            operation if operation.starts_with('$') => out.unfamiliar(operation),
            _ => self.message(&record, out),
        }
        Ok(())
    }
}

pub(super) fn header(record: &Fields<'_>, out: &mut Output<'_>) {
    out.set_time(record.time("startTime"));
    fill(&mut out.header().id, record.text("sessionId").as_deref());
    update(&mut out.header().title, record.text("summary").as_deref());
}

impl GeminiReader {
    pub(super) fn message(&mut self, message: &Fields<'_>, out: &mut Output<'_>) {
        out.set_time(message.time("timestamp"));
        let kind = out.needed(message, "type", "message");
        let line = out.line();
        out.needs(message, &["content"], &kind);
        out.needs(message, &["id"], &kind);
        if kind == "user" && message.list("content").first().is_some_and(is_unknown_part) {
            out.lacks("user's part", "text");
        }
        if message.has("model") || message.has("displayContent") {
            self.copies_from = None;
        }
        let text = words(message, "content");
        // To go back to a copy is to go back to what it copies.
        let mut first = line;
        if self.copies_from.is_some()
            && kind == "user"
            && !text.is_empty()
            && let Some((original, _)) =
                self.messages.values().filter(|(_, known)| *known == hash(&text)).max()
        {
            first = *original;
        }
        let (_, known) = self.messages.entry(hash(&message.string("id"))).or_insert((first, 0));
        let is_new = std::mem::replace(known, hash(&text)) != hash(&text) && !text.is_empty();
        match &*kind {
            "user" if is_new => self.user(message, &text, out),
            "gemini" if is_new && text == ACKNOWLEDGEMENT => {
                // The summary was taken for a prompt, since it lacks its tag.
                if self.copies_from.is_none() {
                    self.copies_from = Some(self.last_prompt);
                }
            }
            "gemini" => {
                update(&mut out.header().model, message.text("model").as_deref());
                out.reply(Phase::Unknown, if is_new { &text } else { "" });
                // Most answers have no calls, so only calls under another name show a change.
                let is_unknown = |(name, value): &(json::Text<'_>, json::Raw<'_>)| {
                    &**name != "toolCalls"
                        && value.get().starts_with('[')
                        && message.list(name).first().is_some_and(|item| item.has("args"))
                };
                if message.0.iter().any(is_unknown) {
                    out.lacks("gemini", "toolCalls");
                }
                for call in &message.list("toolCalls") {
                    self.calls.take(call, out);
                }
            }
            "info" if is_new && text.starts_with("Request cancelled") => {
                out.notice(Notice::Interrupt, "")
            }
            "error" if is_new => out.failure("", &text),
            "user" | "info" | "warning" | "error" | "" => {}
            other => out.unfamiliar(other),
        }
    }

    fn user(&mut self, message: &Fields<'_>, text: &str, out: &mut Output<'_>) {
        // A summary has at most the model's notes around it. A person may be quoting the tag.
        let is_summary =
            text.trim_end().trim_end_matches('`').trim_end().ends_with("</state_snapshot>")
                && !message.has("displayContent");
        if is_summary && let Some(summary) = inner(text, "state_snapshot") {
            self.copies_from = Some(out.line().next());
            return out.emit(Kind::Compaction, summary.trim());
        }
        let (rest, contexts) = take_elements(text, "hook_context");
        for context in &contexts {
            out.hook_context(context.replace("&lt;", "<").replace("&gt;", ">"));
        }
        let rest = rest.trim();
        if let Some((command, output)) =
            rest.strip_prefix(BEFORE_COMMAND).and_then(|rest| rest.split_once(BEFORE_OUTPUT))
        {
            let outcome = exit_at_end(output, &["exited with code "]).unwrap_or(Outcome::Unknown);
            return out.user_command(command, outcome, output.trim_end_matches("\n```"));
        }
        if steering::read(rest, &mut self.calls.background, out) {
            return;
        }
        if rest.is_empty()
            || rest.starts_with("<session_context>")
            || rest.starts_with(FOLDER_ADDED)
            || rest.starts_with("System: Please continue")
        {
            return;
        }
        self.last_prompt = out.line();
        let shown = words(message, "displayContent");
        let (typed, _) =
            take_elements(if shown.is_empty() { rest } else { &shown }, "hook_context");
        let prompt = typed.split(BEFORE_FILES).next().unwrap_or_default();
        let files = rest.split_once(BEFORE_FILES).map_or("", |(_, files)| files);
        out.prompt(&with_attached_handoff(prompt, files));
        for file in files.trim_end_matches(AFTER_FILES).split("\nContent from @").skip(1) {
            if let Some((path, content)) = file.split_once(":\n") {
                out.notice(Notice::Attachment(path.to_owned()), content.trim());
            }
        }
    }

    fn end_copies(&mut self, is_end: bool, out: &mut Output<'_>) {
        if let Some(first) = self.copies_from.take_if(|_| is_end) {
            out.parsed.branch.mark(LineRange { first, last: out.line() }, Liveness::Repeated);
        }
    }
}

/// The text of a string or of parts, without thoughts.
fn words<'a>(message: &Fields<'a>, name: &str) -> Cow<'a, str> {
    let parts = || {
        json::join(
            message
                .list(name)
                .iter()
                .filter(|part| !part.is("thought"))
                .filter_map(|part| part.first(&["text"])),
        )
    };
    message.text(name).map_or_else(parts, |text| text.0)
}

fn is_unknown_part(part: &Fields<'_>) -> bool {
    let kinds = ["text", "functionResponse", "inlineData", "fileData"];
    !part.0.is_empty() && !kinds.iter().any(|kind| part.has(kind))
}
