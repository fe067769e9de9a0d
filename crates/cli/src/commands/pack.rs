use std::io::{self, Write};
use std::path::PathBuf;

use segue_core::History;
use segue_session::text::counted;
use segue_transfer::CarriedFile;

use crate::failure::Failure;
use crate::terminal::{DIM, Terminal, line, size};

/// Write a session's work to one file, for another machine
///
/// The file holds the handoff, the redacted sessions behind its pointers, and the uncommitted changes: new
/// files too, and ignored ones never. The changes are not redacted. `segue unpack` reads it.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A session's name or any unique prefix of its id, `AGENT:last`, or a transcript's path
    #[arg(default_value = "last")]
    session: String,

    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let packed = segue_core::pack(history, &arguments.session, &arguments.out)?;
    if terminal.wants_json {
        return Ok(terminal.json(&packed)?);
    }
    let name = history.view().short_name(&packed.sessions[0]);
    let out = &mut terminal.styled();
    let others = match packed.sessions.len() - 1 {
        0 => String::new(),
        count => format!(", {} behind it,", counted(count, "session")),
    };
    writeln!(
        out,
        "Packed {name}{others} and {} in {} ({}).",
        changes_to(packed.files.len()),
        line(&packed.path),
        size(packed.bytes)
    )?;
    write_files(&packed.files, out)?;
    terminal.note("In a clone on the other machine, run `segue unpack FILE --apply`.");
    Ok(())
}

pub(super) fn write_files(files: &[CarriedFile], out: &mut impl Write) -> io::Result<()> {
    for file in files {
        let lines = match (file.added, file.removed) {
            (Some(added), Some(removed)) => format!("+{added} -{removed}"),
            _ => "binary".into(),
        };
        writeln!(out, "  {} {DIM}{lines}{DIM:#}", line(&file.path))?;
    }
    out.flush()
}

pub(super) fn changes_to(files: usize) -> String {
    match files {
        0 => "no changes".into(),
        _ => format!("changes to {}", counted(files, "file")),
    }
}
