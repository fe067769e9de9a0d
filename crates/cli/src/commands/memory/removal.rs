//! The subcommands of `memory` that remove some for good. They ask first.

use segue_core::{History, View};
use segue_memory::{Curated, Curation, PruneRequest};

use super::print_curated;
use crate::failure::Failure;
use crate::render;
use crate::terminal::{Terminal, minute};

#[derive(clap::Args)]
pub(super) struct Consent {
    /// Only say what would be removed
    #[arg(long)]
    pub(super) dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

impl Consent {
    fn is_needed(&self) -> bool {
        !self.dry_run && !self.yes
    }
}

pub(super) fn forget(
    ids: &[String],
    consent: &Consent,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let view = history.view();
    if consent.dry_run {
        let plan = segue_memory::memories_to_forget(history, ids)?;
        return print_curated("Would forget", &plan, view, terminal);
    }
    if consent.is_needed() {
        confirm(&segue_memory::memories_to_forget(history, ids)?, view, terminal)?;
    }
    let forgotten = segue_memory::curate(history, ids, Curation::Forget)?;
    print_curated("Forgot", &forgotten, view, terminal)
}

pub(super) fn prune(
    request: PruneRequest,
    consent: &Consent,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let view = history.view();
    terminal.note(&format!("The cut-off is {}.", minute(request.before)));
    if consent.is_needed() {
        let plan = segue_memory::prune(history, &PruneRequest { dry_run: true, ..request })?;
        confirm(&plan, view, terminal)?;
    }
    let verb = if request.dry_run { "Would prune" } else { "Pruned" };
    print_curated(verb, &segue_memory::prune(history, &request)?, view, terminal)
}

/// Shows what would be removed, and fails unless the user agrees.
fn confirm(plan: &Curated, view: &View, terminal: &Terminal) -> Result<(), Failure> {
    if plan.memories.is_empty() {
        return Ok(());
    }
    render::memories::write(&plan.memories, view, &mut anstream::stderr())?;
    let question = "Remove the above for good, here and on any machine that you sync with?";
    terminal.require_yes(question, "nothing was removed")
}
