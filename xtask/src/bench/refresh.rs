//! Bringing a stored history up to date.

use std::process::Command;

use anyhow::Result;

use super::agentsview::Agentsview;
use super::history::{Change, History};
use super::store::Store;
use crate::measure::{Trial, compare, once, print_target};

const CHANGES: [(&str, Change); 3] = [
    ("a turn in a typical session", Change::TurnInTypical),
    ("a turn in the largest session", Change::TurnInLargest),
    ("a session", Change::NewSession),
];

pub(super) fn run(
    store: &Store,
    history: &History,
    plain_read: Option<Trial>,
    agentsview: Option<&Agentsview>,
    runs: usize,
) -> Result<()> {
    let trials = [
        Some(Trial::new("segue scan --all", store.scan())),
        agentsview.map(|agentsview| Trial::new("agentsview sync", agentsview.sync())),
        plain_read,
    ];
    let costs = compare("A refresh with nothing changed", trials.into_iter().flatten(), runs)?;
    print_target("under 25 ms", costs[0].cpu < 0.025);

    let mut trials = Vec::from_iter(after_changes("segue scan --all", history, || store.scan()));
    if let Some(agentsview) = agentsview {
        trials.extend(after_changes("agentsview sync", history, || agentsview.sync()));
    }
    let costs = compare("A refresh with something new", trials, runs)?;
    print_target("each under 50 ms", costs[..CHANGES.len()].iter().all(|cost| cost.cpu < 0.05));
    Ok(())
}

fn after_changes<'a>(
    program: &str,
    history: &'a History,
    refresh: impl Fn() -> Command + Copy + 'a,
) -> [Trial<'a>; CHANGES.len()] {
    CHANGES.map(|(name, change)| {
        Trial::new(format!("{program}, {name}"), refresh()).after(move || {
            // The other program's trials have added to the same history.
            once(&mut refresh())?;
            history.apply(change)
        })
    })
}
