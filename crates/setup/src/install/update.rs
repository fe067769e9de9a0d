//! Says how to upgrade this copy of segue.

use std::path::Path;
use std::process::Command;

use schemars::JsonSchema;
use segue_config::{Invocation, quoted};
use segue_history::Result;
use segue_repo::resolve;
use segue_session::Schema;
use serde::Serialize;

use super::kept::kept_program;
use super::route::Route;
use super::{cargo, node};
use crate::error::SetupError;

/// How segue was installed, and what upgrades it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Update {
    pub version: &'static str,
    pub program: String,
    /// `cargo`, `binstall`, `npm`, `pnpm`, `yarn`, `bun`, `npx`, `checkout`, `copy` or `manual`.
    pub method: &'static str,
    /// The program and arguments that update it. Empty if none does.
    pub command: Vec<String>,
    /// What there is to do besides, or instead.
    pub instruction: Option<String>,
    /// The command was run, and succeeded.
    pub done: bool,
}

impl Schema for Update {
    const NAME: &'static str = "segue.update/1";
}

impl Update {
    /// The command as one line for a shell.
    pub fn command_line(&self) -> String {
        quoted(self.command.iter().map(String::as_str))
    }
}

/// Finds out how `program`, the segue binary, is upgraded.
pub fn plan_to_update(invocation: &Invocation, program: &Path) -> Update {
    let program = resolve(program);
    let Route { method, command, instruction } = route(invocation, &program);
    Update {
        version: env!("CARGO_PKG_VERSION"),
        program: program.to_string_lossy().into(),
        method,
        command,
        instruction,
        done: false,
    }
}

/// The update's command, ready to be run without a shell. `None` if it has none.
pub fn command_to_update(invocation: &Invocation, update: &Update) -> Result<Option<Command>> {
    let Some((name, arguments)) = update.command.split_first() else { return Ok(None) };
    let installer =
        invocation.on_path(name).ok_or_else(|| SetupError::NoInstaller(name.clone()))?;
    let mut command = Command::new(installer);
    // A project's own settings must not choose where the package comes from.
    command.args(arguments).current_dir(&invocation.environment.home);
    Ok(Some(command))
}

fn route(invocation: &Invocation, program: &Path) -> Route {
    if program == resolve(&kept_program(invocation)) {
        let instruction =
            "This is the copy that hooks call. It is renewed when you next run a newer segue.";
        return Route::by_hand("copy", instruction);
    }
    let known = node::route(program).or_else(|| cargo::route(program));
    known.unwrap_or_else(|| {
        Route::by_hand("manual", "Replace that file with a newer one, from where you got it.")
    })
}
