use segue_core::History;

use crate::failure::Failure;
use crate::render;
use crate::terminal::Terminal;

/// Add a note to the journal
///
/// The journal is Markdown under .segue/, meant to be committed. It serves a team, and agents whose
/// transcripts segue cannot read. Secrets are redacted.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// What was done or found
    #[arg(required = true)]
    text: Vec<String>,

    /// More about it
    #[arg(long, short, value_name = "DETAIL", allow_hyphen_values = true)]
    detail: Option<String>,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let journaled =
        segue_memory::note(history.view(), &arguments.text.join(" "), arguments.detail.as_deref())?;
    Ok(terminal.json_or_text(&journaled, &render::memories::journaled(&journaled))?)
}
