mod listings;
mod removal;
mod review;

use segue_core::{History, View};
use segue_memory::{Curated, Curation, Edit, PruneRequest};

use self::listings::{Listing, Projects};
pub(super) use self::listings::{print_list, show};
use self::removal::Consent;
use super::remember::Details;
use crate::failure::Failure;
use crate::render;
use crate::since::Since;
use crate::terminal::Terminal;

/// Look through what is remembered, and put it right
///
/// Any unique start of a memory's id works as its ID. In an agent's shell, a change to a memory that you wrote,
/// pinned or accepted is only proposed, and waits for you in `segue memory review`.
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
    Open(Projects),
    /// Go through the proposals; in a terminal, one by one
    Review(Projects),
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
    Conflicts(Projects),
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
    Stats(Projects),
}

#[derive(clap::Args)]
struct Ids {
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    match arguments.action.unwrap_or_else(|| Action::List(Listing::default())) {
        Action::List(listing) => listings::list(&listing, history, terminal),
        Action::Show { id } => {
            show(&id, history, terminal)?;
            Ok(())
        }
        Action::Open(projects) => listings::open_threads(&projects, history, terminal),
        Action::Conflicts(projects) => listings::conflicts(&projects, history, terminal),
        Action::Stats(projects) => listings::stats(&projects, history, terminal),
        Action::Review(projects) => review::run(&projects, history, terminal),
        Action::Accept(ids) => curate(&ids, Curation::Accept, history, terminal),
        Action::Reject(ids) => curate(&ids, Curation::Reject, history, terminal),
        Action::Pin(ids) => curate(&ids, Curation::Pin, history, terminal),
        Action::Unpin(ids) => curate(&ids, Curation::Unpin, history, terminal),
        Action::Resolve(ids) => curate(&ids, Curation::Resolve, history, terminal),
        Action::Supersede { old, new, reason } => {
            let curated = segue_memory::supersede(history, &old, &new, reason.as_deref())?;
            print_curated("Superseded", &curated, history.view(), terminal)
        }
        Action::Edit { id, text, details, confirm } => {
            let draft = details.draft(text.join(" "));
            let curated = segue_memory::edit_memory(history, &id, &Edit { draft, confirm })?;
            print_curated("Edited", &curated, history.view(), terminal)
        }
        Action::Share { id, remove } => {
            let shared = if remove {
                segue_memory::unshare(history, &id)?
            } else {
                segue_memory::share(history, &id)?
            };
            Ok(terminal.json_or_text(&shared, &render::memories::journaled(&shared))?)
        }
        Action::Forget { ids, consent } => removal::forget(&ids.ids, &consent, history, terminal),
        Action::Prune { before, stale, proposed, consent } => {
            let before = before.resolve(history.invocation().now);
            let request = PruneRequest { before, stale, proposed, dry_run: consent.dry_run };
            removal::prune(request, &consent, history, terminal)
        }
    }
}

fn curate(
    ids: &Ids,
    curation: Curation,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let curated = segue_memory::curate(history, &ids.ids, curation)?;
    print_curated(curation.done(), &curated, history.view(), terminal)
}

/// Prints the memories that were changed, after a verb such as "Pinned".
fn print_curated(
    verb: &str,
    curated: &Curated,
    view: &View,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    if terminal.wants_json {
        return Ok(terminal.json(curated)?);
    }
    Ok(render::memories::write_curated(verb, curated, view, &mut terminal.styled())?)
}
