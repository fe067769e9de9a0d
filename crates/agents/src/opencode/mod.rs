//! opencode. `docs/formats.md` describes its stores.

mod database;
mod files;
mod messages;
mod tools;
mod wiring;

use std::path::PathBuf;

use crate::{Agent, Environment, Launch};

pub(crate) static AGENT: Agent = Agent {
    title: "opencode",
    launch: Some(Launch::new(&["opencode"], &["--prompt"], &["--session"])),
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

fn data(environment: &Environment) -> PathBuf {
    environment.folder_or("XDG_DATA_HOME", ".local/share").join("opencode")
}
