//! Tells a person's words from what programs send in the user's role, in any agent's transcript.

use std::borrow::Cow;

use segue_session::{BRIEF, HANDOFF, Kind, Notice, REMINDER, text};

use crate::launch::split_pointing_prompt;
use crate::markup::{self, opening_tag};
use crate::output::Output;

/// Elements that agents, and the programs that drive them, write. [`is_machine_made`] adds families.
const MACHINE_ELEMENTS: [&str; 23] = [
    "agent-message",
    "codex_delegation",
    "codex_internal_context",
    "cross-session-message",
    "current_datetime",
    "environment_context",
    "environment_details",
    "heartbeat",
    "hook_context",
    "hook_prompt",
    "in-app-browser-context",
    "scheduled-task",
    "session_context",
    "skill-context",
    "system-instruction",
    "system-message",
    "system-reminder",
    "system_instruction",
    "system_reminder",
    "teammate-message",
    "turn_aborted",
    "user_shell_command",
    "user-memory-input",
];

/// What a program writes above such elements.
const BANNERS: [&str; 2] =
    ["Another Claude session sent a message", "A peer session sent a message"];

/// How the message begins that a button sends to have a plan carried out. The plan follows the
/// paragraph or the line.
const PLAN_BUTTONS: [(&str, &str); 2] =
    [("PLEASE IMPLEMENT THIS PLAN:", "\n"), ("A previous agent produced the plan below", "\n\n")];

impl Output<'_> {
    /// Emits a message in the user's role, which in a subagent's session is its parent's.
    pub(crate) fn prompt(&mut self, text: &str) {
        if self.is_subagents() {
            self.notice(Notice::Request, text);
        } else {
            self.human(Kind::PROMPT, text);
        }
    }

    /// Emits what a person typed. What a program put around it, or they pasted from segue, goes apart.
    pub(crate) fn human(&mut self, kind: Kind, text: &str) {
        let text = text::printable(text);
        let mut typed = Cow::Borrowed(&*text);
        if let Some((rest, session)) = split_pointing_prompt(&text) {
            // Where the handoff itself is missing, its title is enough to link the sessions.
            if markup::split_document(&rest, HANDOFF).is_none() {
                self.notice(Notice::Handoff, format!("{}{session}", HANDOFF.opening));
            }
            typed = rest.into();
        }
        for (marks, notice) in
            [(HANDOFF, Notice::Handoff), (BRIEF, Notice::Brief), (REMINDER, Notice::Context)]
        {
            if let Some((rest, document)) = markup::split_document(&typed, marks) {
                self.notice(notice, document);
                typed = rest.into();
            }
        }
        let (before, words, after) = split_words(&typed);
        for context in [before, after].into_iter().filter(|context| !context.is_empty()) {
            self.notice(Notice::Context, context);
        }
        if let Some(plan) = plan_after_button(words) {
            self.notice(Notice::ApprovedPlan, plan);
        } else if !words.is_empty() {
            self.emit(kind, words);
        }
    }

    /// Emits what a hook put before the model.
    pub(crate) fn hook_context<'a>(&mut self, text: impl Into<Cow<'a, str>>) {
        let text = text.into();
        let is_ours = [HANDOFF, BRIEF]
            .into_iter()
            .any(|marks| markup::split_document(&text, marks).is_some());
        self.notice(if is_ours { Notice::Brief } else { Notice::Context }, text);
    }
}

/// The person's words in a message, which are none if programs wrote all of it.
pub(crate) fn words(message: &str) -> &str {
    split_words(message).1
}

/// A person's comment below the text that they selected. That is the agent's, so it is marked as a quotation.
pub(crate) fn comment_on(selection: &str, comment: &str) -> String {
    let quoted: String = selection.lines().map(|line| format!("> {line}\n")).collect();
    format!("{quoted}\n{comment}\n\n")
}

/// What programs wrote before a person's words, the words, and what programs wrote after them.
fn split_words(message: &str) -> (&str, &str, &str) {
    let message = message.trim();
    if let Some((first, rest)) = message.split_once('\n')
        && BANNERS.iter().any(|banner| first.starts_with(banner))
        && after_element(rest.trim_start()).is_some()
    {
        return (message, "", "");
    }
    let mut rest = message;
    let mut words = message;
    loop {
        if let Some(after) = after_element(rest) {
            rest = after;
            words = after;
        } else if let Some((_, after)) =
            rest.strip_prefix("<!--").and_then(|rest| rest.split_once("-->"))
        {
            // A comment above a person's words may be part of what they pasted.
            rest = after.trim_start();
        } else {
            break;
        }
    }
    if rest.is_empty() {
        return (message, "", "");
    }
    let before = &message[..message.len() - words.len()];
    let mut end = words.len();
    while let Some(start) = start_of_last_element(&words[..end]) {
        end = words[..start].trim_end().len();
    }
    (before.trim_end(), &words[..end], words[end..].trim_start())
}

/// What follows the machine-made element that the text opens with. One that is not closed is a
/// person's mention of it.
fn after_element(text: &str) -> Option<&str> {
    let name = opening_tag(text).filter(|name| is_machine_made(name))?;
    let (tag, content) = text.split_once('>')?;
    let after =
        if tag.ends_with('/') { content } else { content.split_once(&format!("</{name}>"))?.1 };
    Some(after.trim_start())
}

/// Where the machine-made element that ends the text starts, if that is on a line of its own.
fn start_of_last_element(text: &str) -> Option<usize> {
    let (_, name) = text.strip_suffix('>')?.rsplit_once("</")?;
    if !is_machine_made(name) {
        return None;
    }
    text.rfind(&format!("\n<{name}"))
}

fn is_machine_made(name: &str) -> bool {
    let starts = ["ide_", "local-command-"];
    let ends = ["-hook", "-notification", "_notification"];
    MACHINE_ELEMENTS.contains(&name)
        || starts.iter().any(|start| name.starts_with(start))
        || ends.iter().any(|end| name.ends_with(end))
}

/// The plan in a message that a button sent.
pub(crate) fn plan_after_button(words: &str) -> Option<&str> {
    let (_, gap) = PLAN_BUTTONS.iter().find(|(opening, _)| words.starts_with(opening))?;
    Some(words.split_once(gap)?.1.trim())
}
