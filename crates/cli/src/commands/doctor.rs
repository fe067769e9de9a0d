use std::io::Write;

use segue_core::History;
use segue_session::text::{clean, one_line};

use crate::failure::Failure;
use crate::surroundings::program;
use crate::terminal::{ALERT, BOLD, DIM, Terminal};

/// Test the wiring by running it, and say how to repair what fails
///
/// It runs each agent's hook and MCP server as that agent would, and reads the hooks' log. It exits 1
/// if a check fails.
#[derive(clap::Args)]
pub(crate) struct Arguments {}

pub(super) fn run(_: Arguments, history: &History, terminal: &mut Terminal) -> Result<(), Failure> {
    let diagnosis = segue_setup::doctor(history, &program())?;
    if terminal.wants_json {
        terminal.json(&diagnosis)?;
    } else {
        let out = &mut terminal.styled();
        for check in &diagnosis.checks {
            let style = if check.fix.is_some() { ALERT } else { DIM };
            writeln!(
                out,
                "{style}{:<8}{style:#}{:<12}{}",
                check.result,
                check.about,
                one_line(&clean(&check.message))
            )?;
            if let Some(fix) = &check.fix {
                writeln!(out, "{:17}{BOLD}Fix:{BOLD:#} {}", "", one_line(&clean(fix)))?;
            }
        }
        out.flush()?;
    }
    if diagnosis.healthy { Ok(()) } else { Err(Failure::Strict) }
}
