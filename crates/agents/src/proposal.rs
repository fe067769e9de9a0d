//! A plan in prose, from its draft in the agent's plan file to the user's approval.

use segue_session::{Notice, text};
use serde::{Deserialize, Serialize};

use crate::json::Fields;
use crate::output::Output;
use crate::patch;

/// How much of a plan is kept.
const MAX_PLAN_BYTES: usize = 128 << 10;

/// The latest plan, kept because an approval seldom repeats it. It is redacted, since a reader's
/// state is stored.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Proposal(String);

impl Proposal {
    /// Follows a call that writes or edits the plan file, by the names that agents' tools share.
    pub(crate) fn draft(&mut self, arguments: &Fields<'_>) {
        if let Some(content) = arguments.first(&["content", "file_text", "CodeContent"]) {
            return self.replace(&content);
        }
        if let Some(patch) = arguments.first(&["input", "patchText"]) {
            return self.draft_by_patch(&patch);
        }
        let edits = ["edits", "ReplacementChunks"].map(|name| arguments.list(name));
        for edit in edits.iter().flatten().chain([arguments]) {
            if let Some(old) = edit.first(&["old_string", "old_str", "oldString", "TargetContent"])
            {
                let new = edit.first(&["new_string", "new_str", "newString", "ReplacementContent"]);
                self.replace(&self.0.replacen(&*old, &new.unwrap_or_default(), 1));
            }
        }
    }

    /// Applies a patch to the draft. After one that does not fit, the draft is not known.
    pub(crate) fn draft_by_patch(&mut self, patch: &str) {
        let is_plan = |path: &str| path.contains("plan") && path.ends_with(".md");
        self.replace(&patch::apply(patch, is_plan, &self.0).unwrap_or_default());
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn is(&self, plan: &str) -> bool {
        !self.is_empty() && self.0.trim() == kept(plan).trim()
    }

    /// Emits the plan that is put to the user: this one, or else the draft.
    pub(crate) fn propose(&mut self, plan: Option<&str>, out: &mut Output<'_>) {
        self.emit(Notice::ProposedPlan, plan, out);
    }

    /// Emits the plan that the user accepted: this one, or else the one that was proposed.
    pub(crate) fn approve(&mut self, plan: Option<&str>, out: &mut Output<'_>) {
        self.emit(Notice::ApprovedPlan, plan, out);
    }

    fn emit(&mut self, notice: Notice, plan: Option<&str>, out: &mut Output<'_>) {
        if let Some(plan) = plan {
            self.replace(plan);
        }
        if !self.is_empty() {
            out.notice(notice, self.0.trim());
        }
    }

    fn replace(&mut self, plan: &str) {
        if plan != self.0 {
            self.0 = kept(plan);
        }
    }
}

fn kept(plan: &str) -> String {
    text::shortened(&text::clean(plan), MAX_PLAN_BYTES)
}
