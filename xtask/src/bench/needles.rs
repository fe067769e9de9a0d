//! Whether a search for each planted word ranks its line first.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::corpus::Corpus;
use super::store::Store;
use crate::measure::print_target;

const MISSES_SHOWN: usize = 5;

#[derive(Deserialize)]
struct Found {
    hits: Vec<Hit>,
}

#[derive(Deserialize)]
struct Hit {
    session: String,
    line: u64,
}

pub(super) fn run(store: &Store, corpus: &Corpus) -> Result<()> {
    let mut planted = 0;
    let mut misses = Vec::new();
    for session in &corpus.sessions {
        let name = session.name();
        for needle in &session.needles {
            planted += 1;
            let found = match first_hit(store, &needle.word)? {
                Some(hit) if hit.session == name && hit.line == needle.line => continue,
                Some(hit) => format!("{} line {}", hit.session, hit.line),
                None => "nothing".to_owned(),
            };
            misses
                .push(format!("{} is at {name} line {}; found {found}", needle.word, needle.line));
        }
    }
    println!("\nPlanted needles ranked first: {} of {planted}", planted - misses.len());
    for miss in misses.iter().take(MISSES_SHOWN) {
        println!("  {miss}");
    }
    print_target("all of them", misses.is_empty());
    Ok(())
}

fn first_hit(store: &Store, query: &str) -> Result<Option<Hit>> {
    let mut command = store.command(&["search", "--all", "--json", "--", query]);
    let output = command.output()?;
    ensure!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(serde_json::from_slice::<Found>(&output.stdout)?.hits.into_iter().next())
}
