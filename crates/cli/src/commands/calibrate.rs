use segue_core::View;

use crate::failure::Failure;
use crate::terminal::{Terminal, line, size};

/// Show how fast the embedding model runs on each device of this build
///
/// They are timed once, and `segue scan --embed` uses the fastest. Builds with the Cargo feature
/// `cuda` or `metal` offer a graphics card.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Time them again
    #[arg(long)]
    force: bool,
}

pub(super) fn run(
    arguments: Arguments,
    view: &View,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let calibration = segue_core::calibrate(view, arguments.force)?;
    if terminal.wants_json {
        return Ok(terminal.json(&calibration)?);
    }
    let mut text = format!("{}\n", line(&calibration.model));
    for timing in &calibration.devices {
        let used = if timing.device == calibration.device { " (used)" } else { "" };
        let result = match &timing.failure {
            Some(failure) => line(failure),
            None => format!("{} of text a second{used}", size(timing.bytes_per_second)),
        };
        text += &format!("  {:<6} {result}\n", timing.device.name());
    }
    terminal.text(&text)?;
    if !calibration.measured {
        terminal.note("These figures are from an earlier run; --force times them again.");
    }
    Ok(())
}
