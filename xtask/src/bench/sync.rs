//! Sending a whole history to a folder and restoring it, beside scanning it.

use std::fs;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::corpus::Corpus;
use super::peers::Peers;
use super::store::Store;
use crate::measure::{Trial, megabytes, print_medians, print_target, print_title};
use crate::product::{Segue, stdout};

const MAX_RUNS: usize = 3;

pub(super) fn run(segue: &Segue, corpus: &Corpus, peers: &Peers, runs: usize) -> Result<()> {
    let remote = TempDir::new()?;
    let empty = TempDir::new()?;
    let own = Store::new(segue, &corpus.home(), &corpus.busiest_project())?;
    let other = Store::new(segue, empty.path(), empty.path())?;
    let sync = ["sync", "--yes", remote.path().to_str().context("its path is not Unicode")?];
    let emptied = || Ok(fs::remove_dir_all(&remote).and_then(|()| fs::create_dir(&remote))?);
    let unread = || emptied().and_then(|()| own.remove());

    print_title("Syncing the 1 GB history");
    let mut trials = vec![
        own.unread("segue scan --all", own.scan()),
        Trial::new("segue sync, sending it after that scan", own.command(&sync)).after(emptied),
        Trial::new("segue sync, sending it with nothing stored", own.command(&sync)).after(unread),
        other.unread("segue sync, restoring it on an empty machine", other.command(&sync)),
        Trial::new("segue sync, with nothing new", own.command(&sync)),
    ];
    trials.extend(peers.plain_read(&corpus.home()));
    let costs = print_medians(&mut trials, runs.min(MAX_RUNS))?;
    println!("  the remote: {:.1} MB", megabytes(remote.path())?);
    print_target(
        "none more than the scan",
        costs[1..4].iter().all(|cost| cost.cpu <= costs[0].cpu),
    );
    let listed = |store: &Store| {
        let list: serde_json::Value =
            serde_json::from_slice(&stdout(&mut store.command(&["list", "--all", "--json"]))?)?;
        anyhow::Ok(list["sessions"].as_array().map(Vec::len))
    };
    anyhow::ensure!(listed(&own)? == listed(&other)?, "the restored history differs");
    Ok(())
}
