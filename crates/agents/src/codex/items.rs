//! Reads the items and events in which Codex says how a command, a patch or an MCP call ended.

use segue_session::{Action, CallId, Kind, Outcome};

use super::tools::{Open, Tools, item_id, shell_line};
use super::{outcome, patch};
use crate::json::{self, Fields, Text};
use crate::output::Output;
use crate::services;
use crate::tools::CallKind;

impl Tools {
    /// Reads a `CommandExecution` item or an `exec_command_end` event.
    pub(super) fn command_ended(&mut self, item: &Fields<'_>, out: &mut Output<'_>) {
        let command = shell_line(&item.get::<Vec<Text<'_>>>("command").unwrap_or_default());
        let text = || item.content("aggregated_output");
        let outcome = match item.get("exit_code") {
            _ if item.content("status") == "declined" => Outcome::Refused,
            Some(code) => outcome::of_exit_code(code),
            None => Outcome::Unknown,
        };
        if item.content("source") == "user_shell" {
            return out.user_command(&command, outcome, &text());
        }
        let mut id = item_id(item);
        self.inner_patch_ended(id, text, out);
        let was_running = self.processes.ended(id);
        if self.tell(id).is_none() && !was_running {
            // A call from a script has an id that no other record has. Any other's output has told its end.
            if !item.first(&["call_id", "id"]).is_some_and(|id| id.starts_with("exec-")) {
                return;
            }
            match self.cells.command_ended(&command) {
                Some(scripted) => {
                    id = scripted;
                    self.processes.ended(id);
                }
                None => out.command(
                    id,
                    "exec_command",
                    item.text("cwd").as_deref().map(folder),
                    command,
                ),
            }
        }
        out.emit_lazily(Kind::Result { id, outcome }, text);
    }

    /// Reads a `FileChange` item or a `patch_apply_end` event.
    pub(super) fn patch_ended(&mut self, item: &Fields<'_>, out: &mut Output<'_>) {
        let id = item_id(item);
        if self.tell(id).is_none() {
            let changes = item.object("changes");
            let call = Kind::Call {
                id,
                tool: "apply_patch".into(),
                action: Action::Edit(patch::reported(&changes)),
            };
            out.emit_lazily(call, || changes.to_text());
        }
        let applied = item
            .get("success")
            .unwrap_or_else(|| !matches!(&*item.content("status"), "failed" | "declined"));
        let text = item.text("stdout").unwrap_or_default();
        out.result(id, if applied { Outcome::Succeeded } else { Outcome::Refused }, text.0);
    }

    /// Reads an `McpToolCall` item or an `mcp_tool_call_end` event.
    pub(super) fn service_ended(&mut self, item: &Fields<'_>, out: &mut Output<'_>) {
        let id = item_id(item);
        let invocation = item.object("invocation");
        let invocation = if invocation.0.is_empty() { item } else { &invocation };
        let is_command = match self.tell(id) {
            Some(open) => open == Open::ServiceCommand,
            None => {
                let [server, tool] = ["server", "tool"].map(|name| invocation.string(name));
                // The model knows an app's `github.merge` as `github_merge`.
                let name = services::name(&server, &tool.replace('.', "_"));
                services::call(id, &name, &invocation.object("arguments"), out)
                    == CallKind::ServiceCommand
            }
        };
        let outer = item.object("result");
        let error = outer.first(&["Err"]).or_else(|| item.object("error").first(&["message"]));
        let result = if outer.has("Ok") { outer.object("Ok") } else { outer };
        let failed = error.is_some() || item.string("status") == "failed" || result.is("isError");
        let outcome = if failed { Outcome::Failed(None) } else { Outcome::Succeeded };
        if is_command {
            let text = error.unwrap_or_else(|| result.content("content"));
            return out.result(id, services::command_outcome(outcome, &text), text);
        }
        out.emit_lazily(Kind::Result { id, outcome }, || {
            // An app's text may say only "Action completed."
            let structured = Some(result.object("structuredContent").to_text().into());
            let texts = [error, Some(result.content("content")), structured].into_iter().flatten();
            json::join(texts.filter(|text| !text.is_empty()))
        });
    }

    /// Notes that an item tells this call's end. Returns what kind of call was waiting, if any was.
    fn tell(&mut self, id: CallId) -> Option<Open> {
        self.open.get_mut(&id).map(|open| std::mem::replace(open, Open::Told))
    }
}

/// The path in a `file://` URL.
fn folder(url: &str) -> String {
    let Some(path) = url.strip_prefix("file://") else { return url.to_owned() };
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    // A Windows path is written `file:///C:/…`.
    path.get(1..).filter(|rest| rest.get(1..2) == Some(":")).unwrap_or(&path).to_owned()
}
