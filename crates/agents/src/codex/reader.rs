//! Turns Codex's records, in each of its layouts, into events.

use segue_session::{Action, CallId, Line, LineRange, Liveness, Notice, Outcome};
use serde::{Deserialize, Serialize};

use super::messages::{Copy, Messages, kinds};
use super::tools::Tools;
use super::wire::{self, BOOKKEEPING, Envelope};
use crate::json::{Fields, Text};
use crate::output::{Output, Reader, fill, parse_time, update};

/// How the id of a turn begins that Codex imported from another agent.
const IMPORTED_TURN: &str = "external-import-turn-";

/// The state of the reader of Codex's rollouts.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct CodexReader {
    tools: Tools,
    messages: Messages,
    inherited: Inherited,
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
            out.parsed.branch.mark(LineRange::one(out.line()), Liveness::Rewound);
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
                out.move_to(payload.text("cwd").as_deref());
                update(&mut out.header().model, payload.text("model").as_deref());
            }
            "compacted" => self.messages.compaction(&payload.content("message"), out),
            "inter_agent_communication" => self.agent_message(&payload, out),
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
        let line = out.line();
        let header = out.header();
        if header.id.is_some() && header.id.as_deref() != meta.text("id").as_deref() {
            // A second header opens a replay of the parent. The first is the identity.
            if header.parent.is_some() && matches!(self.inherited, Inherited::Nothing) {
                self.inherited = Inherited::UntilOwnTurn;
            }
            return;
        }
        if header.id.is_none() {
            header.first_own_line = line;
            header.moved_to = None;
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
            out.parsed.branch.mark(LineRange::one(out.line()), Liveness::Inherited);
        }
    }

    fn response_item(&mut self, item: Fields<'_>, out: &mut Output<'_>) {
        match (&*type_of(&item), item.text("role").as_deref()) {
            ("message", Some("user")) => self.messages.user_message(&item, &mut self.tools, out),
            ("message", Some("assistant")) => {
                self.messages.answer(&item.content("content"), &item, Copy::ResponseItem, out)
            }
            ("message", _) => {
                if kinds(&item).iter().any(|kind| kind.starts_with("hooks.")) {
                    out.hook_context(item.content("content"));
                }
            }
            ("agent_message", _) => self.agent_message(&item, out),
            ("function_call" | "custom_tool_call" | "local_shell_call", _) => {
                self.messages.worked();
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

    /// Reads a message from another agent: a parent's brief, or a subagent's news.
    fn agent_message(&mut self, message: &Fields<'_>, out: &mut Output<'_>) {
        let text = message.content("content");
        if self.tools.subagents.message(&message.string("author"), &text, out) {
            return;
        }
        let is_brief =
            out.header().parent.is_some() && matches!(self.inherited, Inherited::Nothing);
        out.notice(if is_brief { Notice::Request } else { Notice::Context }, text);
    }

    fn event(&mut self, event: Fields<'_>, out: &mut Output<'_>) {
        match &*type_of(&event) {
            "item_completed" => self.event(event.object("item"), out),
            "user_message" | "UserMessage" if self.messages.is_prompt_repeated() => {}
            "user_message" => {
                if matches!(&*event.content("kind"), "" | "plain") {
                    self.messages.prompt(&event.content("message"), Copy::Event, &self.tools, out);
                }
            }
            "UserMessage" => {
                self.messages.prompt(&event.content("content"), Copy::Event, &self.tools, out)
            }
            "agent_message" => {
                self.messages.answer(&event.content("message"), &event, Copy::Event, out)
            }
            "AgentMessage" => {
                self.messages.answer(&event.content("content"), &event, Copy::Event, out)
            }
            "thread_goal_updated" | "thread_goal_cleared" => {
                self.messages.goal_updated(&event.object("goal"), out)
            }
            "CommandExecution" | "exec_command_end" => self.tools.command_ended(&event, out),
            "FileChange" | "patch_apply_end" => self.tools.patch_ended(&event, out),
            "McpToolCall" | "mcp_tool_call_end" => self.tools.service_ended(&event, out),
            "SubAgentActivity" | "sub_agent_activity" => {
                if let Some(thread) = event.text("agent_thread_id") {
                    out.notice(Notice::Subagent(thread.into_string()), "");
                }
            }
            "task_started" => {
                self.messages.in_turn = true;
                self.messages.has_worked = false;
                out.header().only_imported = event.content("turn_id").starts_with(IMPORTED_TURN);
            }
            "task_complete" => {
                self.messages.in_turn = false;
                match event.get::<Fields<'_>>("error") {
                    Some(error) => failure(&error, out),
                    // A `!` line is a task too, and its end finishes no request.
                    None if self.messages.has_worked => out.notice(Notice::TurnEnd, ""),
                    None => {}
                }
            }
            "error" => failure(&event, out),
            "turn_aborted" => {
                self.messages.in_turn = false;
                out.notice(Notice::Interrupt, "");
            }
            "thread_rolled_back" => {
                // When only the file's end is read, the turns may have begun before it.
                let kept =
                    self.messages.prompts.len().checked_sub(event.get("num_turns").unwrap_or(0));
                let first = self.messages.prompts.drain(kept.unwrap_or(0)..).next();
                if let Some(first) = kept.map_or(Some(Line(1)), |_| first) {
                    out.parsed
                        .branch
                        .mark(LineRange { first, last: out.line() }, Liveness::Rewound);
                }
            }
            "thread_name_updated" => {
                update(&mut out.header().title, event.text("thread_name").as_deref())
            }
            other => skip(other, out),
        }
    }
}

fn type_of<'a>(payload: &Fields<'a>) -> Text<'a> {
    payload.text("type").unwrap_or_default()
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
