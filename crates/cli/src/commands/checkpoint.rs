use segue_core::History;

use crate::failure::Failure;
use crate::render;
use crate::terminal::Terminal;

/// Write in the journal where the work stands
///
/// The latest checkpoint is in the next session's brief. With no text, it prints that one, and the
/// latest that segue wrote by itself before a compaction.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Where it stands
    text: Vec<String>,

    /// What comes next
    #[arg(long, value_name = "TEXT", requires = "text", allow_hyphen_values = true)]
    next: Option<String>,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    if arguments.text.is_empty() {
        return super::memory::print_list(
            &segue_memory::checkpoints(history)?,
            "There is no checkpoint here yet.",
            history.view(),
            terminal,
        );
    }
    let journaled = segue_memory::checkpoint(
        history.view(),
        &arguments.text.join(" "),
        arguments.next.as_deref(),
    )?;
    Ok(terminal.json_or_text(&journaled, &render::memories::journaled(&journaled))?)
}
