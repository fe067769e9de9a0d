//! What one command costs, from a new process with a warm file cache.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

#[derive(Clone, Copy)]
pub(crate) struct Cost {
    /// User and system time, in seconds.
    pub(crate) cpu: f64,
    pub(crate) wall: f64,
    pub(crate) peak_mib: f64,
}

/// Prints and returns each command's run with the median CPU time.
///
/// The commands take turns, after a round to warm up, so that a machine whose speed drifts treats them alike.
pub(crate) fn compare<const N: usize>(
    title: &str,
    mut commands: [(&str, Command); N],
    runs: usize,
) -> Result<[Cost; N]> {
    let mut costs = [(); N].map(|()| Vec::new());
    for _ in 0..=runs {
        for ((_, command), costs) in commands.iter_mut().zip(&mut costs) {
            costs.push(once(command)?);
        }
    }
    let medians = costs.map(|mut costs| {
        costs[1..].sort_by(|a, b| a.cpu.total_cmp(&b.cpu));
        costs[1 + runs / 2]
    });
    println!("\n{title:<52} {:>9} {:>9} {:>9}", "CPU ms", "wall ms", "peak MiB");
    for ((name, _), cost) in commands.iter().zip(medians) {
        println!(
            "  {name:<50} {:>9.0} {:>9.0} {:>9.1}",
            cost.cpu * 1e3,
            cost.wall * 1e3,
            cost.peak_mib
        );
    }
    Ok(medians)
}

fn once(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    // Into a pipe, since a program that sees the null device may stop at its first match.
    let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut child = child.with_context(|| {
        format!("cannot run {}; is it on the PATH?", command.get_program().display())
    })?;
    std::io::copy(&mut child.stdout.take().context("no pipe")?, &mut std::io::sink())?;
    let ended = child.wait4()?;
    ensure!(ended.status.success(), "{command:?} ended with {}", ended.status);
    Ok(Cost {
        cpu: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        wall: start.elapsed().as_secs_f64(),
        peak_mib: ended.rusage.maxrss as f64 / f64::from(1 << 20),
    })
}

pub(crate) fn print_target(target: &str, is_met: bool) {
    println!("  target, {target}: {}", if is_met { "met" } else { "MISSED" });
}
