//! GitHub Copilot CLI. `docs/formats.md` describes its transcripts.

mod answers;
mod calls;
mod events;
mod plan;
mod wiring;

use std::path::{Path, PathBuf};

use segue_session::Header;
use serde::{Deserialize, Serialize};

pub(crate) use self::events::Events;
pub(crate) use self::wiring::{instructions, owned_hooks, root};
use crate::format::{Reads, Signature};
use crate::json::Fields;
use crate::output::{Output, Reader, update};
use crate::tools::Tools;
use crate::{Agent, Checked, FileRoute, Format, Launch, document};

pub(crate) static AGENT: Agent = Agent {
    title: "Copilot CLI",
    launch: Some(LAUNCH),
    hooks: Some(wiring::HOOKS),
    wiring: Some(wiring::WIRING),
    session_variable: Some("COPILOT_AGENT_SESSION_ID"),
    shell_variables: &["COPILOT_CLI"],
    variables: &["COPILOT_HOME"],
    usual_roots: "`~/.copilot`",
    roots: |environment| vec![root(environment)],
    ..Agent::plain("copilot", &[&FORMAT])
};

const LAUNCH: Launch = Launch {
    // It drops standard input beside a prompt, and gives its model only the name of a file that is mentioned.
    file: FileRoute {
        name: ".github/instructions/handoff.instructions.md",
        folders_variable: Some("COPILOT_CUSTOM_INSTRUCTIONS_DIRS"),
        ..FileRoute::PLAIN
    },
    route: "The handoff is a private file of custom instructions, and is in the first request. It stays until the program ends, and is not there on a resume.",
    ..Launch::new(&["copilot"], &["-i"], &["--resume"])
};

static FORMAT: Format = Format {
    locations: &["session-state/{id}/events.jsonl", "session-state/{id}.jsonl"],
    describe,
    ..Format::new(
        "Event logs",
        Checked::Program("1.0.102"),
        Signature::Line(recognises),
        Reads::Lines(|| Box::<CopilotReader>::default()),
    )
};

const TOOLS: Tools = Tools {
    shells: &["bash", "powershell", "local_shell"],
    writes: &["edit", "create"],
    patches: &["apply_patch"],
    questions: &["ask_user", "exit_plan_mode"],
    delegates: &["task"],
    // Either name may have hyphens. A tool's has them only if it has no underscores.
    service: |name| match name.rsplit_once('-') {
        Some((server, tool)) if tool.contains('_') => Some((server, tool)),
        _ => name.split_once('-'),
    },
    own_folders: &["/session-state/"],
    ..Tools::NONE
};

#[derive(Default, Serialize, Deserialize)]
struct CopilotReader(Events);

impl Reader for CopilotReader {
    fn record(&mut self, json: &str, out: &mut Output<'_>) -> serde_json::Result<()> {
        self.0.record(&TOOLS, json, out)
    }
}

/// Whether the record is Copilot CLI's. VS Code writes a log of the same kind, and says so in its
/// first line.
fn recognises(record: &Fields<'_>) -> bool {
    match &*record.string("type") {
        "session.start" => record.has("data") && !record.object("data").has("vscodeVersion"),
        "user.message" | "assistant.message" => record.has("data"),
        "session" => record.has("externalId"),
        _ => false,
    }
}

fn describe(path: &Path, header: &mut Header) {
    /// The fields that segue uses of the workspace file beside the log.
    #[derive(Deserialize)]
    struct Workspace {
        name: Option<String>,
        cwd: Option<PathBuf>,
    }

    if let Ok(Workspace { name, cwd }) =
        serde_saphyr::from_str(&document::sidecar(&path.with_file_name("workspace.yaml")))
    {
        // A session is named after its first message, which may be one that Copilot put together.
        let is_generated = |name: &&str| {
            [events::BEFORE_OBJECTIVE, "[Scheduled prompt #"]
                .iter()
                .any(|opening| name.starts_with(opening))
        };
        update(&mut header.title, name.as_deref().filter(|name| !is_generated(name)));
        header.cwd = header.cwd.take().or(cwd.map(|cwd| cwd.to_string_lossy().into_owned()));
    }
}
