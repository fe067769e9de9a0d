//! Finding sessions among thousands, before and after they are stored.

use anyhow::Result;

use super::corpus::Corpus;
use super::store::Store;
use crate::measure::{Trial, compare, print_target};

pub(super) fn unread<'a>(
    store: &'a Store,
    corpus: &Corpus,
    plain_read: Option<Trial<'a>>,
    runs: usize,
) -> Result<()> {
    let mut in_quietest = store.command(&["list"]);
    in_quietest.current_dir(corpus.quietest_project());
    let commands = [
        ("segue list, in the busiest project", store.command(&["list"])),
        ("segue list, in the quietest project", in_quietest),
        ("segue list --all", store.command(&["list", "--all"])),
        ("segue list --json (whole), in the busiest project", store.command(&["list", "--json"])),
        ("segue list --all --json (whole)", store.command(&["list", "--all", "--json"])),
        ("segue handoff, in the busiest project", store.command(&["handoff"])),
    ];
    let trials = commands.into_iter().map(|(name, command)| store.unread(name, command));
    let megabytes = corpus.sessions.iter().map(|session| session.bytes).sum::<u64>() / 1_000_000;
    let title = format!("A {megabytes} MB history of {} sessions, unread", corpus.sessions.len());
    let costs = compare(&title, trials.chain(plain_read), runs)?;
    print_target("each table under 100 ms", costs[..3].iter().all(|cost| cost.cpu < 0.1));
    Ok(())
}

pub(super) fn stored(store: &Store, runs: usize) -> Result<()> {
    let trials = [
        Trial::new("segue list, in the busiest project", store.command(&["list"])),
        Trial::new("segue list --all --json (whole)", store.command(&["list", "--all", "--json"])),
        Trial::new("segue handoff, in the busiest project", store.command(&["handoff"])),
    ];
    compare("The history, stored", trials, runs)?;
    Ok(())
}
