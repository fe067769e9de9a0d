//! Copilot Chat in VS Code. `docs/formats.md` describes its stores.

mod log;
mod plans;
mod requests;
mod sessions;
mod terminals;
mod tools;
mod wiring;

use serde::{Deserialize, Serialize};

use crate::copilot::Events;
use crate::format::{Reads, Signature};
use crate::output::{Output, Reader};
use crate::{Agent, Checked, FileRoute, Filing, Format, Launch, editor};

pub(crate) static AGENT: Agent = Agent {
    title: "Copilot Chat in VS Code",
    launch: Some(LAUNCH),
    hooks: Some(wiring::HOOKS),
    wiring: Some(wiring::WIRING),
    variables: &["VSCODE_PORTABLE"],
    shell_variables: &["COPILOT_AGENT"],
    client: Some("visual studio code"),
    usual_roots: "The `User` folder of VS Code, Insiders and VSCodium",
    roots: |environment| {
        let mut roots = editor::user_folders(
            environment,
            &PRODUCTS,
            &[".vscode-server", ".vscode-server-insiders"],
        );
        roots.extend(environment.folder("VSCODE_PORTABLE").map(|data| data.join("user-data/User")));
        roots
    },
    filing: Filing::by_workspace,
    engine: Some("copilot"),
    ..Agent::plain(
        "vscode",
        &[&sessions::LOG, &sessions::SNAPSHOT, &sessions::DATABASE, &HOOK_TRANSCRIPT],
    )
};

const LAUNCH: Launch = Launch {
    file: FileRoute {
        arguments: |file| vec!["--add-file".into(), file.path.display().to_string()],
        ..FileRoute::PLAIN
    },
    route: "The handoff is attached from a private file.",
    ..Launch::new(&["code", "code-insiders"], &["chat", "-m", "agent"], &[])
        .or_paste_into("a new chat in VS Code")
};

const PRODUCTS: [&str; 3] = ["Code", "Code - Insiders", "VSCodium"];

static HOOK_TRANSCRIPT: Format = Format {
    locations: &["workspaceStorage/*/GitHub.copilot-chat/transcripts/{id}.jsonl"],
    describe: |path, header| header.cwd = header.cwd.take().or_else(|| editor::workspace_of(path)),
    is_resumable: false,
    ..Format::new(
        "Hook transcripts",
        Checked::Samples,
        Signature::Line(|record| {
            record.string("type") == "session.start" && record.object("data").has("vscodeVersion")
        }),
        Reads::Lines(|| Box::<HookReader>::default()),
    )
};

#[derive(Default, Serialize, Deserialize)]
struct HookReader(Events);

impl Reader for HookReader {
    fn record(&mut self, json: &str, out: &mut Output<'_>) -> serde_json::Result<()> {
        self.0.record(&tools::TOOLS, json, out)
    }
}
