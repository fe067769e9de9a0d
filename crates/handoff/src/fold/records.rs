//! Keeps the few texts from calls that a handoff quotes at length.

use std::collections::VecDeque;

use segue_session::{Action, CallId, Event, Outcome, paths, text};
use serde::{Deserialize, Serialize};

use crate::facts::{Delegation, Document, Facts, Output, Position, Returned, Revert};
use crate::language::requests::named_documents;
use crate::shell::Script;

/// How many calls may wait for a result that is to be kept.
const MAX_AWAITED: usize = 16;
const MAX_DOCUMENTS: usize = 8;
const MAX_DELEGATIONS: usize = 32;
const MAX_OUTPUTS: usize = 3;

/// The longest document or report that is kept whole. Of a longer one, the two ends are kept.
const MAX_TEXT_BYTES: usize = 32 << 10;

/// The ceiling for an output.
const MAX_OUTPUT_BYTES: usize = 16 << 10;

/// How much is kept of a command, or of a subagent's task.
pub(super) const MAX_CALL_BYTES: usize = 1200;

/// Programs that print a file.
const PAGERS: [&str; 6] = ["cat", "sed", "nl", "head", "bat", "Get-Content"];

/// The fold's state for the texts that calls return.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Records {
    /// The documents that the latest requests named.
    named: VecDeque<String>,
    awaited: VecDeque<(CallId, Awaited)>,
    #[serde(skip)]
    pub(super) shortcuts: Shortcuts,
}

/// Work that a [direct](super::direct) fold leaves out or puts off.
#[derive(Clone, Default)]
pub(super) struct Shortcuts {
    /// The end is far off, so calls and their outputs are not kept as the last ones.
    pub(super) is_far: bool,
    pub(super) has_skipped_call: bool,
    has_skipped_output: bool,
}

/// What a call's result will be kept as.
#[derive(Clone, Serialize, Deserialize)]
enum Awaited {
    Document { path: String },
    Output { position: Position, command: String },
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
        match self.awaited.iter().find(|(awaited, _)| *awaited == id) {
            Some((_, Awaited::Document { .. })) => true,
            Some((_, Awaited::Output { .. })) => !self.shortcuts.is_far,
            None => facts.delegations.iter().any(|delegation| delegation.id == id),
        }
    }

    /// Whether an output that was skipped may be among the last.
    pub(super) fn lacks_outputs(&self, facts: &Facts) -> bool {
        self.shortcuts.has_skipped_output && facts.outputs.len() < MAX_OUTPUTS
    }

    pub(super) fn call(
        &mut self,
        id: CallId,
        tool: &str,
        action: &Action,
        event: &Event<'_>,
        facts: &mut Facts,
    ) {
        let position = Position::of(event);
        let opening = text::head(&event.text, MAX_CALL_BYTES);
        let awaited = match (action, self.document_read(tool, action, opening)) {
            (_, Some(path)) => Awaited::Document { path: path.to_owned() },
            (Action::Command { .. }, _) => {
                Awaited::Output { position, command: text::shortened(&event.text, MAX_CALL_BYTES) }
            }
            (Action::Delegate, _) => {
                let task = text::shortened(&event.text, MAX_CALL_BYTES);
                let delegation = Delegation { id, position, task, report: None };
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

    /// The path of the named document that a call prints, if that is all that it does.
    fn document_read<'t>(&self, tool: &str, action: &Action, opening: &'t str) -> Option<&'t str> {
        let only_prints = match action {
            Action::Other | Action::Service => {
                let tool = tool.to_ascii_lowercase();
                tool.contains("read") || tool.contains("view")
            }
            Action::Command { .. } => {
                opening.split(' ').next().is_some_and(|first| PAGERS.contains(&first))
                    && !opening.contains(['|', ';', '&', '>', '\n'])
                    && !opening.contains(" -i")
            }
            _ => false,
        };
        if !only_prints {
            return None;
        }
        let name = self.named.iter().find(|name| opening.contains(paths::name(name)))?;
        let mut mentioned = named_documents(opening);
        let path = mentioned.next()?;
        if mentioned.next().is_none() && Document::is_at(path, name) { Some(path) } else { None }
    }

    pub(super) fn result(
        &mut self,
        id: CallId,
        outcome: Outcome,
        event: &Event<'_>,
        facts: &mut Facts,
    ) {
        let returned = |text| Returned { line: event.line, outcome, text };
        match self.awaited.iter().find(|(awaited, _)| *awaited == id) {
            Some((_, Awaited::Document { path })) => {
                if matches!(outcome, Outcome::Succeeded | Outcome::Unknown) {
                    keep_document(path, event, facts);
                }
            }
            Some((_, Awaited::Output { position, command })) => {
                if outcome == Outcome::Succeeded {
                    keep_reverts(position, command, facts);
                }
                if self.shortcuts.is_far {
                    self.shortcuts.has_skipped_output = true;
                    facts.outputs.clear();
                } else if outcome != Outcome::Refused
                    && !event.text.trim().is_empty()
                    && !prints_history(command)
                {
                    facts
                        .outputs
                        .retain(|kept| kept.position != *position || kept.command != *command);
                    let output = Output {
                        position: position.clone(),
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
                    delegation.report = Some(returned(kept_of(&event.text)));
                }
            }
        }
    }
}

/// Keeps the event's text as that file's, unless a much fuller copy is known.
pub(super) fn keep_document(path: &str, event: &Event<'_>, facts: &mut Facts) {
    let text = kept_of(&event.text);
    let is_fuller =
        |known: &Document| Document::is_at(&known.path, path) && known.text.len() > 2 * text.len();
    if text.is_empty() || facts.documents.iter().any(is_fuller) {
        return;
    }
    facts.documents.retain(|known| !Document::is_at(&known.path, path));
    let document = Document { position: Position::of(event), path: path.to_owned(), text };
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
    let writes_whole = ["write", "create", "patch"].iter().any(|verb| tool.contains(verb));
    if writes_whole { Some(&file.path) } else { None }
}

/// Whether a shell line runs segue. That quotes history, which a handoff does not quote again.
fn prints_history(line: &str) -> bool {
    line.contains("segue") && Script::parse(line).runs_segue()
}

fn keep_reverts(position: &Position, line: &str, facts: &mut Facts) {
    let verbs = [" restore", " revert", " checkout", " reset"];
    if !line.contains("git ") || !verbs.iter().any(|verb| line.contains(verb)) {
        return;
    }
    for command in Script::parse(line).commands {
        let reverts = match (command.words[0].as_str(), command.operands()[0]) {
            ("git", "revert") => !command.has(&["--abort", "--quit"]),
            ("git", "restore") => {
                !command.has(&["--staged", "-S"]) || command.has(&["--worktree", "-W"])
            }
            ("git", "checkout") => {
                command.has(&["--", "."]) && !command.has(&["--ours", "--theirs"])
            }
            ("git", "reset") => command.has(&["--hard"]),
            _ => false,
        };
        if reverts {
            let command = line[command.source].to_owned();
            facts.reverts.push(Revert { position: position.clone(), command });
        }
    }
}

/// What is kept of a document or a report.
fn kept_of(whole: &str) -> String {
    text::both_ends(whole.trim_end(), MAX_TEXT_BYTES)
}

/// Adds an item, and drops the oldest if there are then too many.
pub(super) fn push_within<T>(items: &mut Vec<T>, item: T, most: usize) {
    if items.len() >= most {
        items.remove(0);
    }
    items.push(item);
}
