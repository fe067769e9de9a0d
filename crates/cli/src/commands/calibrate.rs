use segue_core::History;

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
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let timed = segue_core::calibrate(history.view(), arguments.force)?;
    if terminal.wants_json {
        return Ok(terminal.json(&timed)?);
    }
    let mut text = format!("{}\n", line(&timed.model));
    for timing in &timed.devices {
        let rate = format!(
            "{} of text a second{}",
            size(timing.bytes_per_second),
            if timing.device == timed.device { " (used)" } else { "" }
        );
        text += &format!(
            "  {:<6} {}\n",
            timing.device.name(),
            timing.failure.as_deref().map_or(rate, line)
        );
    }
    terminal.text(&text)?;
    if !timed.measured {
        terminal.note("These figures are from an earlier run; --force times them again.");
    }
    Ok(())
}
