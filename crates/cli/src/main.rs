//! The `segue` binary: it reads the environment once, calls a use case, and prints the reply.
//!
//! It has four front ends: `commands`, `mcp`, `tui` (the picker) and `web` (the dashboard). Each
//! turns input into a request and shows the reply, and `render` holds the text that they share.
//! `Surroundings` starts each run, and `Failure` turns its error into words.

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
mod render;
mod scanner;
mod since;
mod surroundings;
mod table;
mod terminal;
mod tui;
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
    match run(arguments, &mut terminal) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(&terminal),
    }
}

fn run(arguments: Arguments, terminal: &mut Terminal) -> Result<(), Failure> {
    let surroundings = Surroundings::new(arguments.directory);
    let Some(command) = arguments.command else {
        if terminal::is_interactive() && !arguments.json {
            return tui::run(surroundings);
        }
        return Ok(help::command().print_help()?);
    };
    // An agent's shell may be a terminal, at which nobody could leave a pager.
    if command.is_for_reading()
        && !arguments.no_pager
        && !segue_core::is_in_shell(&surroundings.environment)
    {
        terminal.page();
    }
    command.run(surroundings, terminal)?;
    Ok(terminal.release()?)
}

/// Parses a command line. People search for flags and compiler options, so after `search` a word
/// that is no flag of segue's is text.
fn parse(mut words: Vec<OsString>) -> Result<Arguments, clap::Error> {
    loop {
        match Arguments::try_parse_from(&words) {
            Err(error) if commands::take_as_query(&error, &mut words) => {}
            parsed => return parsed,
        }
    }
}
