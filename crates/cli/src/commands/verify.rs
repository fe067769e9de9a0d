use std::path::PathBuf;

use segue_core::{History, Verification};
use segue_memory::Freshness;
use segue_session::text::counted;

use crate::failure::Failure;
use crate::terminal::Terminal;

/// Check a saved handoff again, or a memory
///
/// Of a handoff: are its quotations in the transcript, and is what it says of the repository still
/// true? Of a memory: is the code that it names still as it was?
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A folder that `handoff --out` wrote, or a handoff's Markdown or JSON file, or a memory's id
    #[arg(value_name = "PATH_OR_ID")]
    path: PathBuf,

    /// Exit with 1 if anything does not hold, or the memory is not current
    #[arg(long)]
    strict: bool,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let view = history.view();
    let holds = if segue_memory::names_memory(&view.invocation, &arguments.path) {
        super::memory::show(&arguments.path.to_string_lossy(), history, terminal)?
            == Freshness::Current
    } else {
        let verification = segue_core::verify(history, &arguments.path)?;
        let report = report(&verification, &view.short_name(&verification.session));
        terminal.json_or_text(&verification, &report)?;
        verification.holds
    };
    if arguments.strict && !holds {
        return Err(Failure::Strict);
    }
    Ok(())
}

fn report(verification: &Verification, session: &str) -> String {
    let statements = match verification.statements {
        0 => "it says nothing of the repository as it is now".to_owned(),
        count => format!("{} about the repository", counted(count, "statement")),
    };
    let checked =
        format!("Checked {}; {statements}.", counted(verification.quotations, "quotation"));
    if verification.holds {
        return format!("The handoff of {session} holds. {checked}\n");
    }
    let findings: String =
        verification.findings.iter().map(|finding| format!("- {}\n", finding.message)).collect();
    format!(
        "The handoff of {session} does not hold. {checked}\n{findings}`segue handoff {session}` writes a new one.\n"
    )
}
