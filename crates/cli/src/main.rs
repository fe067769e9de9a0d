//! The `segue` binary: it reads the environment once, calls `segue-core`, and prints the reply.

mod clipboard;
mod commands;
mod failure;
mod table;
mod terminal;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use etcetera::BaseStrategy;
use jiff::Timestamp;
use segue_core::{Environment, Folders, Segue};

use commands::Command;
use failure::Failure;
use terminal::Terminal;

/// Let any coding agent pick up where another left off
///
/// segue reads the transcripts that Claude Code, Codex and Pi already write. It turns one into a
/// short handoff that is checked against git, and keeps them all searchable. It is local and needs no model.
#[derive(Parser)]
#[command(name = "segue", version, max_term_width = 100, after_long_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,

    /// Act as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR", display_order = 100)]
    directory: Option<PathBuf>,

    /// Print one JSON object
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

const EXIT_CODES: &str = "Exit codes: 0 done; 1 failed, or a strict check did not hold; 2 usage; \
    3 no such session, or an ambiguous one.";

fn main() -> ExitCode {
    let arguments = parse(env::args_os().collect());
    let mut terminal = Terminal::new(arguments.json);
    match run(arguments, &mut terminal) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(&terminal),
    }
}

/// People search for flags and compiler options, so there a word that is no flag of segue's is text.
fn parse(mut words: Vec<OsString>) -> Arguments {
    loop {
        let error = match Arguments::try_parse_from(&words) {
            Ok(arguments) => return arguments,
            Err(error) => error,
        };
        if !commands::take_as_query(&error, &mut words) {
            error.exit();
        }
    }
}

fn run(arguments: Arguments, terminal: &mut Terminal) -> Result<(), Failure> {
    let Some(command) = arguments.command else {
        return Ok(<Arguments as clap::CommandFactory>::command().print_help()?);
    };
    let segue = start(arguments.directory)?;
    let result = command.run(&segue, terminal);
    terminal.warnings(&segue);
    segue.close();
    result
}

fn start(directory: Option<PathBuf>) -> Result<Segue, Failure> {
    let variables = env::vars_os().collect();
    let mut environment = Environment { home: env::home_dir().unwrap_or_default(), variables };
    // On Windows the standard library ignores HOME, which agents started from Git Bash follow.
    environment.home =
        environment.folder("HOME").filter(|home| home.is_absolute()).unwrap_or(environment.home);

    let directory =
        directory.map_or_else(|| ".".into(), |directory| environment.expand(&directory));
    let cwd = dunce::canonicalize(&directory).map_err(|error| {
        Failure::Usage(format!("cannot work in {}: {error}", directory.display()))
    })?;
    if !cwd.is_dir() {
        return Err(Failure::Usage(format!(
            "cannot work in {}: it is not a folder",
            directory.display()
        )));
    }
    let now = match environment.variable("SEGUE_NOW") {
        Some(time) => time
            .to_string_lossy()
            .parse()
            .map_err(|error| Failure::Usage(format!("SEGUE_NOW is not a time: {error}")))?,
        None => Timestamp::now(),
    };
    let folders = folders(&environment);
    Ok(Segue::new(environment, folders, cwd, now)?)
}

fn folders(environment: &Environment) -> Folders {
    let platform = || {
        let base = etcetera::choose_base_strategy().ok()?;
        Some(Folders {
            config: base.config_dir().join("segue"),
            store: base.data_dir().join("segue"),
        })
    };
    let within = |home: PathBuf| {
        let home = std::path::absolute(&home).unwrap_or(home);
        Folders { store: home.join("store"), config: home }
    };
    let chosen = environment.folder("SEGUE_HOME").map(within).or_else(platform);
    chosen.unwrap_or_else(|| within(environment.home.join(".segue")))
}
