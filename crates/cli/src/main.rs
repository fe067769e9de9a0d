//! The `segue` binary: it reads the environment once, calls `segue-core`, and prints the reply.

mod background;
mod clipboard;
mod commands;
mod failure;
mod help;
mod input;
mod launch;
mod mcp;
mod pager;
mod progress;
mod scanner;
mod since;
mod surroundings;
mod table;
mod terminal;
mod tui;
mod view;
mod web;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use clap::error::ErrorKind;

use commands::Command;
use failure::Failure;
use surroundings::Surroundings;
use terminal::Terminal;

/// Let any coding agent pick up where another left off
///
/// segue reads the transcripts that coding agents already write. It turns one into a
/// short handoff that is checked against git, keeps them all searchable, and remembers decisions and rules.
/// It is local and needs no model. With no command, in a terminal, it opens the picker.
#[derive(Parser)]
#[command(name = "segue", version, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,

    /// Act as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR", display_order = 100)]
    directory: Option<PathBuf>,

    /// Print one JSON object
    #[arg(long, global = true, display_order = 100)]
    json: bool,

    /// Print long output without a pager
    #[arg(long, global = true, display_order = 100)]
    no_pager: bool,
}

fn main() -> ExitCode {
    let arguments = match parse(env::args_os().collect()) {
        Ok(arguments) => arguments,
        // To an agent, a hook's exit code of 2 means to drop the prompt, or never to stop.
        Err(error) if error.use_stderr() && commands::is_hook(env::args_os()) => {
            commands::log_misuse(&error);
            return ExitCode::SUCCESS;
        }
        Err(error) if error.kind() == ErrorKind::DisplayHelp => {
            help::command().try_get_matches().err().unwrap_or(error).exit()
        }
        Err(error) => error.exit(),
    };
    let mut terminal = Terminal::new(arguments.json);
    let surroundings = Surroundings::new(arguments.directory);
    let done = match arguments.command {
        Some(command) => {
            // An agent's shell may be a terminal, at which nobody could leave a pager.
            if command.is_for_reading()
                && !arguments.no_pager
                && !segue_core::is_in_shell(&surroundings.environment)
            {
                terminal.page();
            }
            command.run(surroundings, &mut terminal).and_then(|()| Ok(terminal.release()?))
        }
        None if tui::can_open() && !arguments.json => tui::run(surroundings),
        None => help::command().print_help().map_err(Failure::from),
    };
    done.map_or_else(|failure| failure.report(&terminal), |()| ExitCode::SUCCESS)
}

/// People search for flags and compiler options, so there a word that is no flag of segue's is text.
fn parse(mut words: Vec<OsString>) -> Result<Arguments, clap::Error> {
    loop {
        match Arguments::try_parse_from(&words) {
            Err(error) if commands::take_as_query(&error, &mut words) => {}
            parsed => return parsed,
        }
    }
}
