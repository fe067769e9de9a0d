use std::path::PathBuf;

use segue_core::{History, ScanRequest};
use segue_session::text::{counted, printable};

use crate::failure::Failure;
use crate::progress::Bar;
use crate::terminal::{Terminal, size};

/// Archive and index what is new in this project's transcripts
///
/// Other commands do this by themselves, as far as they have time. A scan goes on to the end, newest
/// sessions first. It can be interrupted, and the next one goes on from there.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Archive these transcripts instead, or all in these folders, wherever they are
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Scan every project
    #[arg(long)]
    all: bool,

    /// Also test every byte of the store and of unchanged transcripts, and mend what is damaged
    #[arg(long)]
    check: bool,

    /// Also embed it, for search by meaning; the first time, this downloads a model of 134 MB
    #[arg(long)]
    embed: bool,

    /// Embed without first timing the devices
    #[arg(long)]
    no_calibrate: bool,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let scan = segue_core::scan(
        history,
        &ScanRequest {
            paths: &arguments.paths,
            all: arguments.all,
            check: arguments.check,
            embed: arguments.embed,
            no_calibrate: arguments.no_calibrate,
            progress: &Bar::new(),
        },
    )?;
    if terminal.wants_json {
        return Ok(terminal.json(&scan)?);
    }
    let read = match scan.read {
        0 => "Nothing is new.".to_owned(),
        count => format!("Read {} from {}.", size(scan.bytes), counted(count, "transcript")),
    };
    let sessions = counted(scan.sessions, "session");
    let held = match &scan.named[..] {
        _ if arguments.all => format!("{sessions} in all"),
        _ if arguments.paths.is_empty() => {
            format!(
                "{sessions} of {}",
                printable(&history.view().invocation.project_root().to_string_lossy())
            )
        }
        [only] if scan.sessions == 1 => history.view().short_name(only),
        _ => format!("{sessions} from there"),
    };
    let unread = if scan.unread > 0 {
        format!(" {} could not be read.", counted(scan.unread, "transcript"))
    } else {
        String::new()
    };
    let embedded = scan.embedded.map(|done| match done.windows + done.memories {
        0 => "Nothing is left to embed.\n".to_owned(),
        _ => format!(
            "Embedded {} of {} and {}, with {}.\n",
            counted(done.windows, "window"),
            counted(done.sessions, "session"),
            counted(done.memories, "remembered item"),
            printable(&done.model)
        ),
    });
    Ok(terminal.text(&format!(
        "{read} The archive has {held}.{unread}\n{}",
        embedded.unwrap_or_default()
    ))?)
}
