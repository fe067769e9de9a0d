//! Turns Codex's records, in each of its layouts, into events.

use segue_session::{Action, CallId, Kind, Line, LineRange, Notice, Outcome, Phase, Standing};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::prompts;
use super::tools::Tools;
use super::wire::{self, BOOKKEEPING, Envelope};
use crate::json::{self, Content, Fields, Text, TextPart};
use crate::markup::{inner, opening_tag, typed_into_template};
use crate::output::{Output, Reader, fill, parse_time, update};

/// How the id of a turn begins that Codex imported from another agent.
const IMPORTED_TURN: &str = "external-import-turn-";

/// What Codex shows after the last such turn, as if the model had said it.
const END_OF_IMPORT: &str = "<EXTERNAL SESSION IMPORTED>";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct CodexReader {
    tools: Tools,
    /// The line of each live prompt, for a rollback to count back from.
    prompts: Vec<Line>,
    /// Which copy of the latest prompt was emitted, while the other may still come.
    prompt_copy: Option<Copy>,
    /// Likewise for the latest assistant message.
    answer_copy: Option<Copy>,
    /// That message's line, and a hash of its text.
    last_answer: Option<(Line, u64)>,
    /// The model has done something since the turn began.
    has_worked: bool,
    /// This rollout records where turns end, so a prompt that comes before that was typed mid-turn.
    in_turn: bool,
    inherited: Inherited,
}

/// Messages are recorded twice: for the model, and for the screen.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Copy {
    ResponseItem,
    Event,
}

/// How far the copy of its parent's history reaches in a subagent's file.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
enum Inherited {
    #[default]
    Nothing,
    UntilOrdinal(u64),
    /// Older files give no ordinal. Ids are clocks, so its own turns are those younger than itself.
    UntilOwnTurn,
}

impl Reader for CodexReader {
    fn record(&mut self, json: &str, out: &mut Output<'_>) -> serde_json::Result<()> {
        let mut start = String::new();
        let envelope = Envelope::parse(json, &mut start)?;
        if out.part.until.is_some_and(|until| until == 0 || envelope.ordinal >= Some(until)) {
            if !out.part.own {
                out.part_is_over = true;
                return Ok(());
            }
            out.reading.branch.mark(LineRange::one(out.line()), Standing::Rewound);
        }
        out.set_time(parse_time(envelope.timestamp.as_deref()));
        let Some(payload) = envelope.payload else {
            // The oldest layout: a bare header, then bare response items between `record_type` lines.
            let bare: Fields<'_> = serde_json::from_str(json)?;
            match envelope.r#type {
                Some(_) => self.response_item(bare, out),
                None => self.header(&bare, out),
            }
            return Ok(());
        };
        self.mark_inherited(envelope.ordinal, &payload, out);
        match envelope.r#type.as_deref().unwrap_or_default() {
            "response_item" => self.response_item(payload, out),
            "event_msg" => self.event(payload, out),
            "session_meta" => self.header(&payload, out),
            "turn_context" => {
                fill(&mut out.header().cwd, payload.text("cwd").as_deref());
                update(&mut out.header().model, payload.text("model").as_deref());
            }
            "compacted" => {
                self.compaction(&payload.content("message"), out);
            }
            other => skip(other, out),
        }
        Ok(())
    }
}

impl CodexReader {
    fn header(&mut self, meta: &Fields<'_>, out: &mut Output<'_>) {
        // A base is read first, and a replayed history names its threads from the youngest to the oldest.
        let is_replayed = out
            .header()
            .id
            .as_deref()
            .is_some_and(|own| meta.text("id").is_some_and(|id| &*id != own));
        let note = if is_replayed { update } else { fill };
        note(&mut out.header().origin, meta.text("id").as_deref());
        out.header().forked |= is_replayed || !out.part.own;
        if !out.part.own || meta.text("id").is_none() {
            return;
        }
        let (line, header) = (out.line(), out.header());
        if header.id.is_some() && header.id.as_deref() != meta.text("id").as_deref() {
            // A second header opens a replay of the parent. The first is the identity.
            if header.parent.is_some() && matches!(self.inherited, Inherited::Nothing) {
                self.inherited = Inherited::UntilOwnTurn;
            }
            return;
        }
        if header.id.is_none() {
            header.first_own_line = line;
            update(&mut header.cwd, meta.text("cwd").as_deref());
        }
        update(&mut header.id, meta.text("id").as_deref());
        header.scripted = meta
            .text("originator")
            .as_deref()
            .is_some_and(|by| by.contains("exec") || by.contains("sdk"));
        header.parent = wire::parent(meta);
        update(&mut header.git_remote, meta.object("git").text("repository_url").as_deref());
        out.set_git_branch(meta.object("git").text("branch").as_deref());
        self.inherited = meta
            .get("subagent_history_start_ordinal")
            .map_or(Inherited::Nothing, Inherited::UntilOrdinal);
    }

    fn mark_inherited(&mut self, ordinal: Option<u64>, payload: &Fields<'_>, out: &mut Output<'_>) {
        let is_own = match self.inherited {
            Inherited::Nothing => return,
            Inherited::UntilOrdinal(start) => ordinal >= Some(start),
            Inherited::UntilOwnTurn => {
                &*type_of(payload) == "task_started"
                    && payload.text("turn_id").as_deref() >= out.header().id.as_deref()
            }
        };
        if is_own {
            self.inherited = Inherited::Nothing;
        } else {
            out.reading.branch.mark(LineRange::one(out.line()), Standing::Inherited);
        }
    }

    fn response_item(&mut self, item: Fields<'_>, out: &mut Output<'_>) {
        match (&*type_of(&item), item.text("role").as_deref()) {
            ("message", Some("user")) => self.user_message(&item, out),
            ("message", Some("assistant")) => {
                self.answer(&item.content("content"), &item, Copy::ResponseItem, out)
            }
            ("message", _) => {
                if kinds(&item).iter().any(|kind| kind.starts_with("hooks.")) {
                    out.hook_context(item.content("content"));
                }
            }
            ("agent_message", _) => {
                let is_brief =
                    out.header().parent.is_some() && matches!(self.inherited, Inherited::Nothing);
                out.notice(
                    if is_brief { Notice::Request } else { Notice::Context },
                    item.content("content"),
                );
            }
            ("function_call" | "custom_tool_call" | "local_shell_call", _) => {
                self.worked();
                self.tools.call(&item, out);
            }
            ("function_call_output" | "custom_tool_call_output", _) => self.tools.output(item, out),
            ("web_search_call", _) => {
                let id = CallId::at(out.line(), 0);
                let query = item.object("action").to_text();
                out.call(id, "web_search", Action::Other, query);
                out.result(id, Outcome::Succeeded, "");
            }
            (other, _) => skip(other, out),
        }
    }

    fn event(&mut self, event: Fields<'_>, out: &mut Output<'_>) {
        match &*type_of(&event) {
            "item_completed" => self.event(event.object("item"), out),
            "user_message" | "UserMessage" if self.prompt_copy == Some(Copy::ResponseItem) => {
                self.prompt_copy = None
            }
            "user_message" => {
                if matches!(&*event.content("kind"), "" | "plain") {
                    self.prompt(&event.content("message"), Copy::Event, out);
                }
            }
            "UserMessage" => self.prompt(&event.content("content"), Copy::Event, out),
            "agent_message" => self.answer(&event.content("message"), &event, Copy::Event, out),
            "AgentMessage" => self.answer(&event.content("content"), &event, Copy::Event, out),
            "Plan" => out.emit(Kind::Plan(Vec::new()), event.content("text")),
            "CommandExecution" | "exec_command_end" => self.tools.command_ended(&event, out),
            "FileChange" | "patch_apply_end" => self.tools.patch_ended(&event, out),
            "McpToolCall" => self.tools.service_ended(&event, out),
            "SubAgentActivity" => {
                if let Some(thread) = event.text("agent_thread_id") {
                    out.notice(Notice::Subagent(thread.into_string()), "");
                }
            }
            "task_started" => {
                (self.in_turn, self.has_worked) = (true, false);
                out.header().only_imported = event.content("turn_id").starts_with(IMPORTED_TURN);
            }
            "task_complete" => {
                self.in_turn = false;
                match event.get::<Fields<'_>>("error") {
                    Some(error) => failure(&error, out),
                    // A `!` line is a task too, and its end finishes no request.
                    None if self.has_worked => out.notice(Notice::TurnEnd, ""),
                    None => {}
                }
            }
            "error" => failure(&event, out),
            "turn_aborted" => {
                self.in_turn = false;
                out.notice(Notice::Interrupt, "");
            }
            "thread_rolled_back" => {
                // In a reading of the file's end, the turns may have begun before it.
                let kept = self.prompts.len().checked_sub(event.get("num_turns").unwrap_or(0));
                let first = self.prompts.drain(kept.unwrap_or(0)..).next();
                if let Some(first) = kept.map_or(Some(Line(1)), |_| first) {
                    out.reading
                        .branch
                        .mark(LineRange { first, last: out.line() }, Standing::Rewound);
                }
            }
            "thread_name_updated" => {
                update(&mut out.header().title, event.text("thread_name").as_deref())
            }
            other => skip(other, out),
        }
    }

    fn user_message(&mut self, item: &Fields<'_>, out: &mut Output<'_>) {
        let kinds = kinds(item);
        let parts = match item.get::<Content<'_>>("content").unwrap_or_default() {
            Content::Parts(parts) => parts,
            Content::Text(text) => vec![TextPart { text: Some(text) }],
        };
        let mut typed = Vec::new();
        for (index, text) in
            parts.into_iter().enumerate().filter_map(|(index, part)| Some((index, part.text?)))
        {
            if !prompts::is_injected(&text, kinds.get(index).map(|kind| &**kind)) {
                typed.push(text.0);
                continue;
            }
            match opening_tag(&text) {
                Some("environment_context") => fill(&mut out.header().cwd, inner(&text, "cwd")),
                Some("turn_aborted") => out.notice(Notice::Interrupt, ""),
                Some("image") => {}
                _ if &*text == "</image>" => {}
                _ => out.notice(Notice::Context, text.0),
            }
        }
        if !typed.is_empty() {
            self.prompt(&json::join(typed), Copy::ResponseItem, out);
        }
    }

    fn prompt(&mut self, text: &str, copy: Copy, out: &mut Output<'_>) {
        if self.prompt_copy.take().is_some_and(|emitted| emitted != copy) {
            return;
        }
        self.prompt_copy = Some(copy);
        self.prompts.push(out.line());
        let text = prompts::unwrap(text);
        let is_brief =
            out.header().parent.is_some() && out.reading.branch.is_live(out.reading.last_line);
        let kind = if self.in_turn && self.has_worked { Kind::MID_TURN } else { Kind::PROMPT };
        match typed_into_template(text) {
            _ if is_brief => out.notice(Notice::Request, text),
            Some("") => out.notice(Notice::Request, text),
            Some(typed) => {
                out.notice(Notice::Context, text);
                out.human(kind, typed);
            }
            None => out.human(kind, text),
        }
    }

    fn answer(&mut self, text: &str, message: &Fields<'_>, copy: Copy, out: &mut Output<'_>) {
        let hash = xxh3_64(text.trim().as_bytes());
        let is_repeat = self.answer_copy.take().is_some_and(|emitted| emitted != copy)
            && self.last_answer.is_some_and(|(_, seen)| seen == hash);
        if is_repeat || matches!(text.trim(), "" | END_OF_IMPORT) {
            return;
        }
        self.worked();
        (self.answer_copy, self.last_answer) = (Some(copy), Some((out.line(), hash)));
        let phase = match message.text("phase").as_deref() {
            Some("final_answer") => Phase::Final,
            Some(_) => Phase::Commentary,
            None if self.in_turn => Phase::Commentary,
            None => Phase::Unknown,
        };
        out.emit(Kind::Assistant(phase), text);
    }

    fn compaction(&mut self, message: &str, out: &mut Output<'_>) {
        let has_preamble = message.starts_with("Another language model");
        let summary = message
            .split_once('\n')
            .filter(|_| has_preamble)
            .map_or(message, |(_, summary)| summary);
        // The model's reply to the request for a summary is recorded like any other answer.
        if let Some((line, _)) =
            self.last_answer.filter(|(_, hash)| *hash == xxh3_64(summary.trim().as_bytes()))
        {
            out.reading.branch.mark(LineRange::one(line), Standing::Repeated);
        }
        out.emit(Kind::Compaction, summary);
    }

    fn worked(&mut self) {
        (self.has_worked, self.prompt_copy) = (true, None);
    }
}

fn type_of<'a>(payload: &Fields<'a>) -> Text<'a> {
    payload.text("type").unwrap_or_default()
}

/// The labels that recent versions give the parts of a message.
fn kinds<'a>(message: &Fields<'a>) -> Vec<Text<'a>> {
    message
        .object("internal_chat_message_metadata_passthrough")
        .get("content_item_kinds")
        .unwrap_or_default()
}

fn failure(error: &Fields<'_>, out: &mut Output<'_>) {
    out.failure(
        error.raw("codex_error_info").map_or("", |code| code.get()),
        &error.content("message"),
    );
}

fn skip(record_type: &str, out: &mut Output<'_>) {
    if !BOOKKEEPING.contains(&record_type) {
        out.unfamiliar(record_type);
    }
}
