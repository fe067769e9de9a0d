//! Events and headers made fit to store: every text in them is [`clean`](crate::text::clean).

use std::borrow::Cow;

use crate::text::printable;
use crate::{Action, Event, Header, Kind, Notice, redact};

impl Event<'_> {
    #[must_use]
    pub fn cleaned(mut self) -> Self {
        if let Some(text) = changed(&self.text) {
            self.text = text.into();
        }
        match &mut self.kind {
            Kind::Human { command, .. } => clean_optional(command),
            Kind::Call { tool, action, .. } => {
                clean(tool);
                match action {
                    Action::Command { folder } => clean_optional(folder),
                    Action::Edit(files) => {
                        for file in files {
                            clean(&mut file.path);
                        }
                    }
                    Action::Question | Action::Delegate | Action::Service | Action::Other => {}
                }
            }
            Kind::Plan(steps) => {
                for step in steps {
                    clean(&mut step.text);
                }
            }
            Kind::Notice(
                Notice::Subagent(name) | Notice::PlannedIn(name) | Notice::Attachment(name),
            ) => clean(name),
            Kind::Assistant(_) | Kind::Result { .. } | Kind::Compaction | Kind::Notice(_) => {}
        }
        self
    }
}

impl Header {
    #[must_use]
    pub fn cleaned(mut self) -> Self {
        let Header { id, cwd, git_branch, git_remote, model, title, parent, origin, .. } =
            &mut self;
        for field in [id, cwd, git_remote, model, title, parent, origin] {
            clean_optional(field);
        }
        if let Some((name, _)) = git_branch {
            clean(name);
        }
        clean_optional(&mut self.moved_to);
        for name in &mut self.earlier_git_branches {
            clean(name);
        }
        self
    }
}

fn clean_optional(text: &mut Option<String>) {
    if let Some(text) = text {
        clean(text);
    }
}

fn clean(text: &mut String) {
    if let Some(cleaned) = changed(text) {
        *text = cleaned;
    }
}

/// The clean form of a text, unless it is clean already, as most are.
fn changed(text: &str) -> Option<String> {
    match printable(text) {
        Cow::Owned(text) => Some(redact(&text).into_owned()),
        Cow::Borrowed(text) => match redact(text) {
            Cow::Owned(redacted) => Some(redacted),
            Cow::Borrowed(_) => None,
        },
    }
}
