//! Turns Claude Code's records into events.

use segue_session::{
    Actor, CallId, Delivery, GOAL_COMMAND, Kind, LineRange, Liveness, Notice, Outcome, ParseResult,
    Phase,
};
use serde::{Deserialize, Serialize};

use super::SUBAGENT_PREFIX;
use super::prompts::{Handover, Prompt, classify};
use super::queue::Queue;
use super::replays::Replays;
use super::tools::Tools;
use super::wire::{BOOKKEEPING, Block, Origin, Record};
use crate::goal::Goal;
use crate::json::{self, Content, Fields, Text};
use crate::markup::inner;
use crate::output::{Output, Reader, fill, parse_time, update};
use crate::tree::{Parent, Role, Tree};

/// The state of the reader of Claude Code's transcripts.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct ClaudeReader {
    tree: Tree,
    queue: Queue,
    tools: Tools,
    goal: Goal,
    has_custom_title: bool,
    /// Files attached now were named by a prompt. Those after a compaction only restore the context.
    is_after_prompt: bool,
    /// The `!` line whose output comes next.
    shell_line: Option<CallId>,
    replays: Replays,
}

impl Reader for ClaudeReader {
    fn record(&mut self, json: &str, out: &mut Output<'_>) -> serde_json::Result<()> {
        let mut start = String::new();
        let mut record = Record::parse(json, &mut start).inspect_err(|_| {
            if !json.contains(r#""isSidechain":true"#) {
                self.tree.salvage(json, r#""parentUuid":""#, out.line());
            }
        })?;
        let blocks =
            record.message.as_mut().map(|message| message.take_blocks()).unwrap_or_default();
        let mut prompts = Vec::new();
        if &*record.r#type == "user" {
            let said = blocks.iter().filter_map(|block| block.text.as_deref());
            prompts.extend(said.map(|text| (text, classify_in(&record, text))));
        }
        if record.uuid.is_some() || matches!(&*record.r#type, "user" | "assistant") {
            self.chain(&record, &prompts, out);
        }
        match &*record.r#type {
            "user" => {
                // Words typed with an approval are in the same record as its result, and follow it.
                for block in blocks.iter().filter(|block| &*block.r#type == "tool_result") {
                    self.tools.result(block, &record, out);
                }
                self.prompts(&record, prompts, out);
            }
            "assistant" => self.assistant(&record, blocks, out),
            "attachment" => self.attachment(&record.attachment.unwrap_or_default(), out),
            "system" => {
                if matches!(record.subtype.as_deref(), Some("turn_duration" | "stop_hook_summary"))
                {
                    out.notice(Notice::TurnEnd, "");
                }
            }
            "queue-operation" => self.queue_operation(&record, out),
            "relocated" => {
                self.tools.moves.relocated(&record.relocated_cwd.unwrap_or_default(), out)
            }
            "worktree-state" => {
                self.tools.moves.worktree(&record.worktree_session.unwrap_or_default(), out)
            }
            "custom-title" => {
                self.has_custom_title = true;
                update(&mut out.header().title, record.custom_title.as_deref());
            }
            "ai-title" if self.has_custom_title => {}
            "ai-title" => update(&mut out.header().title, record.ai_title.as_deref()),
            other if BOOKKEEPING.contains(&other) => {}
            other => out.unfamiliar(other),
        }
        Ok(())
    }

    fn finish(&self, parsed: &mut ParseResult) {
        self.tree.mark(parsed);
        parsed.header.queued = self.queue.still_waiting();
    }
}

fn classify_in<'a>(record: &Record<'_>, text: &'a str) -> Prompt<'a> {
    let origin = record.origin.as_ref().map(|origin| &*origin.kind);
    let by_machine = record.is_meta == Some(true)
        || record.is_compact_summary == Some(true)
        || origin.is_some_and(|kind| kind != "human")
        || record.prompt_source.as_deref() == Some("system");
    if Handover::of(text, record.plan_content.as_deref()).is_some() {
        return Prompt::Handover;
    }
    match classify(text, origin == Some("human")) {
        Prompt::Typed(_) | Prompt::Command { .. } if by_machine => Prompt::Injected,
        prompt => prompt,
    }
}

impl ClaudeReader {
    /// Links the record into the tree and updates the header.
    fn chain(&mut self, record: &Record<'_>, prompts: &[(&str, Prompt<'_>)], out: &mut Output<'_>) {
        let latest = out.header().updated;
        out.set_time(parse_time(record.timestamp.as_deref()));
        let is_sidechain = record.is_sidechain == Some(true);
        let header = out.header();
        if is_sidechain && header.id.is_none() && record.agent_id.is_some() {
            header.id = record.agent_id.as_deref().map(|id| format!("{SUBAGENT_PREFIX}{id}"));
            header.parent = Some(record.session_id.as_deref().unwrap_or_default().to_owned());
        }
        fill(&mut header.id, record.session_id.as_deref());
        fill(&mut header.cwd, record.cwd.as_deref());
        if is_sidechain && header.parent.is_none() {
            out.actor = Actor::Subagent;
            return;
        }
        // A fork copies its parent's records with their uuids.
        fill(&mut header.origin, record.uuid.as_deref());
        header.forked |= record.forked_from.is_some();
        if let Some(entrypoint) = &record.entrypoint {
            header.scripted = entrypoint.starts_with("sdk");
        }
        out.set_git_branch(record.git_branch.as_deref());

        let opening = prompts.iter().find(|(_, prompt)| {
            matches!(
                prompt,
                Prompt::Typed(_) | Prompt::Command { .. } | Prompt::ShellLine(_) | Prompt::Handover
            )
        });
        self.is_after_prompt |= opening.is_some();
        let named = record.parent_uuid.as_deref().or(record.logical_parent_uuid.as_deref());
        if named.is_none()
            && record.uuid.is_some()
            && !self.tree.is_empty()
            && record.subtype.is_none()
        {
            self.replays.chain_restarted();
        }
        let earlier_prompts = self.replays.prompts_seen();
        let is_replayed =
            self.replays.is_replayed(opening.map(|(text, _)| *text), out.time(), latest);
        let parent = match named {
            Some(id) => Parent::Id(id),
            // Taking back the very first prompt leaves a second root. Later on, one is a broken link.
            None if opening.is_some() && !is_replayed && earlier_prompts == 1 => Parent::None,
            None => Parent::Previous,
        };
        let role = match &*record.r#type {
            "user" if opening.is_some() => Role::Opening,
            "user" | "assistant" => Role::Message,
            _ => Role::Bookkeeping,
        };
        if let Some(id) = &record.uuid {
            self.tree.add(id, parent, out.line(), role);
        }
        if is_replayed {
            out.parsed.branch.mark(LineRange::one(out.line()), Liveness::Repeated);
        }
    }

    fn prompts(
        &mut self,
        record: &Record<'_>,
        prompts: Vec<(&str, Prompt<'_>)>,
        out: &mut Output<'_>,
    ) {
        let mut typed = Vec::new();
        for (text, prompt) in prompts {
            match prompt {
                _ if record.is_compact_summary == Some(true) => {
                    self.is_after_prompt = false;
                    out.emit(Kind::Compaction, summary(text));
                }
                Prompt::Typed(text) if record.is_sidechain == Some(true) => {
                    out.notice(Notice::Request, text)
                }
                Prompt::Typed(text) => typed.push(text),
                Prompt::Command { name, arguments: "" } => out.notice(Notice::Request, name),
                Prompt::Command { name: GOAL_COMMAND, arguments } => match arguments {
                    "clear" | "stop" | "off" | "reset" | "none" | "cancel" => {
                        self.goal.end(Goal::CLEARED, out)
                    }
                    objective => self.goal.set(objective, out),
                },
                Prompt::Handover => hand_over(text, record, out),
                Prompt::Command { name, arguments } => {
                    let command = Some(name.to_owned());
                    out.human(Kind::Human { delivery: Delivery::Prompt, command }, arguments);
                }
                Prompt::ShellLine(line) => {
                    let id = *self.shell_line.insert(CallId::at(out.line(), 0));
                    out.actor = Actor::UserShell;
                    out.command(id, "shell", None, line);
                }
                Prompt::ShellOutput => {
                    let streams = ["bash-stdout", "bash-stderr"]
                        .map(|name| inner(text, name).unwrap_or("").into());
                    let id = self.shell_line.take().unwrap_or(CallId::at(out.line(), 0));
                    out.actor = Actor::UserShell;
                    out.result(id, Outcome::Unknown, json::join(streams));
                }
                Prompt::Interrupt => out.notice(Notice::Interrupt, text),
                Prompt::TaskNotification => self.tools.notification(text, out),
                Prompt::Injected => {
                    // A queued entry does not say who wrote it. The record that delivers it does.
                    if record.origin.as_ref().is_some_and(|origin| &*origin.kind != "human") {
                        self.queue.deliver(text, Delivery::Prompt, out);
                    }
                    self.tools.background.teammate_wrote(text, out);
                    out.notice(Notice::Context, text);
                }
            }
        }
        if !typed.is_empty() {
            let text = json::join(typed);
            if !self.queue.deliver(&text, Delivery::Prompt, out) {
                self.queue.clear();
            }
            out.human(Kind::PROMPT, &text);
        }
    }

    fn assistant(&mut self, record: &Record<'_>, blocks: Vec<Block<'_>>, out: &mut Output<'_>) {
        let Some(message) = &record.message else { return };
        let is_synthetic = message.model.as_deref() == Some("<synthetic>");
        if out.actor == Actor::Main && !is_synthetic {
            self.queue.model_replied();
            update(&mut out.header().model, message.model.as_deref());
        }
        let phase = match message.stop_reason.as_deref() {
            Some("end_turn" | "stop_sequence" | "refusal") => Phase::Final,
            Some(_) => Phase::Commentary,
            None => Phase::Unknown,
        };
        for block in blocks {
            match (&*block.r#type, &block.text) {
                ("tool_use", _) => self.tools.call(block, record, out),
                ("text", Some(text)) if text.trim().is_empty() => {}
                // Claude Code writes this itself, to close a turn that a resume found open.
                ("text", Some(text))
                    if is_synthetic && text.starts_with("No response requested") => {}
                ("text", Some(text))
                    if is_synthetic || record.is_api_error_message == Some(true) =>
                {
                    let code: Text<'_> = record.error.and_then(json::parse).unwrap_or_default();
                    out.failure(&code, text);
                }
                ("text", Some(text)) => out.emit(Kind::Assistant(phase), &**text),
                _ => {}
            }
        }
    }

    fn attachment(&mut self, attachment: &Fields<'_>, out: &mut Output<'_>) {
        match attachment.text("type").as_deref() {
            Some("queued_command") => {
                let text = attachment.get::<Content<'_>>("prompt").unwrap_or_default().into_text();
                let by_human =
                    attachment.get::<Origin<'_>>("origin").map(|origin| &*origin.kind == "human");
                let is_prompt =
                    attachment.text("commandMode").is_none_or(|mode| &*mode == "prompt")
                        && by_human != Some(false)
                        && attachment.get("isMeta") != Some(true);
                match classify(&text, by_human == Some(true)) {
                    Prompt::TaskNotification => self.tools.notification(&text, out),
                    Prompt::Typed(typed) => {
                        self.queue.deliver(&typed, Delivery::MidTurn, out);
                        if is_prompt && out.actor == Actor::Main && out.header().parent.is_none() {
                            out.human(Kind::MID_TURN, &typed);
                        } else {
                            out.notice(Notice::Context, typed);
                        }
                    }
                    _ => out.notice(Notice::Context, &*text),
                }
            }
            Some("goal_status") if attachment.is("failed") => self.goal.end(Goal::CLEARED, out),
            Some("goal_status") => match (attachment.is("met"), attachment.is("sentinel")) {
                (true, true) => self.goal.end(Goal::CLEARED, out),
                (true, false) => self.goal.end(Goal::MET, out),
                (false, true) => self.goal.set(&attachment.string("condition"), out),
                (false, false) => {}
            },
            Some("file") if self.is_after_prompt => {
                let path = attachment.string("filename").into_owned();
                out.emit_lazily(Kind::Notice(Notice::Attachment(path)), || {
                    attachment.at("content", &["file"]).string("content")
                });
            }
            Some("hook_additional_context") => {
                let texts: Vec<Text<'_>> = attachment.get("content").unwrap_or_default();
                out.hook_context(json::join(texts.into_iter().map(|text| text.0)));
            }
            _ => {}
        }
    }

    fn queue_operation(&mut self, record: &Record<'_>, out: &mut Output<'_>) {
        let text =
            record.content.and_then(json::parse::<Content<'_>>).unwrap_or_default().into_text();
        let typed = match classify(&text, false) {
            Prompt::Typed(typed) if !is_slash_command(&typed) => Some(typed),
            _ => None,
        };
        let is_taken_back = matches!(record.operation.as_deref(), Some("popAll" | "popOne"));
        if is_taken_back && (typed.is_some() || text.is_empty()) {
            return self.queue.withdraw(typed.as_deref(), out);
        }
        if record.operation.as_deref() != Some("enqueue") {
            return self
                .queue
                .take(typed.as_deref(), record.operation.as_deref() == Some("dequeue"));
        }
        self.queue.push(out.line(), typed.as_deref());
        if let Some(typed) = typed {
            out.set_time(parse_time(record.timestamp.as_deref()));
            out.human(Kind::MID_TURN, &typed);
        } else if text.starts_with("<task-notification>") {
            // Where the queue holds the only copy, this is the only word of a background task's end.
            self.tools.background.notified(&text, out);
        } else {
            self.tools.background.teammate_wrote(&text, out);
        }
    }
}

fn hand_over(text: &str, record: &Record<'_>, out: &mut Output<'_>) {
    let Some(handover) = Handover::of(text, record.plan_content.as_deref()) else { return };
    if let Some(session) = handover.planned_in {
        out.notice(Notice::PlannedIn(session.to_owned()), "");
    }
    out.notice(Notice::ApprovedPlan, handover.plan);
    out.human(Kind::MID_TURN, handover.feedback);
}

/// Whether the text is a slash command: `/model opus`, but not `/src/main.rs is broken`.
fn is_slash_command(text: &str) -> bool {
    let first = text.split_whitespace().next().and_then(|word| word.strip_prefix('/'));
    first.is_some_and(|name| !name.contains(['/', '.']))
}

/// A compaction's summary without the fixed sentences around it.
fn summary(text: &str) -> &str {
    let text = text.split_once("Summary:\n").map_or(text, |(_, summary)| summary);
    let closings = [
        "\nIf you need specific details",
        "\nPlease continue the conversation",
        "\nContinue the conversation",
    ];
    let end = closings.iter().filter_map(|closing| text.find(closing)).min();
    text[..end.unwrap_or(text.len())].trim()
}
