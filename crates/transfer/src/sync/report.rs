//! The reply of `segue sync`.

use std::collections::BTreeMap;

use foldhash::HashMap;
use schemars::JsonSchema;
use segue_repo::Checkout;
use segue_session::Schema;
use segue_store::records::Memory;
use segue_store::{CheckoutId, StoredSession};
use serde::Serialize;

/// What a sync did, or would do.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Synced {
    pub remote: String,
    /// The name that this machine's sessions go by.
    pub machine: String,
    pub encrypted: bool,
    pub sent: Exchanged,
    pub received: Exchanged,
    pub bytes_sent: u64,
    pub bytes_received: u64,
    /// Those that the sent sessions and memories belong to, by name.
    pub projects: Vec<LeavingProject>,
    /// How many sessions and subagents the configuration keeps on this machine.
    pub left_out: usize,
    /// For a first push or a dry run, the patterns in `leave_out` that keep nothing back, and may be mistyped.
    pub idle_patterns: Vec<String>,
    /// The same of the patterns in `exclude`.
    pub idle_exclusions: Vec<String>,
    /// The sessions and memories that this machine had, and that another has forgotten.
    pub forgotten: Vec<String>,
    /// Those that were forgotten on one machine and stay, because another had changed them.
    pub kept: Vec<String>,
    /// The projects that may be the same as one on another machine, and are kept apart until they are linked.
    pub doubts: Vec<Doubt>,
    /// The remote held nothing before.
    pub was_empty: bool,
    /// Each is read once it is whole.
    pub skipped: Vec<SkippedBundle>,
    /// False if this only says what would be done.
    pub done: bool,
}

impl Schema for Synced {
    const NAME: &'static str = "segue.sync/1";
}

/// What went one way. Each field counts those that are new or have changed.
#[derive(Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Exchanged {
    /// Without their subagents, which go along.
    pub sessions: usize,
    pub memories: usize,
    /// Workspaces, their members and relations, and dismissed rules.
    pub settings: usize,
    /// Of sessions and of memories.
    pub forgettings: usize,
}

/// How much of one project is sent.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct LeavingProject {
    pub name: String,
    pub sessions: usize,
    pub memories: usize,
}

/// Two repositories that have their first commit or their origin in common, as clones and projects from one template both do.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Doubt {
    /// The folder on this machine.
    pub project: String,
    /// The folder on the other.
    pub other: String,
}

/// The reply of `segue sync --link` and `--unlink`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Linked {
    /// The folder on this machine.
    pub project: String,
    /// The folder on the other.
    pub other: String,
    /// False if they are kept apart.
    pub linked: bool,
}

impl Schema for Linked {
    const NAME: &'static str = "segue.link/1";
}

/// A bundle that could not be read.
#[derive(Debug, Serialize, JsonSchema)]
pub struct SkippedBundle {
    pub bundle: String,
    pub reason: String,
}

/// Counts what is to be sent by project, in order of name. Subagents are not counted.
pub(super) fn leaving_projects(
    sessions: &[&StoredSession],
    memories: &[Memory],
    checkouts: &HashMap<CheckoutId, Checkout>,
) -> Vec<LeavingProject> {
    let mut projects = BTreeMap::<&str, LeavingProject>::new();
    for stored in sessions.iter().filter(|stored| stored.metadata.parent.is_none()) {
        let checkout = stored.checkout.and_then(|id| checkouts.get(&id));
        projects.entry(checkout.map_or("(no folder)", Checkout::name)).or_default().sessions += 1;
    }
    for memory in memories {
        projects.entry(memory.project.name()).or_default().memories += 1;
    }
    projects
        .into_iter()
        .map(|(name, counts)| LeavingProject { name: name.into(), ..counts })
        .collect()
}
