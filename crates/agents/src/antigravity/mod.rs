//! Google Antigravity: the editor, the app and `agy`. `docs/formats.md` describes its stores.

mod artifacts;
mod calls;
mod database;
mod project;
mod prompts;
mod server;
mod steps;
mod transcript;
mod wiring;

use std::path::PathBuf;

use crate::{Agent, Environment, FileRoute, Launch, editor};

pub(crate) static AGENT: Agent = Agent {
    title: "Antigravity",
    launch: Some(LAUNCH),
    hooks: Some(wiring::HOOKS),
    wiring: Some(wiring::WIRING),
    shell_variables: &["ANTIGRAVITY_AGENT", "ANTIGRAVITY_CONVERSATION_ID"],
    client: Some("antigravity"),
    usual_roots: "`antigravity-cli`, `antigravity` and `antigravity-ide` in `~/.gemini`",
    roots,
    ..Agent::plain(
        "antigravity",
        &[&transcript::FORMAT, &database::FORMAT, &server::FORMAT, &artifacts::FORMAT],
    )
};

const LAUNCH: Launch = Launch {
    file: FileRoute {
        arguments: |file| vec!["--add-dir".into(), file.own_folder.display().to_string()],
        ..FileRoute::PLAIN
    },
    ..Launch::new(&["agy"], &["-i"], &["--conversation"])
        .or_paste_into("a new conversation in Antigravity")
};

fn roots(environment: &Environment) -> Vec<PathBuf> {
    let homes = [environment.home.clone()].into_iter().chain(editor::windows_homes(environment));
    homes
        .flat_map(|home| {
            ["antigravity-cli", "antigravity", "antigravity-ide"]
                .map(|name| home.join(".gemini").join(name))
        })
        .collect()
}
