//! Storing a whole history from nothing.

use anyhow::Result;

use super::agentsview::Agentsview;
use super::store::Store;
use crate::measure::{Trial, megabytes, once, print_medians, print_row, print_target, print_title};

const MAX_RUNS: usize = 3;

/// Leaves the history stored, by segue and by agentsview.
pub(super) fn run<'a>(
    store: &'a Store,
    plain_read: Option<Trial<'a>>,
    agentsview: Option<&Agentsview>,
    runs: usize,
) -> Result<()> {
    print_title("The first scan");
    let mut trials = vec![store.unread("segue scan --all", store.scan())];
    trials.extend(plain_read);
    let own = print_medians(&mut trials, runs.min(MAX_RUNS))?[0];
    if let Some(agentsview) = agentsview {
        // It takes minutes.
        print_row("agentsview sync (one run)", once(&mut agentsview.sync())?);
        println!("  agentsview's store: {:.1} MB", megabytes(agentsview.folder())?);
    }
    let size = megabytes(&store.folder())?;
    println!("  segue's store: {size:.1} MB");
    print_target("under 18 s", own.cpu < 18.0);
    print_target("under 200 MiB", own.peak_mib < 200.0);
    print_target("into under 200 MB", size < 200.0);
    Ok(())
}
