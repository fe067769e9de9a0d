//! Plans and long objectives, which Codex keeps in files and only names in the rollout.

use std::borrow::Cow;

use segue_session::paths;

use super::thread;
use crate::agent::uuid_at_end;
use crate::document;
use crate::output::Output;

/// A kind of text that Codex puts in a file, and the sentence that it sends in the text's place.
pub(super) struct Attachment {
    before_path: &'static str,
    after_path: &'static str,
    file_name: &'static str,
    /// What the handoff lacks if the file is gone.
    gap: &'static str,
}

pub(super) const PLAN: Attachment = Attachment {
    before_path: "Read the approved plan at ",
    after_path: " and implement it.",
    file_name: "approved-plan.md",
    gap: "the approved plan, whose file is not in Codex's folder",
};

const OBJECTIVE: Attachment = Attachment {
    before_path: "Read the Codex goal objective file at ",
    after_path: " before continuing.",
    file_name: "goal-objective.md",
    gap: "the goal's objective, whose file is not in Codex's folder",
};

/// The objective that a goal's recorded text stands for, which is most often that text.
pub(super) fn objective<'a>(recorded: &'a str, out: &mut Output<'_>) -> Cow<'a, str> {
    OBJECTIVE.load(recorded.trim(), out).map_or(recorded.into(), Cow::Owned)
}

impl Attachment {
    pub(super) fn is_named_by(&self, message: &str) -> bool {
        self.folder_in(message).is_some()
    }

    /// The text of the file that the message names. It is looked for beside the rollout's own store,
    /// so that a path in a transcript leads to no other file.
    pub(super) fn load(&self, message: &str, out: &mut Output<'_>) -> Option<String> {
        let folder = self.folder_in(message)?;
        let text = thread::root_of(&out.part.path).map(|root| {
            document::sidecar(&root.join("attachments").join(folder).join(self.file_name))
        });
        let text = text.filter(|text| !text.trim().is_empty());
        if text.is_none() {
            out.gap(self.gap);
        }
        text
    }

    /// The id in `…/attachments/<id>/<file name>`.
    fn folder_in<'a>(&self, message: &'a str) -> Option<&'a str> {
        let path = message.strip_prefix(self.before_path)?.strip_suffix(self.after_path)?;
        uuid_at_end(paths::name(path.strip_suffix(self.file_name)?.strip_suffix(['/', '\\'])?))
    }
}
