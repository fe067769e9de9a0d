//! Finds the projects from other machines that may be ones here, and are kept apart until the user says.

use std::collections::BTreeSet;

use segue_history::{History, Result, View};
use segue_repo::Checkout;
use segue_store::Store;

use super::report::{Doubt, Linked};

/// Records that the project in hand is, or is not, the one with this folder or name on another machine.
pub fn link(history: &History, other: &str, is_same: bool) -> Result<Linked> {
    let other = history.with_store(|| history.link_project(other, is_same))?;
    Ok(Linked { project: history.view().here().root.clone(), other, linked: is_same })
}

/// The doubts about the project in hand and, if `everywhere`, about every other that has sessions or memories here.
pub(super) fn doubts(view: &View, store: &Store, everywhere: bool) -> Result<Vec<Doubt>> {
    let (foreign, own): (Vec<_>, Vec<_>) =
        store.checkouts()?.into_values().partition(Checkout::is_foreign);
    if foreign.is_empty() {
        return Ok(Vec::new());
    }
    let mut projects = vec![view.here().clone()];
    if everywhere {
        let roots = BTreeSet::from_iter(own.iter().map(Checkout::root));
        for checkout in roots.into_iter().map(Checkout::of) {
            if projects.iter().all(|known| !known.records_same(&checkout)) {
                projects.push(checkout);
            }
        }
    }
    let mut doubts = BTreeSet::new();
    for project in &projects {
        for other in foreign.iter().filter(|other| view.is_in_doubt(project, other)) {
            doubts.insert(Doubt { project: project.root.clone(), other: other.root.clone() });
        }
    }
    Ok(doubts.into_iter().collect())
}
