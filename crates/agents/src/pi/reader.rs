//! Turns Pi's entries into events.

use std::borrow::Cow;

use segue_session::{BRIEF, CallId, HANDOFF, Kind, Notice, Outcome, ParseResult, Phase, REMINDER};
use serde::{Deserialize, Serialize};

use super::tools::Tools;
use super::wire::{BOOKKEEPING, Block, Message, Record};
use crate::json::{self, Content};
use crate::launch::with_attached_handoff;
use crate::markup::{opening_tag, skip_elements, typed_into_template};
use crate::output::{Output, Reader, fill, parse_time, update};
use crate::tree::{Parent, Role, Tree};

/// The state of the reader of Pi's transcripts.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct PiReader {
    tree: Tree,
    tools: Tools,
}

impl Reader for PiReader {
    fn record(&mut self, json: &str, out: &mut Output<'_>) -> serde_json::Result<()> {
        let entry: Record<'_> = serde_json::from_str(json)
            .inspect_err(|_| self.tree.salvage(json, r#""parentId":""#, out.line()))?;
        out.set_time(parse_time(entry.timestamp.as_deref()));
        if &*entry.r#type == "session" {
            fill(&mut out.header().id, entry.id.as_deref());
            fill(&mut out.header().cwd, entry.cwd.as_deref());
            out.header().forked |= entry.parent_session.is_some();
            return Ok(());
        }
        // Format 1 has no ids, and no branches. In later ones a branch can start at any entry.
        let parent = entry.parent_id.as_deref().map_or(Parent::None, Parent::Id);
        if let Some(id) = &entry.id {
            // A fork copies its parent's entries with their ids.
            fill(&mut out.header().origin, Some(id));
            self.tree.add(id, parent, out.line(), Role::Opening);
        }
        match &*entry.r#type {
            "message" => message(entry.message.unwrap_or_default(), &mut self.tools, out),
            "compaction" => out.emit(Kind::Compaction, entry.summary.unwrap_or_default().0),
            "branch_summary" => out.notice(Notice::Context, entry.summary.unwrap_or_default().0),
            "custom_message" => out.hook_context(entry.content.unwrap_or_default().into_text()),
            "session_info" => update(&mut out.header().title, entry.name.as_deref()),
            other if BOOKKEEPING.contains(&other) => {}
            other => out.unfamiliar(other),
        }
        Ok(())
    }

    fn finish(&self, parsed: &mut ParseResult) {
        self.tree.mark(parsed);
    }
}

fn message(mut message: Message<'_>, tools: &mut Tools, out: &mut Output<'_>) {
    let (text, blocks) = match message.content.take().unwrap_or_default() {
        Content::Text(text) => (text.0, Vec::new()),
        Content::Parts(mut blocks) => {
            (json::join(blocks.iter_mut().filter_map(|block| Some(block.text.take()?.0))), blocks)
        }
    };
    match &*message.role {
        "user" => user(&text, &message, out),
        "assistant" => assistant(text, blocks, &message, tools, out),
        "toolResult" => tools.result(&message, &text, out),
        "bashExecution" => {
            let outcome = message.exit_code.map_or(Outcome::Interrupted, Outcome::of_exit_code);
            out.user_command(
                &message.command.unwrap_or_default(),
                outcome,
                &message.output.unwrap_or_default(),
            );
        }
        "custom" | "hookMessage" => out.notice(Notice::Context, text),
        other if BOOKKEEPING.contains(&other) => {}
        other => out.unfamiliar(other),
    }
}

fn user(text: &str, message: &Message<'_>, out: &mut Output<'_>) {
    // A skill's body and attached files come before the typed words.
    let after_elements = skip_elements(text, |name| matches!(name, "skill" | "file"));
    let typed = typed_into_template(after_elements).unwrap_or(after_elements);
    let made = message.timestamp.and_then(json::parse::<i64>);
    let waited = out
        .time()
        .zip(made)
        .is_some_and(|(stored, made)| stored.as_millisecond().saturating_sub(made) > 1000);
    if typed.trim().is_empty() || looks_generated(typed, waited) {
        return out.notice(Notice::Request, text);
    }
    if typed.len() < text.len() {
        // A skill or a template says what to do with the typed words.
        let is_template =
            typed.len() < after_elements.trim().len() || opening_tag(text) == Some("skill");
        out.notice(if is_template { Notice::Request } else { Notice::Context }, text);
    }
    out.human(Kind::PROMPT, &with_attached_handoff(typed, text));
    for file in text[..text.len() - after_elements.len()].split("<file name=\"").skip(1) {
        if let Some((path, content)) = file.split_once("\">") {
            let content = content.rsplit_once("</file>").map_or(content, |(content, _)| content);
            out.notice(Notice::Attachment(path.to_owned()), content.trim());
        }
    }
}

/// Whether a program seems to have written the prompt. Pi stores an extension's message and an
/// expanded template exactly like a typed prompt, so only their form gives them away: a titled
/// report sent while the agent worked, or a procedure with numbered, bold steps. A wrong guess
/// loses nothing, since the text still counts as a request.
fn looks_generated(text: &str, waited: bool) -> bool {
    let is_bold_step =
        |line: &&str| line.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(". **");
    let is_ours = [HANDOFF, BRIEF, REMINDER].iter().any(|marks| text.starts_with(marks.opening));
    let is_report = waited && text.starts_with("# ") && !is_ours;
    let steps_follow_opening = text.lines().take(4).any(|line| is_bold_step(&line));
    is_report
        || (text.len() > 1000
            && steps_follow_opening
            && text.lines().filter(is_bold_step).count() >= 3)
}

fn assistant(
    text: Cow<'_, str>,
    blocks: Vec<Block<'_>>,
    message: &Message<'_>,
    tools: &mut Tools,
    out: &mut Output<'_>,
) {
    update(&mut out.header().model, message.model.as_deref());
    let stop_reason = message.stop_reason.as_deref();
    let phase = match stop_reason {
        Some("stop") => Phase::Final,
        Some(_) => Phase::Commentary,
        None => Phase::Unknown,
    };
    if !text.trim().is_empty() {
        out.emit(Kind::Assistant(phase), text);
    }
    match stop_reason {
        // The calls in a reply that was cut off are never run.
        Some("aborted") => out.notice(Notice::Interrupt, ""),
        Some("error") => out.failure("", message.error_message.as_deref().unwrap_or_default()),
        _ => {
            for block in blocks.into_iter().filter(|block| &*block.r#type == "toolCall") {
                let id = block.id.unwrap_or_default();
                let tool = block.name.unwrap_or_default();
                tools.call(CallId::of(&id), &tool, &block.arguments.unwrap_or_default(), out);
            }
        }
    }
    if phase == Phase::Final {
        out.notice(Notice::TurnEnd, "");
    }
}
