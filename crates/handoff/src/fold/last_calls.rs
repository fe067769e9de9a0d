//! Keeps the last few calls, with what each edit changed and what each lookup returned.

use segue_session::{Action, CallId, Event, Outcome, text};

use super::records::{MAX_CALL_BYTES, push_within};
use crate::facts::{CallText, Facts, LastCall, Returned};

pub(super) const MAX_LAST_CALLS: usize = 12;

/// The ceiling for an edit's arguments and a lookup's result.
const MAX_TEXT_BYTES: usize = 16 << 10;

pub(super) fn wants_result(id: CallId, facts: &Facts) -> bool {
    facts.last_calls.iter().any(|last| last.id == id && last.is_lookup)
}

pub(super) fn call(id: CallId, tool: &str, action: &Action, event: &Event<'_>, facts: &mut Facts) {
    let opening = text::head(&event.text, MAX_CALL_BYTES);
    let call = match action {
        Action::Command { .. } => CallText::Command(opening.to_owned()),
        Action::Edit(files) => CallText::Edit(files.iter().map(|file| file.path.clone()).collect()),
        _ => CallText::Tool(tool.to_owned(), opening.to_owned()),
    };
    let change = if matches!(action, Action::Edit(_)) {
        text::head(&event.text, MAX_TEXT_BYTES)
    } else {
        ""
    };
    let last = LastCall {
        id,
        line: event.line,
        call,
        change: change.to_owned(),
        is_lookup: is_lookup(tool, action),
        returned: None,
    };
    push_within(&mut facts.last_calls, last, MAX_LAST_CALLS);
}

pub(super) fn result(id: CallId, outcome: Outcome, event: &Event<'_>, facts: &mut Facts) {
    if let Some(last) = facts.last_calls.iter_mut().rfind(|last| last.id == id) {
        let text = if last.is_lookup { text::head(&event.text, MAX_TEXT_BYTES) } else { "" };
        last.returned = Some(Returned { line: event.line, outcome, text: text.to_owned() });
    }
}

/// Whether a call asks the web or a service, whose answer the next agent will not find in the repository.
/// segue's own tools quote history, which a handoff does not quote again.
fn is_lookup(tool: &str, action: &Action) -> bool {
    let tool = tool.to_ascii_lowercase();
    match action {
        Action::Service => !tool.contains("segue"),
        Action::Other => tool.contains("web") || tool.contains("fetch"),
        _ => false,
    }
}
