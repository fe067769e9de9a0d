//! The subcommands of `memory` that change none.

use std::collections::BTreeMap;
use std::io::Write;

use segue_core::{History, View};
use segue_memory::{
    ConflictsRequest, Freshness, Kind, MemoryFilter, MemoryList, Named, Status, named,
};

use crate::failure::Failure;
use crate::render;
use crate::terminal::{DIM, Terminal};

/// How many memories are printed unless told otherwise.
const DEFAULT_ROWS: usize = 50;

#[derive(clap::Args, Default)]
pub(super) struct Projects {
    /// Another project, by folder or name
    #[arg(long)]
    project: Option<String>,
    /// Every project
    #[arg(long, conflicts_with = "project")]
    all: bool,
    /// Print at most N [default: 50, or all with --json]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(clap::Args, Default)]
pub(super) struct Listing {
    /// Only these kinds; note, checkpoint and commit give the journal's entries
    #[arg(long, value_name = "KIND,…", value_delimiter = ',')]
    kind: Vec<String>,
    /// proposed, active, resolved, superseded, rejected or all [default: active,proposed]
    #[arg(long, value_name = "STATUS,…", value_delimiter = ',')]
    status: Vec<String>,
    /// Only those from this session
    #[arg(long)]
    session: Option<String>,
    /// Only those that are pinned
    #[arg(long)]
    pinned: bool,
    /// Only those that are stale, or possibly so
    #[arg(long)]
    stale: bool,
    #[command(flatten)]
    projects: Projects,
}

impl Projects {
    pub(super) fn filter<'a>(
        &'a self,
        kinds: &'a [Kind],
        statuses: &'a [Status],
    ) -> MemoryFilter<'a> {
        MemoryFilter {
            kinds,
            statuses,
            project: self.project.as_deref(),
            all: self.all,
            ..MemoryFilter::default()
        }
    }

    pub(super) fn limit(&self, terminal: &Terminal) -> usize {
        self.limit.unwrap_or(if terminal.wants_json { usize::MAX } else { DEFAULT_ROWS })
    }
}

pub(super) fn list(
    listing: &Listing,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let kinds: Vec<Kind> =
        listing.kind.iter().map(|name| named("kind", name)).collect::<Result<_, _>>()?;
    let statuses = segue_memory::statuses(&listing.status)?;
    let filter = MemoryFilter {
        session: listing.session.as_deref(),
        pinned: listing.pinned,
        stale: listing.stale,
        ..listing.projects.filter(&kinds, &statuses)
    };
    let found = segue_memory::list_memories(history, &filter, 0..listing.projects.limit(terminal))?;
    let if_empty =
        "No memory matches. `segue remember TEXT` records one, and `segue distill` proposes some.";
    print_list(&found, if_empty, history.view(), terminal)
}

pub(super) fn open_threads(
    projects: &Projects,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let filter = projects.filter(&[Kind::OpenThread], &[Status::Active]);
    let open = segue_memory::list_memories(history, &filter, 0..projects.limit(terminal))?;
    let if_empty =
        "No thread is open. `segue memory list --kind question,known_issue` has those kinds.";
    print_list(&open, if_empty, history.view(), terminal)
}

pub(crate) fn print_list(
    list: &MemoryList,
    if_empty: &str,
    view: &View,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    if terminal.wants_json {
        return Ok(terminal.json(list)?);
    }
    render::memories::write(&list.memories, view, &mut terminal.styled())?;
    note_rest(list.memories.len(), list.total, if_empty, terminal);
    Ok(())
}

/// Prints one memory, and returns its freshness.
pub(crate) fn show(
    id: &str,
    history: &History,
    terminal: &mut Terminal,
) -> Result<Freshness, Failure> {
    let details = segue_memory::show_memory(history, id)?;
    if terminal.wants_json {
        terminal.json(&details)?;
    } else {
        render::memories::write_details(&details, history.view(), &mut terminal.styled())?;
    }
    Ok(details.memory.freshness)
}

pub(super) fn conflicts(
    projects: &Projects,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let limit = projects.limit(terminal);
    let request =
        ConflictsRequest { project: projects.project.as_deref(), all: projects.all, limit };
    let found = segue_memory::conflicts(history, &request)?;
    if terminal.wants_json {
        return Ok(terminal.json(&found)?);
    }
    render::memories::write_conflicts(&found, history.view(), &mut terminal.styled())?;
    let if_empty = "No two memories were found to repeat or contradict each other.";
    note_rest(found.conflicts.len(), found.total, if_empty, terminal);
    Ok(())
}

/// Says so if a list is empty, or was cut.
fn note_rest(printed: usize, total: usize, if_empty: &str, terminal: &Terminal) {
    if total == 0 {
        terminal.note(if_empty);
    } else if total > printed {
        terminal.note(&format!("There are {} more: raise --limit.", total - printed));
    }
}

pub(super) fn stats(
    projects: &Projects,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let stats = segue_memory::memory_stats(history, &projects.filter(&[], &[]))?;
    if terminal.wants_json {
        return Ok(terminal.json(&stats)?);
    }
    let out = &mut terminal.styled();
    writeln!(out, "{} remembered, {} of them pinned.", stats.total, stats.pinned)?;
    let rows = [
        ("Status", counts(&stats.by_status)),
        ("Kind", counts(&stats.by_kind)),
        ("Author", counts(&stats.by_author)),
        ("Freshness", counts(&stats.by_freshness)),
    ];
    for (label, counts) in rows {
        if !counts.is_empty() {
            writeln!(out, "{DIM}{label:<10}{DIM:#} {counts}")?;
        }
    }
    Ok(out.flush()?)
}

fn counts<T: Named>(counts: &BTreeMap<T, usize>) -> String {
    let present = counts.iter().filter(|(_, count)| **count > 0);
    Vec::from_iter(present.map(|(value, count)| format!("{count} {}", value.words()))).join(", ")
}
