//! Turns a tool call into an event, going by a table of an agent's tools.

use std::borrow::Cow;

use segue_session::{Action, CallId, Change, FileChange, Kind, Outcome, text};
use serde::{Deserialize, Serialize};

use crate::json::Fields;
use crate::markup::number_after;
use crate::output::Output;
use crate::{patch, services};

/// The names of an agent's tools, by what they do, and of their arguments.
pub(crate) struct Tools {
    pub(crate) shells: &'static [&'static str],
    pub(crate) writes: &'static [&'static str],
    pub(crate) deletes: &'static [&'static str],
    /// Tools that take a patch that begins `*** Begin Patch`.
    pub(crate) patches: &'static [&'static str],
    pub(crate) questions: &'static [&'static str],
    pub(crate) delegates: &'static [&'static str],
    /// Tools that call any tool of an MCP server, which their arguments name.
    pub(crate) gateways: &'static [&'static str],
    /// An MCP tool's server and its own name.
    pub(crate) service: fn(&str) -> Option<(&str, &str)>,
    pub(crate) command: &'static [&'static str],
    pub(crate) folder: &'static [&'static str],
    pub(crate) path: &'static [&'static str],
    /// A path with one of these in it is the agent's own note, and no part of the work.
    pub(crate) own_folders: &'static [&'static str],
}

/// What a call turned out to be, as far as that decides how its result is read.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum CallKind {
    /// A line for the agent's own shell.
    Command,
    /// A shell line that an MCP server runs.
    ServiceCommand,
    Other,
}

impl CallKind {
    /// How the call ended, of which the agent recorded `given`.
    pub(crate) fn outcome(self, given: Outcome, output: &str) -> Outcome {
        match self {
            Self::ServiceCommand => services::command_outcome(given, output),
            Self::Command | Self::Other => given,
        }
    }
}

impl Tools {
    pub(crate) const NONE: Self = Self {
        shells: &[],
        writes: &[],
        deletes: &[],
        patches: &[],
        questions: &[],
        delegates: &[],
        gateways: &[],
        service: |name| name.strip_prefix("mcp_")?.trim_start_matches('_').split_once('_'),
        command: &["command"],
        folder: &[],
        path: &["path"],
        own_folders: &[],
    };

    /// Emits a call. `arguments` is a JSON object, or a patch.
    pub(crate) fn call(
        &self,
        id: CallId,
        tool: &str,
        arguments: &str,
        out: &mut Output<'_>,
    ) -> CallKind {
        let fields = Fields::parse(arguments);
        let text =
            || if fields.0.is_empty() { Cow::Borrowed(arguments) } else { fields.to_text().into() };
        let mut needed = |names: &[&str]| {
            let found = fields.first(names);
            if found.is_none() && (!fields.0.is_empty() || arguments.is_empty()) {
                out.lacks(tool, names[0]);
            }
            found.map(Cow::into_owned)
        };
        let is = |names: &[&str]| names.contains(&tool);
        let action = if is(self.shells) {
            match needed(self.command) {
                Some(line) => {
                    let folder = fields.first(self.folder).map(Cow::into_owned);
                    out.command(id, tool, folder, line);
                    return CallKind::Command;
                }
                None => Action::Other,
            }
        } else if is(self.patches) && arguments.contains(patch::OPENING) {
            let inner = fields
                .0
                .iter()
                .map(|(name, _)| fields.string(name))
                .find(|text| text.contains(patch::OPENING));
            self.edit(patch::files(inner.as_deref().unwrap_or(arguments), None), out)
        } else if is(self.writes) || is(self.deletes) || is(self.patches) {
            let change = if is(self.deletes) { Change::Deleted } else { Change::Written };
            // A tool may make several edits, each with a path of its own.
            let inner = fields.0.iter().flat_map(|(name, _)| fields.list(name));
            let mut paths: Vec<_> =
                inner.filter_map(|edit| edit.first(self.path).map(Cow::into_owned)).collect();
            paths.dedup();
            if paths.is_empty() {
                paths.extend(needed(self.path));
            }
            self.edit(paths.into_iter().map(|path| FileChange { path, change }).collect(), out)
        } else if is(self.questions) {
            Action::Question
        } else if is(self.delegates) {
            Action::Delegate
        } else if is(self.gateways) {
            match services::call_through_gateway(id, &fields, out) {
                Some(kind) => return kind,
                None => Action::Other,
            }
        } else {
            match (self.service)(tool).map(|(server, name)| services::name(server, name)) {
                Some(name) if fields.0.is_empty() => {
                    out.call(id, &name, Action::Service, arguments);
                    return CallKind::Other;
                }
                Some(name) => return services::call(id, &name, &fields, out),
                None => Action::Other,
            }
        };
        out.emit_lazily(Kind::Call { id, tool: tool.to_owned(), action }, text);
        CallKind::Other
    }

    pub(crate) fn is_own(&self, path: &str) -> bool {
        self.own_folders.iter().any(|folder| path.replace('\\', "/").contains(folder))
    }

    /// Whether a change to this file is part of the work. A project may have a folder named like the agent's.
    pub(crate) fn is_work(&self, path: &str, out: &Output<'_>) -> bool {
        !self.is_own(path) || out.is_in_project(path)
    }

    /// Whether the call writes one of the agent's own files whose path holds `part`.
    pub(crate) fn writes_own(
        &self,
        tool: &str,
        arguments: &str,
        part: &str,
        out: &Output<'_>,
    ) -> bool {
        let is_wanted =
            |path: &str| path.replace('\\', "/").contains(part) && !self.is_work(path, out);
        if self.patches.contains(&tool) {
            let patch =
                Fields::parse(arguments).first(&["input", "patchText"]).unwrap_or(arguments.into());
            return patch::files(&patch, None).iter().any(|file| is_wanted(&file.path));
        }
        self.writes.contains(&tool)
            && Fields::parse(arguments).first(self.path).is_some_and(|path| is_wanted(&path))
    }

    fn edit(&self, mut files: Vec<FileChange>, out: &Output<'_>) -> Action {
        files.retain(|file| self.is_work(&file.path, out));
        if files.is_empty() { Action::Other } else { Action::Edit(files) }
    }
}

/// How a command ended, by the last of these labels near the end of its output.
pub(crate) fn exit_at_end(output: &str, labels: &[&str]) -> Option<Outcome> {
    let end = text::tail(output, 300);
    let (at, label) = labels.iter().filter_map(|label| Some((end.rfind(label)?, label))).max()?;
    number_after(&end[at..], label).map(Outcome::of_exit_code)
}

/// Emits an edit that is recorded only as done.
pub(crate) fn edited(path: String, nth: u32, text: &str, out: &mut Output<'_>) {
    let id = CallId::at(out.line(), nth);
    let shown = format!("{path}\n{text}");
    out.call(
        id,
        "edit",
        Action::Edit(vec![FileChange { path, change: Change::Written }]),
        shown.trim_end(),
    );
    out.result(id, Outcome::Succeeded, "");
}
