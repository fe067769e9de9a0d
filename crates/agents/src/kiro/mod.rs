//! Kiro, the program and the editor. `docs/formats.md` describes its stores.

mod database;
mod editor;
mod folders;
mod pairs;
mod tools;
mod wiring;

use std::path::PathBuf;

use crate::{Agent, Environment, Launch};

pub(crate) static AGENT: Agent = Agent {
    title: "Kiro",
    launch: Some(
        Launch::new(&["kiro-cli"], &["chat"], &["chat", "--resume-id"])
            .or_paste_into("a new chat in Kiro"),
    ),
    hooks: Some(wiring::HOOKS),
    wiring: Some(wiring::WIRING),
    session_variable: Some("KIRO_SESSION_ID"),
    // The editor is known to set only TERM_PROGRAM, which its user's terminal has too.
    shell_variables: &["AGENT_CONTEXT_OUT"],
    variables: &["KIRO_HOME"],
    client: Some("kiro"),
    usual_roots: "`~/.kiro`, `kiro-cli` in the system's folder for data, the editor's `User` folder",
    roots,
    subagent_folder: |transcript| Some(transcript.with_file_name("sub-executions")),
    ..Agent::plain(
        "kiro",
        &[
            &folders::FORMAT,
            &pairs::FORMAT,
            &pairs::EXPORT,
            &database::FORMAT,
            &database::SAVED,
            &editor::SESSIONS,
            &editor::CHATS,
        ],
    )
};

fn root(environment: &Environment) -> PathBuf {
    environment.folder_or("KIRO_HOME", ".kiro")
}

fn roots(environment: &Environment) -> Vec<PathBuf> {
    let data = [
        environment.folder_or("XDG_DATA_HOME", ".local/share"),
        environment.home.join("Library/Application Support"),
        environment.folder_or("LOCALAPPDATA", "AppData/Local"),
    ];
    let editors = crate::editor::user_folders(environment, &["Kiro"], &[".kiro-server"]);
    [root(environment)]
        .into_iter()
        .chain(data.map(|folder| folder.join("kiro-cli")))
        .chain(editors)
        .collect()
}
