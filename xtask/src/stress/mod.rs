//! Kills segue, crowds it and fills its disk. After each, nothing that it acknowledged may be missing.

mod site;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use self::site::{Job, Site};
use crate::product::{Segue, stdout};

#[derive(clap::Args)]
pub(crate) struct Sizes {
    /// How many processes are killed at work
    #[arg(long, default_value_t = 1000)]
    kills: usize,
    /// How long 32 processes run at once
    #[arg(long, default_value_t = 600)]
    seconds: u64,
    /// Also fill a small tmpfs, which takes the right to mount one
    #[arg(long)]
    full_disk: bool,
}

const CROWD: u64 = 32;

/// How many kills one home goes through before it is checked.
const KILLS_PER_SITE: usize = 100;

pub(crate) fn run(segue: &Segue, sizes: &Sizes) -> Result<()> {
    kills(segue, sizes.kills)?;
    crowd(segue, Duration::from_secs(sizes.seconds))?;
    if sizes.full_disk { full_disk(segue) } else { Ok(()) }
}

fn kills(segue: &Segue, wanted: usize) -> Result<()> {
    let mut random = Rng::with_seed(1);
    let mut killed = [0; Job::ALL.len()];
    let mut acknowledged = 0;
    let mut usual = [Duration::from_millis(30); Job::ALL.len()];
    while killed.iter().sum::<usize>() < wanted {
        let site = Site::new(segue)?;
        let until = wanted.min(killed.iter().sum::<usize>() + KILLS_PER_SITE);
        while killed.iter().sum::<usize>() < until {
            let index = random.usize(..Job::ALL.len());
            let (mut command, promise) = site.prepare(Job::ALL[index], &mut random)?;
            let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
            std::thread::sleep(usual[index].mul_f64(random.f64()));
            child.kill()?;
            let output = child.wait_with_output()?;
            // The span drifts to where two in three are still at work, so that the kills cover the whole run.
            if output.status.code().is_none() {
                killed[index] += 1;
                usual[index] = usual[index].mul_f64(1.05);
            } else {
                usual[index] = usual[index].mul_f64(0.9);
                site.settle(&command, &output, promise)?;
            }
        }
        acknowledged += site.check()?;
    }
    let each =
        Vec::from_iter(Job::ALL.iter().zip(killed).map(|(job, count)| format!("{job:?} {count}")));
    println!("ok: {wanted} kills ({}), with {acknowledged} acknowledged writes", each.join(", "));
    Ok(())
}

fn crowd(segue: &Segue, time: Duration) -> Result<()> {
    let site = Site::new(segue)?;
    let start = Instant::now();
    let work = |seed| {
        let mut random = Rng::with_seed(seed);
        let mut runs = 0;
        let mut refused = 0;
        while start.elapsed() < time {
            let (mut command, promise) =
                site.prepare(Job::ALL[random.usize(..Job::ALL.len())], &mut random)?;
            let output = command.output()?;
            match String::from_utf8_lossy(&output.stderr) {
                said if !output.status.success() && BUSY.iter().any(|sign| said.contains(sign)) => {
                    refused += 1
                }
                _ => site.settle(&command, &output, promise)?,
            }
            runs += 1;
        }
        anyhow::Ok([runs, refused])
    };
    let counts = std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..CROWD).map(|seed| scope.spawn(move || work(seed))));
        threads
            .into_iter()
            .map(|thread| thread.join().ok().context("a thread panicked")?)
            .collect::<Result<Vec<_>>>()
    })?;
    let [runs, refused] =
        [0, 1].map(|index| counts.iter().map(|counts| counts[index]).sum::<u32>());
    let acknowledged = site.check()?;
    println!(
        "ok: {CROWD} at once for {time:?}: {runs} runs, {refused} turned away by another sync or setup, {acknowledged} acknowledged writes"
    );
    Ok(())
}

/// Only one of these runs at a time, and the others say so.
const BUSY: [&str; 2] = ["another sync is running", "another segue changed it"];

/// The whole home is on it, with less and less room and then with more and more.
fn full_disk(segue: &Segue) -> Result<()> {
    let disk = tempfile::tempdir()?;
    stdout(
        Command::new("mount").args(["-t", "tmpfs", "-o", "size=64m", "tmpfs"]).arg(disk.path()),
    )?;
    let done = fill(&Site::within(segue, disk.path())?, &disk.path().join("ballast"));
    stdout(Command::new("umount").arg("--lazy").arg(disk.path()))?;
    done
}

fn fill(site: &Site<'_>, ballast: &std::path::Path) -> Result<()> {
    let mut random = Rng::with_seed(2);
    let mut runs = 0;
    let mut refused = 0;
    for room in [0, 4, 16, 64, 256, 1024].repeat(5) {
        for job in Job::ALL {
            let (mut command, promise) = site.prepare(job, &mut random)?;
            let mut file = std::fs::File::create(ballast)?;
            let _ = std::io::copy(&mut std::io::repeat(1), &mut file);
            file.set_len(file.metadata()?.len().saturating_sub(room << 10))?;
            let output = command.output()?;
            file.set_len(0)?;
            let said = String::from_utf8_lossy(&output.stderr);
            if output.status.success() {
                site.settle(&command, &output, promise)?;
            } else {
                let is_clear = output.status.code() == Some(1)
                    && (said.contains("disk is full") || said.contains("No space"));
                ensure!(
                    is_clear && job != Job::Hook,
                    "{command:?} ended with {}: {said}",
                    output.status
                );
                refused += 1;
            }
            runs += 1;
        }
    }
    ensure!(refused > 0, "the disk was never too full");
    println!(
        "ok: a full disk: {runs} runs, {refused} refused with that cause, {} acknowledged writes",
        site.check()?
    );
    Ok(())
}
