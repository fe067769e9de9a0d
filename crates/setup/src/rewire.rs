//! Carries out a plan of `setup` or `disconnect`, and reports on it.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use segue_agents::{SettingScope, Site, Wiring};
use segue_history::{Error, History, Result};
use segue_session::Schema;
use segue_session::text::clean;
use serde::Serialize;

use crate::context::{Context, Owner, ledger_folder};
use crate::edit::{EditPlan, FileChange, Refusal};
use crate::error::SetupError;

/// Changes to the wiring that have yet to be made.
pub struct WiringPlan {
    pub report: Rewiring,
    edits: EditPlan<Owner>,
    entry_points: Vec<EntryPoint>,
    program: PathBuf,
}

/// An agent's settings that will run segue, and for which the user may have something left to do.
pub(crate) struct EntryPoint {
    pub(crate) wiring: &'static Wiring,
    pub(crate) scope: SettingScope,
}

/// What setting up or disconnecting did, or would do.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Rewiring {
    /// The top of the worktree.
    pub project: String,
    pub agents: Vec<&'static str>,
    pub edits: Vec<FileEdit>,
    /// Files that could not be changed, each with the reason.
    pub refused: Vec<String>,
    /// What was left out on purpose, and other things to know.
    pub notes: Vec<String>,
    /// What only the user can do.
    pub steps: Vec<String>,
    /// False if this only says what would be done.
    pub done: bool,
    /// The folder with a copy of each file as it was.
    pub backups: String,
    /// The store, which is never removed.
    pub store: String,
}

impl Schema for Rewiring {
    const NAME: &'static str = "segue.wiring/1";
}

/// A change to one file.
#[derive(Debug, Serialize, JsonSchema)]
pub struct FileEdit {
    pub path: String,
    /// "create", "edit" or "delete".
    pub action: &'static str,
    /// In the unified format, redacted.
    pub diff: String,
}

/// Makes the planned changes. A file that cannot be changed is reported, and the others are changed all the same.
pub fn rewire(history: &History, plan: WiringPlan) -> Result<Rewiring> {
    let view = history.view();
    let invocation = &view.invocation;
    let WiringPlan { mut report, mut edits, entry_points, program } = plan;
    view.folder().create().map_err(Error::io("create", &invocation.folders.store))?;
    edits
        .apply()
        .map_err(|cause| SetupError::OwnFile { path: ledger_folder(invocation), cause })?;
    report.describe(&edits);
    if !entry_points.is_empty() {
        // The first hooks then have no store to create. If this fails they do, and `doctor` says why.
        let _ = history.store_to_refresh();
    }
    let root = invocation.project_root();
    for EntryPoint { wiring, scope } in entry_points {
        let site =
            Site { environment: &invocation.environment, root: &root, scope, program: &program };
        for obstacle in (wiring.obstacles)(&site) {
            push_new(&mut report.steps, obstacle.step);
        }
    }
    Ok(Rewiring { done: true, ..report })
}

impl WiringPlan {
    /// Completes the report with the paths and the edits.
    pub(crate) fn new(
        context: &Context<'_>,
        mut report: Rewiring,
        edits: EditPlan<Owner>,
        entry_points: Vec<EntryPoint>,
    ) -> Self {
        report.describe(&edits);
        report.project = text(&context.project.root);
        report.backups = text(&context.ledger.backups());
        report.store = text(&context.invocation.folders.store);
        Self { report, edits, entry_points, program: context.program.clone() }
    }

    /// Whether some agent will run segue by it. False if it only takes wiring away.
    pub fn wires(&self) -> bool {
        !self.entry_points.is_empty()
    }
}

impl Rewiring {
    fn describe(&mut self, edits: &EditPlan<Owner>) {
        let refused = |Refusal { file, cause }: &Refusal| {
            format!("{} was left alone: {cause}", file.display())
        };
        self.edits = edits.changes.iter().map(FileEdit::of).collect();
        self.refused = edits.refusals.iter().map(refused).collect();
    }
}

impl FileEdit {
    fn of(change: &FileChange) -> Self {
        let action = match (&change.before, &change.after) {
            (None, _) => "create",
            (_, None) => "delete",
            _ => "edit",
        };
        Self { path: text(&change.file), action, diff: clean(&change.diff()) }
    }
}

/// Adds an item to a list that does not have it yet.
pub(crate) fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
