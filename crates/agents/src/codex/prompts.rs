//! Tells what the user typed from what Codex sends in the user's role.

use std::borrow::Cow;

use crate::json::{self, Fields, Text};
use crate::markup::{inner, opening_tag, skip_elements, split_at_first};
use crate::speech;

/// How text that Codex wrote begins, where it has no tag.
const INJECTED_OPENINGS: [&str; 7] = [
    "# AGENTS.md instructions",
    "Another language model started",
    "You were originally given instructions from a user",
    "Warning: apply_patch was requested",
    "Warning: The maximum number of unified exec",
    "Warning: Your account was flagged",
    "</image>",
];

/// Editors and the desktop app put their context first, and the request under one of these.
const REQUEST_HEADINGS: [&str; 2] = ["## My request for Codex:", "## My request:"];

/// What the button sends that accepts a proposed plan.
pub(super) const APPROVAL: &str = "Implement the plan.";

/// The element around answers to questions that the agent did not wait for.
const REPLY: &str = "send_user_message_question_reply";

/// Whether Codex wrote this part of a message. Recent versions label each part with its `kind`.
///
/// Without a label, any element with a name like `environment_context` is taken for Codex's. A
/// person who typed one loses nothing, since typed prompts are also recorded as events.
pub(crate) fn is_injected(text: &str, kind: Option<&str>) -> bool {
    let text = text.trim();
    let is_image_wrapper = opening_tag(text) == Some("image") || text == "</image>";
    match kind {
        Some(kind) => is_image_wrapper || !kind.starts_with("user.") || kind == "user.goal",
        None if request_heading(text).is_some() || opening_tag(text) == Some(REPLY) => false,
        None => {
            let is_codex_tag =
                |name: &str| name.contains(['_', '-']) || matches!(name, "skill" | "INSTRUCTIONS");
            is_image_wrapper
                || (opening_tag(text).is_some()
                    && skip_elements(text, is_codex_tag).trim().is_empty())
                || INJECTED_OPENINGS.iter().any(|opening| text.starts_with(opening))
        }
    }
}

/// The request without an editor's context, after any comments that the user made on selected text.
pub(super) fn unwrap(text: &str) -> Cow<'_, str> {
    let Some(request) = request_heading(text) else { return text.trim().into() };
    let context = &text[..text.len() - request.len()];
    let comments =
        objects_in(context, "response-annotations").into_iter().filter_map(|annotation| {
            let comment = annotation.first(&["annotation"])?;
            Some(Cow::Owned(speech::comment_on(&annotation.string("text"), &comment)))
        });
    json::join(comments.chain([request.trim().into()]))
}

/// Each question that the message answers, with its answer.
pub(super) fn replies(message: &str) -> Vec<(Cow<'_, str>, Cow<'_, str>)> {
    if opening_tag(message) != Some(REPLY) {
        return Vec::new();
    }
    let replies = objects_in(message, REPLY);
    replies
        .iter()
        .filter_map(|reply| Some((reply.string("question"), reply.first(&["answer"])?)))
        .collect()
}

/// What a `<codex_internal_context>` says of the goal.
pub(super) enum GoalNews<'a> {
    Set(Cow<'a, str>),
    Cleared,
    /// Codex sends this by itself before each further turn.
    Continued(&'a str),
}

pub(super) fn goal_news(context: &str) -> Option<GoalNews<'_>> {
    if context.lines().any(|line| line == "User cleared the goal.") {
        return Some(GoalNews::Cleared);
    }
    let quoted = context.lines().find_map(|line| line.strip_prefix("User set the goal: "));
    match quoted.and_then(|json| serde_json::from_str::<Text<'_>>(json).ok()) {
        Some(objective) => Some(GoalNews::Set(objective.0)),
        None => inner(context, "objective").map(GoalNews::Continued),
    }
}

/// The JSON objects in an element that holds a list of them.
fn objects_in<'a>(text: &'a str, element: &str) -> Vec<Fields<'a>> {
    inner(text, element).and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
}

fn request_heading(text: &str) -> Option<&str> {
    if !text.trim_start().starts_with(['#', '<']) {
        return None;
    }
    REQUEST_HEADINGS.iter().find_map(|heading| Some(split_at_first(text, heading)?.1))
}
