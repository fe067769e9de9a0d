//! How this copy of segue got here, which is told from where it lies. Nothing is asked of the network.

pub(crate) mod cargo;
pub(crate) mod kept;
pub(crate) mod node;

use std::path::Path;
use std::process::Command;

use schemars::JsonSchema;
use serde::Serialize;

use crate::install::kept::kept_program;
use segue_history::View;
use segue_history::{Error, Result};
use segue_session::Schema;

const PACKAGE: &str = "segue-cli";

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

/// An [`Update`]'s method, command and instruction.
type Way = (&'static str, Vec<String>, Option<String>);

/// `program` is the segue binary.
pub fn plan_to_update(view: &View, program: &Path) -> Update {
    let program = segue_repo::resolve(program);
    let copy = || {
        let instruction =
            "This is the copy that hooks call. It is renewed when you next run a newer segue.";
        (program == segue_repo::resolve(&kept_program(view)))
            .then(|| ("copy", Vec::new(), Some(instruction.into())))
    };
    let found = copy().or_else(|| node::way(&program)).or_else(|| cargo::way(&program));
    let (method, command, instruction) = found.unwrap_or_else(|| {
        (
            "manual",
            Vec::new(),
            Some("Replace that file with a newer one, from where you got it.".into()),
        )
    });
    let (version, program) = (env!("CARGO_PKG_VERSION"), program.to_string_lossy().into());
    Update { version, program, method, command, instruction, done: false }
}

/// No shell comes between.
pub fn command_to_update(view: &View, update: &Update) -> Result<Option<Command>> {
    let Some((name, arguments)) = update.command.split_first() else { return Ok(None) };
    let mut command = Command::new(
        view.invocation.on_path(name).ok_or_else(|| Error::NotInstalled(name.clone()))?,
    );
    // A project's own settings must not choose where the package comes from.
    command.args(arguments).current_dir(&view.invocation.environment.home);
    Ok(Some(command))
}

impl Update {
    /// For a shell.
    pub fn command_line(&self) -> String {
        segue_config::quoted(self.command.iter().map(String::as_str))
    }
}

fn words<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    words.into_iter().map(Into::into).collect()
}
