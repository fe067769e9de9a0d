use std::path::PathBuf;

use segue_core::{History, Scan, ScanRequest, View};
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

    /// Also test every byte of the store and of unchanged transcripts, and repair what is damaged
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
    Ok(terminal.text(&report(&scan, &arguments, history.view()))?)
}

fn report(scan: &Scan, arguments: &Arguments, view: &View) -> String {
    let mut report = match scan.read {
        0 => "Nothing is new.".to_owned(),
        count => format!("Read {} from {}.", size(scan.bytes), counted(count, "transcript")),
    };
    let sessions = counted(scan.sessions, "session");
    let held = if arguments.all {
        format!("{sessions} in all")
    } else if arguments.paths.is_empty() {
        format!("{sessions} of {}", printable(&view.invocation.project_root().to_string_lossy()))
    } else if let [only] = &scan.named[..]
        && scan.sessions == 1
    {
        view.short_name(only)
    } else {
        format!("{sessions} from there")
    };
    report += &format!(" The archive has {held}.");
    if scan.unread > 0 {
        report += &format!(" {} could not be read.", counted(scan.unread, "transcript"));
    }
    report.push('\n');
    match &scan.embedded {
        None => {}
        Some(done) if done.windows + done.memories == 0 => report += "Nothing is left to embed.\n",
        Some(done) => {
            report += &format!(
                "Embedded {} of {} and {}, with {}.\n",
                counted(done.windows, "window"),
                counted(done.sessions, "session"),
                counted(done.memories, "remembered item"),
                printable(&done.model)
            );
        }
    }
    report
}
