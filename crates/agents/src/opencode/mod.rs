//! opencode. `docs/formats.md` describes its stores.

mod database;
mod files;
mod messages;
mod tools;
mod wiring;

use std::path::PathBuf;

use crate::{Agent, Environment, FileRoute, Launch, StdinRoute, TextLimits};

pub(crate) static AGENT: Agent = Agent {
    title: "opencode",
    launch: Some(LAUNCH),
    hooks: Some(wiring::HOOKS),
    wiring: Some(wiring::WIRING),
    session_variable: Some("OPENCODE_SESSION_ID"),
    variables: &["XDG_DATA_HOME", "OPENCODE_DB"],
    shell_variables: &["OPENCODE"],
    client: Some("opencode"),
    usual_roots: "`~/.local/share/opencode`",
    roots: |environment| {
        let named = environment.folder("OPENCODE_DB").map(|file| data(environment).join(file));
        [data(environment)].into_iter().chain(named).collect()
    },
    ..Agent::plain("opencode", &[&database::FORMAT, &files::STORAGE, &files::EXPORT])
};

const LAUNCH: Launch = Launch {
    stdin: StdinRoute::SomeVersions,
    file: FileRoute {
        // It asks before it reads outside the project, but not where it keeps long outputs of its tools.
        readable_folder: Some(|environment| data(environment).join("tool-output")),
        limits: Some(TextLimits { lines: 2000, line_bytes: 2000 }),
        ..FileRoute::PLAIN
    },
    route: "In 1.x the handoff is its standard input, and is in the first request. In 2.x the prompt names a private file in `~/.local/share/opencode/tool-output`, which the model reads unasked. Lines of over 2,000 bytes are wrapped in it.",
    ..Launch::new(&["opencode"], &["--prompt"], &["--session"])
};

fn data(environment: &Environment) -> PathBuf {
    environment.folder_or("XDG_DATA_HOME", ".local/share").join("opencode")
}
