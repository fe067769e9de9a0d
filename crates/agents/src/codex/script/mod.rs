//! Works out what a script does: the JavaScript from which recent models call their tools.
//!
//! Many rollouts hold nothing of a command but the script that ran it and what that script chose
//! to print. So the script is [parsed](parse) and [traced](trace), with a placeholder for all that
//! a tool returns. That gives its commands, and a [`Print`] for each `text(…)`, which says where in
//! the script's output to find each command's own output and exit code. Nothing is ever run.

mod parse;
mod print;
mod scan;
mod trace;
mod value;

use segue_session::Step;

pub(super) use self::print::{Prints, Returned};
use super::processes::Poll;

/// What a script sets out to do, as far as its text says.
#[derive(Default)]
pub(super) struct Script {
    pub(super) calls: Vec<ShellCall>,
    pub(super) prints: Prints,
    /// The last to-do list that it passes to `update_plan`.
    pub(super) plan: Option<Vec<Step>>,
}

/// A call by which a script starts or polls a shell command.
pub(super) enum ShellCall {
    /// A new command. `line` has [`UNKNOWN`] for each part that is known only when the script runs.
    Start {
        line: String,
        folder: Option<String>,
    },
    Poll(Poll),
}

pub(super) const UNKNOWN: &str = "…";

pub(super) fn read(source: &str) -> Script {
    // Patches are the longest scripts, and Codex reports those by itself.
    let tools = ["exec_command", "shell_command", "write_stdin", "update_plan"];
    if !tools.iter().any(|tool| source.contains(tool)) {
        return Script::default();
    }
    trace::run(&parse::script(source))
}
