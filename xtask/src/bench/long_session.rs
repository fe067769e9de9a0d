//! One very long session, before and after it is stored.

use anyhow::{Context, Result};

use super::corpus::Corpus;
use super::peers::Peers;
use super::store::Store;
use crate::measure::{Trial, compare, once, print_row, print_target};
use crate::product::in_home;

pub(super) fn unread(store: &Store, corpus: &Corpus, peers: &Peers, runs: usize) -> Result<()> {
    let session = &corpus.sessions[0];
    let file = corpus.folder.join(&session.path);
    let mut handoff = store.command(&["handoff"]);
    handoff.arg(&file);
    let sctxx = peers.sctxx.as_ref().map(|program| {
        let mut command = in_home(program, &corpus.home());
        command.args(["extract", "--llm", "none"]).arg(&file);
        Trial::new("sctxx extract --llm none", command)
    });
    let trials = [Some(store.unread("segue handoff", handoff)), sctxx, peers.plain_read(&file)];
    let title = format!("One {}, unread", session.describe());
    let costs = compare(&title, trials.into_iter().flatten(), runs)?;
    if peers.sctxx.is_some() {
        let ratio = costs[1].cpu / costs[0].cpu;
        print_target(&format!("at most 1/12 of sctxx's CPU time (1/{ratio:.1})"), ratio >= 12.0);
    }
    print_target("under 50 MiB", costs[0].peak_mib < 50.0);
    Ok(())
}

pub(super) fn stored(store: &Store, corpus: &Corpus, runs: usize) -> Result<()> {
    let session = &corpus.sessions[0];
    // Not every line holds an event, but a needle's does.
    let lines = session.needles.iter().map(|needle| needle.line);
    let middle = lines.min_by_key(|line| line.abs_diff(session.lines / 2));
    let middle = middle.context("the session has no needle")?.to_string();
    let name = session.name();
    let scan = once(&mut store.scan())?;
    let trials = [
        Trial::new(
            format!("segue show, line {middle} of {}", session.lines),
            store.command(&["show", &name, &middle]),
        ),
        Trial::new("segue handoff", store.command(&["handoff", &name])),
    ];
    let costs = compare(&format!("One {}, stored", session.describe()), trials, runs)?;
    print_row("segue scan --all, which stored it (one run)", scan);
    print_target("a pointer under 10 ms", costs[0].cpu < 0.01);
    print_target("a handoff under 100 ms", costs[1].cpu < 0.1);
    Ok(())
}
