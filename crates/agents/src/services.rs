//! Tools of MCP servers, some of which run shell commands.

use std::borrow::Cow;

use segue_session::{Action, CallId, Kind, Outcome, prefiltered, text};

use crate::json::Fields;
use crate::output::Output;
use crate::tools::CallKind;

/// A word of a tool's own name that says that it runs something.
const RUNNING_WORDS: [&str; 8] =
    ["bash", "shell", "terminal", "exec", "execute", "run", "command", "process"];

/// A word of its name or its server's that says that this happens somewhere else, or in no shell.
const ELSEWHERE_WORDS: [&str; 12] = [
    "ssh",
    "remote",
    "pod",
    "pods",
    "kubectl",
    "container",
    "docker",
    "sandbox",
    "redis",
    "sql",
    "editor",
    "browser",
];

/// The name that a server's tool has in events, whatever the agent calls it.
pub(crate) fn name(server: &str, tool: &str) -> String {
    format!("mcp__{server}__{}", tool.trim_start_matches('_'))
}

/// Emits a call of the tool with this [`name`], as a command if it runs a shell line.
pub(crate) fn call(
    id: CallId,
    tool: &str,
    arguments: &Fields<'_>,
    out: &mut Output<'_>,
) -> CallKind {
    let Some(line) = shell_line(tool, arguments) else {
        let call = Kind::Call { id, tool: tool.to_owned(), action: Action::Service };
        out.emit_lazily(call, || arguments.to_text());
        return CallKind::Other;
    };
    let folder = arguments.first(&["cwd", "workdir", "directory", "working_directory"]);
    out.command(id, tool, folder.map(Cow::into_owned), line);
    CallKind::ServiceCommand
}

/// Emits the call that a gateway's arguments name. `None` if they name none.
pub(crate) fn call_through_gateway(
    id: CallId,
    gateway: &Fields<'_>,
    out: &mut Output<'_>,
) -> Option<CallKind> {
    let server = gateway.first(&["server", "namespace", "ServerName"])?;
    let tool = gateway.first(&["toolName", "ToolName"])?;
    let arguments =
        gateway.embedded(if gateway.has("Arguments") { "Arguments" } else { "arguments" });
    Some(call(id, &name(&server, &tool), &Fields::parse(&arguments), out))
}

fn shell_line<'a>(tool: &str, arguments: &Fields<'a>) -> Option<Cow<'a, str>> {
    let has_any =
        |name: &str, words: &[&str]| name.split(['_', '-', '.']).any(|word| words.contains(&word));
    let own_name = tool.rsplit("__").next()?;
    if !has_any(own_name, &RUNNING_WORDS) || has_any(tool, &ELSEWHERE_WORDS) {
        return None;
    }
    if matches!(&*arguments.string("language"), "shell" | "bash" | "sh" | "zsh") {
        return arguments.first(&["code"]);
    }
    // An editor's "execute_command" takes the name of an action, which is one word.
    let is_shell = has_any(tool, &["bash", "shell", "terminal"]);
    arguments.first(&["command", "cmd"]).filter(|line| is_shell || line.contains(' '))
}

/// How a command ended that a server ran. That the tool succeeded says only that the server answered.
pub(crate) fn command_outcome(given: Outcome, output: &str) -> Outcome {
    if !matches!(given, Outcome::Succeeded | Outcome::Failed(None)) {
        return given;
    }
    let status =
        prefiltered!("exit", r#"(?im-u)(?:^|[{,])[ \t]*"?exit[ _]?code"?:?[ \t]*-?[0-9]{1,3}\b"#);
    let stated = [text::head(output, 100), text::tail(output, 100)]
        .into_iter()
        .find_map(|end| status.find(end));
    let code = stated.and_then(|stated| {
        stated.as_str().rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    });
    match code {
        Some(code) => Outcome::of_exit_code(code),
        None if given == Outcome::Succeeded => Outcome::Unknown,
        None => given,
    }
}
