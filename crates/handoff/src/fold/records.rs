//! Keeps the few texts from calls that a handoff quotes at length.

use std::collections::VecDeque;

use segue_session::{Action, CallId, Event, Outcome, paths, text};
use serde::{Deserialize, Serialize};

use crate::facts::{Delegation, Document, Facts, Output, Place, Returned, Revert};
use crate::language::requests::named_documents;
use crate::shell::Script;

/// How many calls may wait for a result that is to be kept.
const MAX_AWAITED: usize = 16;
const MAX_DOCUMENTS: usize = 8;
const MAX_DELEGATIONS: usize = 32;
const MAX_OUTPUTS: usize = 3;

/// Of a longer document or report, the two ends are kept.
const MAX_TEXT_BYTES: usize = 32 << 10;

/// The same for an output. It is cut before it is redacted, so each end is several times what a
/// handoff quotes of it, and no secret that the cut splits is shown.
const MAX_OUTPUT_BYTES: usize = 16 << 10;

/// How much is kept of a command, or of a subagent's task.
const MAX_CALL_BYTES: usize = 1200;

/// Programs that print a file.
const PAGERS: [&str; 6] = ["cat", "sed", "nl", "head", "bat", "Get-Content"];

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Records {
    /// The documents that the latest requests named.
    named: VecDeque<String>,
    awaited: VecDeque<(CallId, Awaited)>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Awaited {
    Document { name: String },
    Output { place: Place, command: String },
}

impl Records {
    pub(super) fn request(&mut self, text: &str) {
        for name in named_documents(text) {
            self.named.retain(|known| known != name);
            self.named.truncate(MAX_DOCUMENTS - 1);
            self.named.push_front(name.to_owned());
        }
    }

    /// Whether the arguments of this edit may be a document, such as a plan, written whole.
    pub(super) fn wants_edit(tool: &str, action: &Action) -> bool {
        written_document(tool, action).is_some()
    }

    pub(super) fn wants_result(&self, id: CallId, facts: &Facts) -> bool {
        self.awaited.iter().any(|(awaited, _)| *awaited == id)
            || facts.delegations.iter().any(|delegation| delegation.id == id)
    }

    pub(super) fn call(
        &mut self,
        (id, tool, action): (CallId, &str, &Action),
        event: &Event<'_>,
        facts: &mut Facts,
    ) {
        let place = Place::of(event);
        let opening = text::head(&event.text, MAX_CALL_BYTES);
        let named = self.named.iter().find(|name| opening.contains(name.as_str())).cloned();
        let prints_file = || opening.split(' ').next().is_some_and(|first| PAGERS.contains(&first));
        let awaited = match (action, named) {
            (Action::Other | Action::Service, Some(name)) => Awaited::Document { name },
            (Action::Command { .. }, Some(name)) if prints_file() => Awaited::Document { name },
            (Action::Command { .. }, _) => {
                Awaited::Output { place, command: text::shortened(&event.text, MAX_CALL_BYTES) }
            }
            (Action::Delegate, _) => {
                let task = text::shortened(&event.text, MAX_CALL_BYTES);
                let delegation = Delegation { id, place, task, report: None };
                return push_within(&mut facts.delegations, delegation, MAX_DELEGATIONS);
            }
            _ => {
                // A patch that changes a file is not that file.
                if let Some(name) = written_document(tool, action)
                    && (!tool.contains("patch") || opening.contains("Add File"))
                {
                    keep_document(name, event, facts);
                }
                return;
            }
        };
        self.awaited.truncate(MAX_AWAITED - 1);
        self.awaited.push_front((id, awaited));
    }

    pub(super) fn result(
        &self,
        id: CallId,
        outcome: Outcome,
        event: &Event<'_>,
        facts: &mut Facts,
    ) {
        let returned = |text| Returned { line: event.line, outcome, text };
        match self.awaited.iter().find(|(awaited, _)| *awaited == id) {
            Some((_, Awaited::Document { name })) => {
                if matches!(outcome, Outcome::Succeeded | Outcome::Unknown) {
                    keep_document(name, event, facts);
                }
            }
            Some((_, Awaited::Output { place, command })) => {
                if outcome == Outcome::Succeeded {
                    keep_reverts(place, command, facts);
                }
                if outcome != Outcome::Refused && !event.text.trim().is_empty() {
                    facts.outputs.retain(|kept| kept.place != *place || kept.command != *command);
                    let output = Output {
                        place: place.clone(),
                        command: command.clone(),
                        returned: returned(text::both_ends(
                            event.text.trim_end(),
                            MAX_OUTPUT_BYTES,
                        )),
                    };
                    push_within(&mut facts.outputs, output, MAX_OUTPUTS);
                }
            }
            None => {
                if let Some(delegation) = facts.delegations.iter_mut().rfind(|known| known.id == id)
                {
                    delegation.report = Some(returned(within_ceiling(&event.text)));
                }
            }
        }
    }
}

/// Keeps the event's text as that file's, unless a much fuller copy is known.
pub(super) fn keep_document(path: &str, event: &Event<'_>, facts: &mut Facts) {
    let (name, text) = (paths::name(path), within_ceiling(&event.text));
    let is_fuller = |known: &Document| known.name == name && known.text.len() > 2 * text.len();
    if text.is_empty() || facts.documents.iter().any(is_fuller) {
        return;
    }
    facts.documents.retain(|known| known.name != name);
    let document = Document { place: Place::of(event), name: name.to_owned(), text };
    push_within(&mut facts.documents, document, MAX_DOCUMENTS);
}

/// The path of the one Markdown file that a call may write from start to end.
fn written_document<'a>(tool: &str, action: &'a Action) -> Option<&'a str> {
    let Action::Edit(files) = action else { return None };
    let [file] = &files[..] else { return None };
    if !file.path.ends_with(".md") {
        return None;
    }
    let tool = tool.to_ascii_lowercase();
    ["write", "create", "patch"].iter().any(|verb| tool.contains(verb)).then_some(&file.path)
}

fn keep_reverts(place: &Place, line: &str, facts: &mut Facts) {
    let hints = ["git restore", "git revert", "git checkout", "git reset"];
    if !line.contains("git ") || !hints.iter().any(|hint| line.contains(hint)) {
        return;
    }
    for command in Script::parse(line).commands {
        let words: Vec<&str> = command.words.iter().map(String::as_str).collect();
        let reverts = match &words[..] {
            ["git", "revert", ..] => true,
            ["git", "restore", rest @ ..] => !rest.contains(&"--staged"),
            ["git", "checkout", rest @ ..] => rest.contains(&"--") || rest.contains(&"."),
            ["git", "reset", rest @ ..] => rest.contains(&"--hard"),
            _ => false,
        };
        if reverts {
            let command = line[command.source].to_owned();
            facts.reverts.push(Revert { place: place.clone(), command });
        }
    }
}

/// A text that has to be cut is redacted first, since half of a secret no longer has its shape.
fn within_ceiling(whole: &str) -> String {
    if whole.len() <= MAX_TEXT_BYTES {
        return whole.trim_end().to_owned();
    }
    text::both_ends(text::clean(whole).trim_end(), MAX_TEXT_BYTES)
}

/// Adds an item, and drops the oldest if there are then too many.
fn push_within<T>(items: &mut Vec<T>, item: T, most: usize) {
    if items.len() >= most {
        items.remove(0);
    }
    items.push(item);
}
