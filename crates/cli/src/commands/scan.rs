use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};
use segue_core::{Progress, ScanRequest, Segue};
use segue_session::text::{counted, printable};

use crate::failure::Failure;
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
}

pub(super) fn run(
    arguments: Arguments,
    segue: &Segue,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let bar = Bar::new();
    let scan = segue.scan(&ScanRequest {
        paths: &arguments.paths,
        all: arguments.all,
        check: arguments.check,
        progress: &bar,
    });
    bar.0.finish_and_clear();
    let scan = scan?;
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
            format!("{sessions} of {}", printable(&segue.project_root().to_string_lossy()))
        }
        [only] if scan.sessions == 1 => segue.short_name(only),
        _ => format!("{sessions} from there"),
    };
    let unread = if scan.unread > 0 {
        format!(" {} could not be read.", counted(scan.unread, "transcript"))
    } else {
        String::new()
    };
    Ok(terminal.text(&format!("{read} The archive has {held}.{unread}\n"))?)
}

/// Drawn on stderr, and only if that is a terminal.
struct Bar(ProgressBar);

impl Bar {
    fn new() -> Self {
        let style = ProgressStyle::with_template(
            "{msg:8} {wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
        );
        Self(ProgressBar::no_length().with_style(style.expect("the template is a constant")))
    }
}

impl Progress for Bar {
    fn begin(&self, stage: &'static str, bytes: u64) {
        self.0.set_length(bytes);
        self.0.set_message(stage);
        self.0.reset();
    }

    fn advance(&self, bytes: u64) {
        self.0.inc(bytes);
    }
}
