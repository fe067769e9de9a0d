mod review;

use std::io::Write;

use segue_core::History;
use segue_memory::{Curated, Curation, MemoryFilter, MemoryList, MemoryStats, PruneRequest, named};
use segue_memory::{Kind, Named, Status};

use super::remember::Details;
use crate::failure::Failure;
use crate::since::Since;
use crate::terminal::{DIM, Terminal};
use crate::view;

/// How many are printed unless told otherwise.
const DEFAULT_ROWS: usize = 50;

/// Look through what is remembered, and put it right
///
/// Any unique start of a memory's id works as its ID.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the memories that hold here, the pinned and the newest first
    List(Listing),
    /// Show one, with its evidence and its freshness
    Show { id: String },
    /// List the open threads
    Open(Ground),
    /// Go through the proposals; in a terminal, one by one
    Review(Ground),
    /// Make memories active
    Accept(Ids),
    /// Turn memories down; the same words are not proposed again
    Reject(Ids),
    /// Change a memory; what it said before is kept
    Edit {
        id: String,
        /// Its new text
        text: Vec<String>,
        #[command(flatten)]
        details: Details,
        /// Say that it still holds for the code as it is now
        #[arg(long)]
        confirm: bool,
    },
    /// Always tell new sessions of these
    Pin(Ids),
    /// Let these compete for room in the brief again
    Unpin(Ids),
    /// Say that a thread, question or issue is settled
    Resolve(Ids),
    /// Replace a memory by another
    Supersede {
        old: String,
        /// Another memory's id, or the text of a new one
        new: String,
        /// Why, if the new one is a text
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Remove memories for good
    Forget {
        #[command(flatten)]
        ids: Ids,
        #[command(flatten)]
        consent: Consent,
    },
    /// Put a memory into the journal, for everyone who clones the project
    Share {
        id: String,
        /// Take it out again
        #[arg(long)]
        remove: bool,
    },
    /// Find near-duplicates and contradictions, and suggest which to keep
    Conflicts(Ground),
    /// Remove old memories that are resolved, superseded or rejected; never one that is pinned
    Prune {
        /// Only those last changed before then
        #[arg(long, value_name = "WHEN", default_value = "30d")]
        before: Since,
        /// Also remove active ones that are stale
        #[arg(long)]
        stale: bool,
        /// Also remove old proposals; they are not proposed again
        #[arg(long)]
        proposed: bool,
        #[command(flatten)]
        consent: Consent,
    },
    /// Count the memories by status, kind, author and freshness
    Stats(Ground),
}

#[derive(clap::Args)]
struct Ids {
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

#[derive(clap::Args)]
struct Consent {
    /// Only say what would be removed
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

#[derive(clap::Args, Default)]
struct Ground {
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
struct Listing {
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
    ground: Ground,
}

impl Ground {
    fn filter<'a>(&'a self, kinds: &'a [Kind], statuses: &'a [Status]) -> MemoryFilter<'a> {
        MemoryFilter {
            kinds,
            statuses,
            project: self.project.as_deref(),
            all: self.all,
            ..MemoryFilter::default()
        }
    }

    fn limit(&self, terminal: &Terminal) -> usize {
        self.limit.unwrap_or(if terminal.wants_json { usize::MAX } else { DEFAULT_ROWS })
    }
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let curate = |Ids { ids }, curation: Curation| {
        segue_memory::curate(history, &ids, curation).map(|curated| (curation.done(), curated))
    };
    let (verb, curated) = match arguments.action.unwrap_or_else(|| Action::List(Listing::default()))
    {
        Action::List(listing) => return list(&listing, history, terminal),
        Action::Show { id } => return show(&id, history, terminal).map(drop),
        Action::Open(ground) => {
            let open = segue_memory::list_memories(
                history,
                &ground.filter(&[Kind::OpenThread], &[Status::Active]),
                0..ground.limit(terminal),
            )?;
            return print_list(
                &open,
                "No thread is open. `segue memory list --kind question,known_issue` has those kinds.",
                history,
                terminal,
            );
        }
        Action::Review(ground) => {
            let proposed = segue_memory::list_memories(
                history,
                &ground.filter(&[], &[Status::Proposed]),
                0..ground.limit(terminal),
            )?;
            return review::run(&proposed, history, terminal);
        }
        Action::Share { id, remove } => {
            let shared = segue_memory::share(history, &id, remove)?;
            return Ok(if terminal.wants_json {
                terminal.json(&shared)
            } else {
                terminal.text(&view::memories::journaled(&shared))
            }?);
        }
        Action::Conflicts(ground) => return conflicts(&ground, history, terminal),
        Action::Stats(ground) => {
            return stats(
                &segue_memory::memory_stats(history, &ground.filter(&[], &[]))?,
                terminal,
            );
        }
        Action::Accept(ids) => curate(ids, Curation::Accept)?,
        Action::Reject(ids) => curate(ids, Curation::Reject)?,
        Action::Pin(ids) => curate(ids, Curation::Pin)?,
        Action::Unpin(ids) => curate(ids, Curation::Unpin)?,
        Action::Resolve(ids) => curate(ids, Curation::Resolve)?,
        Action::Forget { ids: Ids { ids }, consent } => {
            let forget = |dry_run| {
                if dry_run {
                    segue_memory::memories_to_forget(history, &ids)
                } else {
                    segue_memory::curate(history, &ids, Curation::Forget)
                }
            };
            (
                if consent.dry_run { "Would forget" } else { "Forgot" },
                remove(&consent, forget, history, terminal)?,
            )
        }
        Action::Supersede { old, new, reason } => {
            ("Superseded", segue_memory::supersede(history, &old, &new, reason.as_deref())?)
        }
        Action::Edit { id, text, details, confirm } => (
            "Edited",
            segue_memory::edit_memory(history, &id, &details.draft(text.join(" ")), confirm)?,
        ),
        Action::Prune { before, stale, proposed, consent } => {
            let before = before.resolve(history.view().invocation.now);
            let prune = |dry_run| {
                segue_memory::prune(history, &PruneRequest { before, stale, proposed, dry_run })
            };
            (
                if consent.dry_run { "Would prune" } else { "Pruned" },
                remove(&consent, prune, history, terminal)?,
            )
        }
    };
    if terminal.wants_json {
        return Ok(terminal.json(&curated)?);
    }
    Ok(view::memories::write_curated(verb, &curated, history, &mut terminal.styled())?)
}

fn list(listing: &Listing, history: &History, terminal: &mut Terminal) -> Result<(), Failure> {
    let kinds: Vec<Kind> =
        listing.kind.iter().map(|name| named("kind", name)).collect::<Result<_, _>>()?;
    let statuses = segue_memory::statuses(&listing.status)?;
    let filter = MemoryFilter {
        session: listing.session.as_deref(),
        pinned: listing.pinned,
        stale: listing.stale,
        ..listing.ground.filter(&kinds, &statuses)
    };
    let found = segue_memory::list_memories(history, &filter, 0..listing.ground.limit(terminal))?;
    print_list(
        &found,
        "No memory matches. `segue remember TEXT` records one, and `segue distill` proposes some.",
        history,
        terminal,
    )
}

pub(super) fn print_list(
    list: &MemoryList,
    if_empty: &str,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    if terminal.wants_json {
        return Ok(terminal.json(list)?);
    }
    view::memories::write(&list.memories, history, &mut terminal.styled())?;
    match list.total - list.memories.len() {
        0 if list.total == 0 => terminal.note(if_empty),
        0 => {}
        more => terminal.note(&format!("There are {more} more: raise --limit.")),
    }
    Ok(())
}

pub(super) fn show(
    id: &str,
    history: &History,
    terminal: &mut Terminal,
) -> Result<segue_memory::Freshness, Failure> {
    let details = segue_memory::show_memory(history, id)?;
    if terminal.wants_json {
        terminal.json(&details)
    } else {
        view::memories::write_details(&details, history, &mut terminal.styled())
    }?;
    Ok(details.memory.freshness)
}

fn conflicts(ground: &Ground, history: &History, terminal: &mut Terminal) -> Result<(), Failure> {
    let found = segue_memory::conflicts(
        history,
        ground.project.as_deref(),
        ground.all,
        ground.limit(terminal),
    )?;
    if terminal.wants_json {
        return Ok(terminal.json(&found)?);
    }
    view::memories::write_conflicts(&found, history, &mut terminal.styled())?;
    match found.total - found.conflicts.len() {
        0 if found.total == 0 => {
            terminal.note("No two memories were found to repeat or contradict each other.")
        }
        0 => {}
        more => terminal.note(&format!("There are {more} more: raise --limit.")),
    }
    Ok(())
}

/// `run` is told whether it is a dry run. In a terminal one comes first, and the user is asked.
fn remove(
    consent: &Consent,
    run: impl Fn(bool) -> segue_core::Result<Curated>,
    history: &History,
    terminal: &mut Terminal,
) -> Result<Curated, Failure> {
    if !consent.dry_run && !consent.yes && terminal.can_ask() {
        let plan = run(true)?;
        view::memories::write(&plan.memories, history, &mut anstream::stderr())?;
        if !plan.memories.is_empty() && !terminal.confirms("Remove the above for good?")? {
            return Err(Failure::Failed("nothing was removed".into(), "Answer y, or add --yes."));
        }
    }
    Ok(run(consent.dry_run)?)
}

fn stats(stats: &MemoryStats, terminal: &mut Terminal) -> Result<(), Failure> {
    fn row<T: Named>(counts: &std::collections::BTreeMap<T, usize>) -> String {
        let some = counts.iter().filter(|(_, count)| **count > 0);
        some.map(|(value, count)| format!("{count} {}", value.words()))
            .collect::<Vec<_>>()
            .join(", ")
    }
    if terminal.wants_json {
        return Ok(terminal.json(stats)?);
    }
    let out = &mut terminal.styled();
    writeln!(out, "{} remembered, {} of them pinned.", stats.total, stats.pinned)?;
    let rows = [
        ("Status", row(&stats.by_status)),
        ("Kind", row(&stats.by_kind)),
        ("Author", row(&stats.by_author)),
        ("Freshness", row(&stats.by_freshness)),
    ];
    for (label, counts) in rows.iter().filter(|(_, counts)| !counts.is_empty()) {
        writeln!(out, "{DIM}{label:<10}{DIM:#} {counts}")?;
    }
    Ok(out.flush()?)
}
