use segue_core::History;

use crate::failure::Failure;
use crate::input::parse_budget;
use crate::terminal::Terminal;

/// Print what a new session here is told unasked
///
/// Work that stopped short in the last three days is handed on, with its task, rules and state. Work
/// that finished then gets a short recap, and a session that is older or may still be at work one line.
/// Then come pinned and relevant memories, and the journal's latest entries.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Use at most N o200k tokens (300 or more) [default: brief_budget in the configuration, or else 10,000 bytes]
    #[arg(long, value_name = "N", value_parser = parse_budget)]
    budget: Option<usize>,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let brief = segue_core::brief(history, arguments.budget)?;
    if terminal.wants_json {
        return Ok(terminal.json(&brief)?);
    }
    if brief.markdown.is_empty() {
        let root = history.invocation().project_root();
        terminal.note(&format!(
            "There is no other session, memory or note to tell of in {}.",
            root.display()
        ));
    }
    Ok(terminal.text(&brief.markdown)?)
}
