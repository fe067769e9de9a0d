use std::io;

use segue_core::View;
use segue_setup::Update;

use crate::failure::Failure;
use crate::surroundings::program;
use crate::terminal::{Terminal, line};

/// Update segue the way that it was installed
///
/// It prints the command for Cargo, npm or the like, and in a terminal offers to run it. segue never checks
/// for updates by itself.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Run the command without asking
    #[arg(long, short)]
    yes: bool,

    /// Only print it
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,
}

pub(super) fn run(
    arguments: Arguments,
    view: &View,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let mut update = segue_setup::plan_to_update(&view.invocation, &program());
    let has_command = !update.command.is_empty();
    if !terminal.wants_json {
        let how =
            if has_command { format!(", installed with {}", update.method) } else { String::new() };
        terminal.note(&format!("This is segue {} in {}{how}.", update.version, update.program));
        if let Some(instruction) = &update.instruction {
            terminal.note(instruction);
        }
        if has_command {
            terminal.text(&(line(&update.command_line()) + "\n"))?;
        }
    }
    let may_ask = has_command && terminal.can_ask() && !arguments.dry_run && !terminal.wants_json;
    if arguments.yes || (may_ask && terminal.confirms("Run it?")?) {
        run_command(&update, view)?;
        update.done = true;
    }
    if terminal.wants_json {
        terminal.json(&update)?;
    }
    Ok(())
}

fn run_command(update: &Update, view: &View) -> Result<(), Failure> {
    let Some(mut command) = segue_setup::command_to_update(&view.invocation, update)? else {
        return Err(Failure::Failed(
            "no command updates this copy of segue".into(),
            "`segue update` says what does.",
        ));
    };
    let cause = match command.stdout(io::stderr()).status() {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => status.to_string(),
        Err(error) => error.to_string(),
    };
    Err(Failure::Failed(
        format!("`{}` failed: {cause}", update.command_line()),
        "Run it yourself. On Windows, no segue may be running while it is replaced.",
    ))
}
