//! One file per command: its arguments, its help and the function that runs it.

mod bench;
mod blame;
mod brief;
mod calibrate;
mod checkpoint;
mod completions;
mod demo;
mod disconnect;
mod dismiss;
mod distill;
mod doctor;
mod forget;
mod handoff;
mod hook;
mod list;
mod llm;
mod man;
mod mcp;
mod memory;
mod note;
mod pack;
mod remember;
mod rewire;
mod scan;
mod search;
mod serve;
mod setup;
mod show;
mod status;
mod sync;
mod unpack;
mod update;
mod verify;
mod workspace;

use segue_core::History;

pub(crate) use hook::{is_hook, log_misuse};
pub(crate) use search::take_as_query;

use crate::failure::Failure;
use crate::surroundings::Surroundings;
use crate::terminal::Terminal;

// Only the arguments of the command that is run are built, which a hook would notice.
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    List(list::Arguments),
    Handoff(handoff::Arguments),
    Show(show::Arguments),
    Verify(verify::Arguments),
    Brief(brief::Arguments),
    Dismiss(dismiss::Arguments),
    Search(search::Arguments),
    Blame(blame::Arguments),
    Scan(scan::Arguments),
    Calibrate(calibrate::Arguments),
    Forget(forget::Arguments),
    Remember(remember::Arguments),
    Memory(memory::Arguments),
    Distill(distill::Arguments),
    Note(note::Arguments),
    Checkpoint(checkpoint::Arguments),
    Workspace(workspace::Arguments),
    Bench(bench::Arguments),
    Setup(setup::Arguments),
    Disconnect(disconnect::Arguments),
    Status(status::Arguments),
    Doctor(doctor::Arguments),
    Mcp(mcp::Arguments),
    Hook(hook::Arguments),
    Completions(completions::Arguments),
    Man(man::Arguments),
    Demo(demo::Arguments),
    Serve(serve::Arguments),
    Pack(pack::Arguments),
    Unpack(unpack::Arguments),
    Sync(sync::Arguments),
    Update(update::Arguments),
}

impl Command {
    /// Whether its output may go through a pager.
    pub(crate) fn is_for_reading(&self) -> bool {
        use Command::{Blame, Brief, Handoff, List, Memory, Search, Show, Unpack, Workspace};
        matches!(
            self,
            List(_)
                | Handoff(_)
                | Show(_)
                | Brief(_)
                | Search(_)
                | Blame(_)
                | Memory(_)
                | Workspace(_)
                | Unpack(_)
        )
    }

    pub(crate) fn run(
        self,
        surroundings: Surroundings,
        terminal: &mut Terminal,
    ) -> Result<(), Failure> {
        let here = (&surroundings, terminal);
        match self {
            Self::List(arguments) => once(list::run, arguments, here),
            Self::Handoff(arguments) => once(handoff::run, arguments, here),
            Self::Show(arguments) => once(show::run, arguments, here),
            Self::Verify(arguments) => once(verify::run, arguments, here),
            Self::Brief(arguments) => once(brief::run, arguments, here),
            Self::Dismiss(arguments) => once(dismiss::run, arguments, here),
            Self::Search(arguments) => once(search::run, arguments, here),
            Self::Blame(arguments) => once(blame::run, arguments, here),
            Self::Scan(arguments) => once(scan::run, arguments, here),
            Self::Calibrate(arguments) => once(calibrate::run, arguments, here),
            Self::Forget(arguments) => once(forget::run, arguments, here),
            Self::Remember(arguments) => once(remember::run, arguments, here),
            Self::Memory(arguments) => once(memory::run, arguments, here),
            Self::Distill(arguments) => once(distill::run, arguments, here),
            Self::Note(arguments) => once(note::run, arguments, here),
            Self::Checkpoint(arguments) => once(checkpoint::run, arguments, here),
            Self::Workspace(arguments) => once(workspace::run, arguments, here),
            Self::Bench(arguments) => once(bench::run, arguments, here),
            Self::Setup(arguments) => once(setup::run, arguments, here),
            Self::Disconnect(arguments) => once(disconnect::run, arguments, here),
            Self::Status(arguments) => once(status::run, arguments, here),
            Self::Doctor(arguments) => once(doctor::run, arguments, here),
            Self::Completions(arguments) => completions::run(arguments, here.1),
            Self::Man(arguments) => man::run(arguments, &surroundings, here.1),
            Self::Demo(arguments) => demo::run(arguments, &surroundings, here.1),
            Self::Serve(arguments) => serve::run(arguments, surroundings.clone(), here.1),
            Self::Pack(arguments) => once(pack::run, arguments, here),
            Self::Unpack(arguments) => once(unpack::run, arguments, here),
            Self::Sync(arguments) => once(sync::run, arguments, here),
            Self::Update(arguments) => once(update::run, arguments, here),
            Self::Mcp(_) => crate::mcp::serve(surroundings),
            Self::Hook(arguments) => {
                hook::run(arguments, surroundings);
                Ok(())
            }
        }
    }
}

/// Runs a command for a person or a script.
fn once<A>(
    run: fn(A, &History, &mut Terminal) -> Result<(), Failure>,
    arguments: A,
    (surroundings, terminal): (&Surroundings, &mut Terminal),
) -> Result<(), Failure> {
    let history = surroundings.start()?;
    segue_setup::renew_program(&history.view().invocation, &crate::surroundings::program());
    let done = run(arguments, &history, terminal);
    terminal.warnings(&history);
    done
}
