//! [`Redacted`], the type that storing, printing and sending take.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use serde::Serialize;

use crate::redact::redact_by;
use crate::text::{head, printable};
use crate::{Action, Event, Header, Kind, Notice, ParseResult, Patterns, REDACTION_VERSION};

/// A value whose texts hold no secret that today's rules know, and no terminal escape or control
/// character.
///
/// It is made by [redacting](Self::new), or from [stored data](Self::stored) that was. It reads as
/// the value does, and can be neither changed nor deserialised.
///
/// ```
/// # use segue_session::Redacted;
/// let text = Redacted::text("API_KEY=hunter2 make");
/// assert_eq!(*text, "API_KEY=[REDACTED] make");
/// ```
///
/// ```compile_fail,E0596
/// # use segue_session::Redacted;
/// let mut text = Redacted::text("make");
/// text.push_str(" API_KEY=hunter2");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Redacted<T>(T);

/// A type that holds text from outside segue.
pub trait Redact {
    /// Redacts every such text in it. Covering another text raises [`REDACTION_VERSION`].
    fn redact(&mut self, patterns: Patterns);
}

impl<T: Redact> Redacted<T> {
    pub fn new(value: T) -> Self {
        Self::by(Patterns::All, value)
    }

    /// A value that was redacted before, and may be the only copy. Only the patterns of
    /// [near-certain shape](Patterns::Certain) are applied to it.
    pub fn again(value: T) -> Self {
        Self::by(Patterns::Certain, value)
    }

    pub fn by(patterns: Patterns, mut value: T) -> Self {
        value.redact(patterns);
        Self(value)
    }

    /// A value that this machine stored under that [`REDACTION_VERSION`]. It is redacted
    /// [again](Self::again) only if today's rules are newer.
    pub fn stored(value: T, redaction_version: u16) -> Self {
        if redaction_version < REDACTION_VERSION { Self::again(value) } else { Self(value) }
    }
}

impl<T> Redacted<T> {
    pub fn into_inner(self) -> T {
        self.0
    }

    pub fn as_ref(&self) -> Redacted<&T> {
        Redacted(&self.0)
    }
}

impl Redacted<String> {
    pub fn text(text: &str) -> Self {
        Self(changed(text, Patterns::All).unwrap_or_else(|| text.to_owned()))
    }

    /// Its start, of at most this many bytes. Cutting before redacting would leave half a secret.
    #[must_use]
    pub fn head(mut self, limit: usize) -> Self {
        self.0.truncate(head(&self.0, limit).len());
        self
    }
}

impl Redacted<Event<'_>> {
    pub fn into_owned(self) -> Redacted<Event<'static>> {
        Redacted(self.0.into_owned())
    }

    /// The event with each of its [paths](Kind::paths_mut) changed, and redacted in its new form.
    #[must_use]
    pub fn map_paths(mut self, change: impl Fn(&str) -> String) -> Self {
        for path in self.0.kind.paths_mut() {
            *path = change(path);
            path.redact(Patterns::All);
        }
        self
    }
}

impl Redacted<ParseResult> {
    pub fn header(&self) -> Redacted<&Header> {
        Redacted(&self.0.header)
    }
}

impl<T> Deref for Redacted<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: fmt::Display> fmt::Display for Redacted<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Redact for String {
    fn redact(&mut self, patterns: Patterns) {
        if let Some(redacted) = changed(self, patterns) {
            *self = redacted;
        }
    }
}

impl Redact for Cow<'_, str> {
    fn redact(&mut self, patterns: Patterns) {
        if let Some(redacted) = changed(self, patterns) {
            *self = redacted.into();
        }
    }
}

impl<T: Redact> Redact for Option<T> {
    fn redact(&mut self, patterns: Patterns) {
        if let Some(value) = self {
            value.redact(patterns);
        }
    }
}

impl<T: Redact> Redact for Vec<T> {
    fn redact(&mut self, patterns: Patterns) {
        for value in self {
            value.redact(patterns);
        }
    }
}

impl Redact for Event<'_> {
    fn redact(&mut self, patterns: Patterns) {
        self.text.redact(patterns);
        match &mut self.kind {
            Kind::Human { command, .. } => command.redact(patterns),
            Kind::Call { tool, action, .. } => {
                tool.redact(patterns);
                match action {
                    Action::Command { folder } => folder.redact(patterns),
                    Action::Edit(files) => {
                        for file in files {
                            file.path.redact(patterns);
                        }
                    }
                    Action::Question | Action::Delegate | Action::Service | Action::Other => {}
                }
            }
            Kind::Plan(steps) => {
                for step in steps {
                    step.text.redact(patterns);
                }
            }
            Kind::Notice(
                Notice::Subagent(name) | Notice::PlannedIn(name) | Notice::Attachment(name),
            ) => name.redact(patterns),
            Kind::Assistant(_) | Kind::Result { .. } | Kind::Compaction | Kind::Notice(_) => {}
        }
    }
}

impl Redact for Header {
    fn redact(&mut self, patterns: Patterns) {
        // Every field is named, so that a new one does not compile until it is placed here.
        let Header {
            id,
            cwd,
            git_branch,
            earlier_git_branches,
            git_remote,
            model,
            title,
            parent,
            origin,
            moved_to,
            started: _,
            updated: _,
            scripted: _,
            forked: _,
            first_own_line: _,
            only_imported: _,
            queued: _,
        } = self;
        for field in [id, cwd, git_remote, model, title, parent, origin, moved_to] {
            field.redact(patterns);
        }
        if let Some((name, _)) = git_branch {
            name.redact(patterns);
        }
        earlier_git_branches.redact(patterns);
    }
}

impl Redact for ParseResult {
    fn redact(&mut self, patterns: Patterns) {
        self.header.redact(patterns);
        let diagnostics = &mut self.diagnostics;
        diagnostics.gaps.redact(patterns);
        for (mut record_type, count) in std::mem::take(&mut diagnostics.unfamiliar) {
            record_type.redact(patterns);
            let total = diagnostics.unfamiliar.entry(record_type).or_default();
            *total = total.saturating_add(count);
        }
    }
}

/// The redacted form of a text, or `None` if it is that already, as most are.
fn changed(text: &str, patterns: Patterns) -> Option<String> {
    // Escapes go first, since one in the middle of a secret would hide it.
    match printable(text) {
        Cow::Owned(text) => Some(redact_by(patterns, &text).into_owned()),
        Cow::Borrowed(text) => match redact_by(patterns, text) {
            Cow::Owned(redacted) => Some(redacted),
            Cow::Borrowed(_) => None,
        },
    }
}
