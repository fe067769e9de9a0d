//! Turns opencode's messages into events, a line for each message.

use std::borrow::Cow;

use segue_session::{Actor, Kind, LineRange, Liveness, Notice, Outcome, Phase};

use super::tools::{Calls, TOOLS};
use crate::json::{self, Fields};
use crate::markup::inner;
use crate::output::{Output, fill, update};

/// The type of the entry that records a move to another folder.
pub(super) const MOVE: &str = "location-switched";

/// Parts and entries that carry nothing that segue uses.
const BOOKKEEPING: [&str; 12] = [
    "reasoning",
    "step-start",
    "step-finish",
    "patch",
    "snapshot",
    "file",
    "agent",
    "retry",
    "compaction",
    "system",
    "agent-switched",
    "model-switched",
];

const BEFORE_USERS_COMMAND: &str = "The following tool was executed by the user";
const BEFORE_ATTACHMENT: &str = "Called the Read tool with the following input: ";

/// The reader's state between messages.
#[derive(Default)]
pub(super) struct Conversation {
    /// The message from which on all is undone. Its rows stay until the next prompt.
    revert: Option<String>,
    is_undone: bool,
    /// The next message holds a command that the user ran.
    is_users_command: bool,
    /// The last message told why the turn stopped.
    has_stopped: bool,
    /// The file whose content the next part holds.
    attachment: Option<String>,
    calls: Calls,
}

impl Conversation {
    /// Fills in the header. `info` names the folder that the session is in now, so its first
    /// [`MOVE`] tells where it began.
    pub(super) fn begin(
        info: &Fields<'_>,
        first_move: Option<&Fields<'_>>,
        out: &mut Output<'_>,
    ) -> Self {
        let header = out.header();
        let left =
            first_move.and_then(|entry| entry.at("previous", &["location"]).text("directory"));
        fill(&mut header.cwd, left.as_deref());
        fill(&mut header.id, info.text("id").as_deref());
        fill(
            &mut header.cwd,
            info.text("directory").or_else(|| info.object("location").text("directory")).as_deref(),
        );
        fill(&mut header.parent, info.text("parentID").as_deref());
        fill(
            &mut header.title,
            info.text("title").as_deref().filter(|title| !title.starts_with("New session - ")),
        );
        header.started = info.object("time").time("created");
        let revert =
            Fields::parse(&info.embedded("revert")).text("messageID").map(|id| id.into_string());
        Self { revert, ..Self::default() }
    }

    /// Emits a message of 1.x, with its parts.
    pub(super) fn message(
        &mut self,
        id: &str,
        message: &Fields<'_>,
        parts: &[impl AsRef<str>],
        out: &mut Output<'_>,
    ) {
        self.begin_message(id, message, out);
        out.parsed.bytes += parts.iter().map(|part| part.as_ref().len() as u64).sum::<u64>();
        let parts: Vec<Fields<'_>> =
            parts.iter().map(|part| Fields::parse(part.as_ref())).collect();
        match &*out.needed(message, "role", "message") {
            "user" => {
                for part in &parts {
                    self.users_part(part, out);
                }
            }
            "assistant" if message.is("summary") => {
                let texts = parts.iter().filter(|part| part.string("type") == "text");
                out.emit(Kind::Compaction, json::join(texts.map(|part| part.string("text"))));
            }
            "assistant" => self.answer(message, &parts, out),
            "" => {}
            other => out.unfamiliar(other),
        }
    }

    /// Emits an entry of 2.x.
    pub(super) fn entry(&mut self, id: &str, kind: &str, entry: &Fields<'_>, out: &mut Output<'_>) {
        self.begin_message(id, entry, out);
        match kind {
            "user" => prompt(entry, out),
            "assistant" => {
                out.needed(entry, "content", kind);
                self.answer(entry, &entry.list("content"), out);
            }
            "synthetic" if self.calls.notified(entry, out) => {}
            "synthetic" | "skill" => out.hook_context(entry.string("text")),
            "compaction" => out.emit(Kind::Compaction, entry.string("summary")),
            "shell" => {
                let outcome = entry.get("exit").map_or(Outcome::Unknown, Outcome::of_exit_code);
                out.user_command(
                    &entry.string("command"),
                    outcome,
                    &json::spelled(&entry.embedded("output")),
                );
            }
            MOVE => out.move_to(entry.object("location").text("directory").as_deref()),
            "idle" => match &*entry.string("outcome") {
                _ if std::mem::take(&mut self.has_stopped) => {}
                "interrupted" => out.notice(Notice::Interrupt, ""),
                _ if entry.has("error") => stop(&entry.object("error"), out),
                _ => {}
            },
            other if BOOKKEEPING.contains(&other) => {}
            other => out.unfamiliar(other),
        }
    }

    fn begin_message(&mut self, id: &str, message: &Fields<'_>, out: &mut Output<'_>) {
        let time = message.object("time").time("created");
        out.set_time(time);
        let header = out.header();
        if header.origin.is_none()
            && let Some(time) = time
        {
            // A fork copies messages under new ids, with their times.
            header.origin = Some(time.as_millisecond().to_string());
            header.forked =
                header.started.is_some_and(|started| time.duration_until(started).as_secs() > 1);
        }
        header.updated = header.updated.max(message.object("time").time("completed"));
        self.is_undone |= self.revert.as_deref() == Some(id);
        if self.is_undone {
            out.parsed.branch.mark(LineRange::one(out.line()), Liveness::Rewound);
        }
    }

    fn users_part(&mut self, part: &Fields<'_>, out: &mut Output<'_>) {
        match &*part.string("type") {
            "text" if part.string("text") == BEFORE_USERS_COMMAND => self.is_users_command = true,
            "text" if part.is("synthetic") || part.is("ignored") => {
                self.synthetic(part.string("text"), out)
            }
            "text" => prompt(part, out),
            "subtask" => out.notice(Notice::Request, part.string("prompt")),
            other => skip(other, out),
        }
    }

    /// Reads text that opencode wrote in the user's role.
    fn synthetic(&mut self, text: Cow<'_, str>, out: &mut Output<'_>) {
        if let Some(path) = self.attachment.take() {
            return out
                .notice(Notice::Attachment(path), inner(&text, "content").unwrap_or(&text).trim());
        }
        match text.strip_prefix(BEFORE_ATTACHMENT) {
            Some(input) => {
                self.attachment = Fields::parse(input).first(TOOLS.path).map(Cow::into_owned)
            }
            None => out.hook_context(text),
        }
    }

    fn answer(&mut self, message: &Fields<'_>, parts: &[Fields<'_>], out: &mut Output<'_>) {
        if std::mem::take(&mut self.is_users_command) {
            out.actor = Actor::UserShell;
        }
        update(
            &mut out.header().model,
            message.text("modelID").or_else(|| message.object("model").text("id")).as_deref(),
        );
        let has_calls = parts.iter().any(|part| part.string("type") == "tool");
        let is_over = message.object("time").has("completed") && !message.has("error");
        let is_final =
            !has_calls && message.text("finish").map_or(is_over, |finish| &*finish == "stop");
        for part in parts {
            match &*part.string("type") {
                "text" => {
                    let text = out.needed(part, "text", "text");
                    if !text.trim().is_empty() {
                        out.emit(
                            Kind::Assistant(if is_final {
                                Phase::Final
                            } else {
                                Phase::Commentary
                            }),
                            text.trim(),
                        );
                    }
                }
                "tool" => self.calls.take(part, out),
                other => skip(other, out),
            }
        }
        self.has_stopped = !message.object("error").0.is_empty();
        match message.object("error") {
            error if !error.0.is_empty() => stop(&error, out),
            _ if is_final => out.notice(Notice::TurnEnd, ""),
            _ => {}
        }
    }
}

fn skip(kind: &str, out: &mut Output<'_>) {
    match kind {
        "" => out.damaged(),
        _ if BOOKKEEPING.contains(&kind) => {}
        _ => out.unfamiliar(kind),
    }
}

fn prompt(holder: &Fields<'_>, out: &mut Output<'_>) {
    let text = out.needed(holder, "text", "prompt");
    out.prompt(&unquoted(&text));
}

/// The prompt as it was typed. `opencode run` puts quotes around an argument that has a space in
/// it, and escapes those within.
fn unquoted(text: &str) -> Cow<'_, str> {
    let inner = text.trim_end().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let inner =
        inner.filter(|inner| inner.contains(' ') && !inner.replace("\\\"", "").contains('"'));
    inner.map_or(text.into(), |inner| inner.replace("\\\"", "\"").into())
}

fn stop(error: &Fields<'_>, out: &mut Output<'_>) {
    let name = error.first(&["name", "type"]).unwrap_or_default();
    let data = error.object("data");
    if name.to_lowercase().contains("abort") {
        return out.notice(Notice::Interrupt, "");
    }
    let message =
        data.first(&["message"]).or_else(|| error.first(&["message"])).unwrap_or(name.clone());
    out.failure(
        &format!("{} {}", name.replace(['.', '-'], " "), data.embedded("statusCode")),
        &message,
    );
}
