use std::io::Write;
use std::path::PathBuf;

use segue_core::History;
use segue_session::text::counted;
use segue_transfer::{PatchStatus, Unpacked};

use crate::failure::Failure;
use crate::terminal::{ALERT, Terminal};

/// Take in a file that `segue pack` wrote, and check it against this clone
///
/// Its sessions become this project's. No file is changed without --apply, and then never one that has
/// local changes, is ignored, or lies outside the worktree.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    file: PathBuf,

    /// Show its uncommitted changes and apply them; in a terminal, it asks first
    #[arg(long)]
    apply: bool,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let mut unpacked = segue_core::unpack(history, &arguments.file)?;
    let name = history.view().short_name(&unpacked.session);
    let was_ready = unpacked.is_ready();
    if !terminal.wants_json {
        write(&unpacked, &name, arguments.apply, &mut terminal.styled())?;
    }
    // The flag is the consent. A person who has just been shown the changes may still take it back.
    let asks = terminal.can_ask() && !terminal.wants_json;
    if arguments.apply && was_ready && (!asks || terminal.confirms("Apply these changes?")?) {
        segue_transfer::apply(&history.view().invocation, &mut unpacked)?;
    }
    if terminal.wants_json {
        terminal.json(&unpacked)?;
    }
    match (&unpacked.obstacle, unpacked.changes) {
        (Some(obstacle), _) if arguments.apply => {
            return Err(Failure::Failed(
                format!("the changes were not applied: {obstacle}"),
                "No file was changed. The session is here all the same.",
            ));
        }
        (Some(obstacle), _) => {
            terminal.note(&format!("The changes cannot be applied: {obstacle}."))
        }
        (None, PatchStatus::Ready) => {
            terminal.note("The changes are not applied; --apply does that.")
        }
        (None, PatchStatus::Applied) => terminal.note(if was_ready {
            "Applied the changes."
        } else {
            "The changes are already here."
        }),
        (None, _) => {}
    }
    terminal.note(&format!("`segue handoff {name} --to AGENT --run` goes on with it."));
    Ok(())
}

fn write(
    unpacked: &Unpacked,
    name: &str,
    with_diff: bool,
    out: &mut impl Write,
) -> std::io::Result<()> {
    let sessions = match unpacked.imported.len() {
        0 => format!("{name} is here already"),
        count => format!("Took in {}, for {name}", counted(count, "session")),
    };
    writeln!(out, "{sessions}. The pack has {}.", super::pack::changes_to(unpacked.files.len()))?;
    super::pack::write_files(&unpacked.files, out)?;
    if with_diff && unpacked.is_ready() {
        writeln!(out, "\n{}", unpacked.diff())?;
    }
    for finding in &unpacked.findings {
        writeln!(out, "{ALERT}Differs:{ALERT:#} {}", finding.message)?;
    }
    out.flush()
}
