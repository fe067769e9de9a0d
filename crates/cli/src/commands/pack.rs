use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use segue_core::History;
use segue_session::text::counted;
use segue_transfer::{CarriedFile, LeftOut, LeftOutReason};

use crate::failure::Failure;
use crate::terminal::{DIM, Terminal, line, size};

/// A folder with more files than this left out for one reason is named in their place.
const MAX_LISTED: usize = 50;

/// Write a session's work to one file, for another machine
///
/// The file holds the handoff, the redacted sessions behind its pointers, the uncommitted changes to
/// tracked files, and the new files that this work made. A file that seems to hold a secret is left out,
/// since changes cannot be redacted. What is left out is named. `segue unpack` reads the pack.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A session's name or any unique prefix of its id, `AGENT:last`, or a transcript's path
    #[arg(default_value = "last")]
    session: String,

    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// Also take this file, even if it seems to hold a secret; may be repeated
    ///
    /// For a folder, it takes the changed and untracked files in it, but none that seems to hold a secret.
    #[arg(long, value_name = "PATH")]
    include: Vec<PathBuf>,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let packed = segue_core::pack(history, &arguments.session, &arguments.include, &arguments.out)?;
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
    for files in packed.left_out.chunk_by(|a, b| a.reason == b.reason) {
        write_left_out(files, out)?;
    }
    if packed.left_out.iter().any(|file| file.reason != LeftOutReason::Unsupported) {
        terminal.note("To take one of those too, pack again with --include PATH.");
    }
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

/// Names the files that were left out for one reason.
fn write_left_out(files: &[LeftOut], out: &mut impl Write) -> io::Result<()> {
    let reason = files[0].reason;
    let why = match reason {
        LeftOutReason::Secret => "may hold a secret",
        LeftOutReason::Untracked => "untracked, and not known to come from this work",
        LeftOutReason::Unrelated => "elsewhere in the home folder's repository",
        LeftOutReason::Unsupported => {
            "ignored, a repository, a pack, changed only in the index, or not named in UTF-8"
        }
    };
    writeln!(out, "Left out {} ({why}):", counted(files.len(), "file"))?;
    let mut by_top_folder: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for LeftOut { path, .. } in files {
        let top = path.split_once('/').map_or(path.as_str(), |(top, _)| top);
        by_top_folder.entry(top).or_default().push(path);
    }
    for (top, paths) in by_top_folder {
        if paths.len() > MAX_LISTED && reason != LeftOutReason::Secret {
            writeln!(
                out,
                "  {}/ {DIM}{} files, which --json lists{DIM:#}",
                line(top),
                paths.len()
            )?;
            continue;
        }
        for path in paths {
            writeln!(out, "  {}", line(path))?;
        }
    }
    out.flush()
}

pub(super) fn changes_to(files: usize) -> String {
    match files {
        0 => "no changes".into(),
        _ => format!("changes to {}", counted(files, "file")),
    }
}
