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
mod secrets;
mod serve;
mod setup;
mod show;
mod status;
mod sync;
mod unpack;
mod update;
mod verify;
mod workspace;

pub(crate) use hook::{is_hook, log_misuse};
pub(crate) use search::take_as_query;
use segue_core::{History, View};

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
    Secrets(secrets::Arguments),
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
        let run = Run { surroundings: &surroundings, terminal };
        match self {
            Self::List(arguments) => run.with_history(list::run, arguments),
            Self::Handoff(arguments) => run.with_history(handoff::run, arguments),
            Self::Show(arguments) => run.with_history(show::run, arguments),
            Self::Verify(arguments) => run.with_history(verify::run, arguments),
            Self::Brief(arguments) => run.with_history(brief::run, arguments),
            Self::Dismiss(arguments) => run.with_history(dismiss::run, arguments),
            Self::Search(arguments) => run.with_history(search::run, arguments),
            Self::Blame(arguments) => run.with_history(blame::run, arguments),
            Self::Secrets(arguments) => run.with_history(secrets::run, arguments),
            Self::Scan(arguments) => run.with_history(scan::run, arguments),
            Self::Calibrate(arguments) => run.with_view(calibrate::run, arguments),
            Self::Forget(arguments) => run.with_history(forget::run, arguments),
            Self::Remember(arguments) => run.with_history(remember::run, arguments),
            Self::Memory(arguments) => run.with_history(memory::run, arguments),
            Self::Distill(arguments) => run.with_history(distill::run, arguments),
            Self::Note(arguments) => run.with_history(note::run, arguments),
            Self::Checkpoint(arguments) => run.with_history(checkpoint::run, arguments),
            Self::Workspace(arguments) => run.with_history(workspace::run, arguments),
            Self::Bench(arguments) => run.with_history(bench::run, arguments),
            Self::Setup(arguments) => run.with_history(setup::run, arguments),
            Self::Disconnect(arguments) => run.with_history(disconnect::run, arguments),
            Self::Status(arguments) => run.with_history(status::run, arguments),
            Self::Doctor(arguments) => run.with_history(doctor::run, arguments),
            Self::Completions(arguments) => completions::run(arguments, terminal),
            Self::Man(arguments) => man::run(arguments, &surroundings, terminal),
            Self::Demo(arguments) => demo::run(arguments, &surroundings, terminal),
            Self::Serve(arguments) => serve::run(arguments, surroundings, terminal),
            Self::Pack(arguments) => run.with_history(pack::run, arguments),
            Self::Unpack(arguments) => run.with_history(unpack::run, arguments),
            Self::Sync(arguments) => run.with_history(sync::run, arguments),
            Self::Update(arguments) => run.with_view(update::run, arguments),
            Self::Mcp(_) => crate::mcp::serve(surroundings),
            Self::Hook(arguments) => {
                hook::run(arguments, surroundings);
                Ok(())
            }
        }
    }
}

/// One command of a person or a script.
struct Run<'a> {
    surroundings: &'a Surroundings,
    terminal: &'a mut Terminal,
}

impl Run<'_> {
    /// Runs a command that may write, if only to archive what is new.
    fn with_history<A>(
        self,
        command: impl FnOnce(A, &History, &mut Terminal) -> Result<(), Failure>,
        arguments: A,
    ) -> Result<(), Failure> {
        let history = self.surroundings.start()?;
        segue_setup::renew_program(history.invocation(), &crate::surroundings::program());
        let result = command(arguments, &history, self.terminal);
        self.terminal.warnings(history.view());
        result
    }

    /// Runs a command that leaves the archive as it is.
    fn with_view<A>(
        self,
        command: impl FnOnce(A, &View, &mut Terminal) -> Result<(), Failure>,
        arguments: A,
    ) -> Result<(), Failure> {
        self.with_history(
            |arguments, history, terminal| command(arguments, history.view(), terminal),
            arguments,
        )
    }
}
