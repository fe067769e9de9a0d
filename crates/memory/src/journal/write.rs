//! Writes notes and checkpoints.

use std::path::Path;

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_history::{Result, View};
use segue_repo::Project;
use segue_session::Schema;
use segue_session::text::clean;
use serde::Serialize;

use super::commits::take_in_commits;
use super::format::{self, JournalEntry};
use super::layout;
use crate::freshness::FreshnessChecker;
use crate::shown::ShownMemory;
use crate::{Kind, Memory, Provenance, input};

/// The reply of a command that writes to the journal.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Journaled {
    #[serde(flatten)]
    pub entry: ShownMemory,
    /// The file that it was written to.
    pub path: String,
    /// That file was deleted instead.
    pub removed: bool,
}

impl Schema for Journaled {
    const NAME: &'static str = "segue.journal/1";
}

impl Journaled {
    pub(crate) fn written(view: &View, memory: &Memory, path: &Path) -> Self {
        let entry = FreshnessChecker::new(view).shown(memory);
        Self { entry, path: path.to_string_lossy().into_owned(), removed: false }
    }
}

/// Adds a note to the project's journal.
pub fn note(view: &View, text: &str, detail: Option<&str>) -> Result<Journaled> {
    append(view, Kind::Note, text, detail)
}

/// Records where the work stands, and what comes next.
pub fn checkpoint(view: &View, text: &str, next: Option<&str>) -> Result<Journaled> {
    append(view, Kind::Checkpoint, text, next)
}

fn append(view: &View, kind: Kind, text: &str, more: Option<&str>) -> Result<Journaled> {
    let now = view.invocation.now;
    let home = layout::home_of(view.here());
    // The file keeps whole seconds, and the entry's id is made of what it keeps.
    let time = Timestamp::from_second(now.as_second()).ok();
    let entry = JournalEntry {
        more: input::optional_text(&view.invocation, more)?,
        branch: Project::of(home.root()).branch().as_deref().map(clean),
        commit: if kind == Kind::Checkpoint { segue_repo::head(home.root()) } else { None },
        ..JournalEntry::new(kind, &input::text(&view.invocation, text)?, time)
    };
    take_in_commits(&home, now)?;
    let path = layout::append(&home, kind, &format::write(&entry), now)?;
    let source = Provenance { file: home.relative(&path), ..Provenance::default() };
    Ok(Journaled::written(view, &entry.to_memory(&home, source), &path))
}
