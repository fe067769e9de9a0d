//! What a reader is, and where it puts what it finds.

mod diagnostics;

use std::borrow::Cow;

use jiff::Timestamp;
use segue_session::{
    Action, Actor, CallId, Event, Header, Kind, Line, NO_BRANCH, Notice, Outcome, ParseResult,
    Phase, Sink, Step, StepStatus, UNKNOWN_BRANCH, paths, text,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::json::Fields;
use crate::transcript::Part;

const MAX_GIT_BRANCHES: usize = 64;

/// Turns one agent's records into events. Its state is stored, so it redacts any text that it keeps.
pub(crate) trait Reader: State {
    /// An error means that the line is not a record of this agent, and costs that line.
    fn record(&mut self, json: &str, out: &mut Output<'_>) -> serde_json::Result<()>;

    /// Adds what is known only after the last line, such as which turns were rewound.
    fn finish(&self, _parsed: &mut ParseResult) {}
}

/// What a reader has learned so far, for a later process to go on from.
pub(crate) trait State {
    fn save(&self) -> Vec<u8>;
    fn restore(&mut self, saved: &[u8]) -> postcard::Result<()>;
}

impl<T: Serialize + DeserializeOwned> State for T {
    fn save(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a reader's lists have known lengths")
    }

    fn restore(&mut self, saved: &[u8]) -> postcard::Result<()> {
        postcard::from_bytes(saved).map(|restored| *self = restored)
    }
}

/// A reader's view of the parse: it gives events their line and time, passes them to the
/// sink, and collects the header and diagnostics.
pub(crate) struct Output<'s> {
    pub(crate) parsed: ParseResult,
    /// The file being read.
    pub(crate) part: Part,
    /// Whose work the current record is. It starts as [`Actor::Main`] on every line.
    pub(crate) actor: Actor,
    /// Set by a reader when the rest of this file belongs to another session.
    pub(crate) part_is_over: bool,
    pub(crate) stopped: bool,
    /// The agent may still be writing this file, so a line that is not whole is left for later.
    pub(crate) waits_for_line_end: bool,
    /// Such a line was met.
    pub(crate) is_torn: bool,
    /// A file beside this one was locked, so the transcript has to be read again.
    pub(crate) was_locked_out: Option<crate::ReadError>,
    time: Option<Timestamp>,
    sink: &'s mut dyn Sink,
}

impl<'s> Output<'s> {
    pub(crate) fn new(part: Part, sink: &'s mut dyn Sink) -> Self {
        let parsed = ParseResult::default();
        let actor = Actor::Main;
        Self {
            parsed,
            part,
            actor,
            part_is_over: false,
            stopped: false,
            waits_for_line_end: false,
            is_torn: false,
            was_locked_out: None,
            time: None,
            sink,
        }
    }

    pub(crate) fn begin_line(&mut self) {
        self.parsed.last_line = self.parsed.last_line.next();
        self.actor = Actor::Main;
        self.time = None;
    }

    pub(crate) fn bytes_left(&mut self, bytes: u64) {
        self.sink.bytes_left(bytes);
    }

    /// Begins the next line of a session that is read whole. False once no more are wanted.
    pub(crate) fn begin_record(&mut self, bytes: usize) -> bool {
        if !self.stopped {
            self.begin_line();
            self.parsed.bytes += bytes as u64;
        }
        !self.stopped
    }

    /// Reads a record that is JSON. One that is not costs its line.
    pub(crate) fn record<'a>(&mut self, json: &'a str) -> Option<Fields<'a>> {
        if !self.begin_record(json.len()) {
            return None;
        }
        serde_json::from_str(json).inspect_err(|_| self.damaged()).ok()
    }

    pub(crate) fn line(&self) -> Line {
        self.parsed.last_line
    }

    pub(crate) fn header(&mut self) -> &mut Header {
        &mut self.parsed.header
    }

    pub(crate) fn time(&self) -> Option<Timestamp> {
        self.time
    }

    /// Sets the time of the current record.
    pub(crate) fn set_time(&mut self, time: Option<Timestamp>) {
        self.time = time;
        let header = &mut self.parsed.header;
        header.started = header.started.or(time);
        header.updated = header.updated.max(time);
    }

    pub(crate) fn set_git_branch(&mut self, name: Option<&str>) {
        let known = self.parsed.header.git_branch.as_ref().map(|(known, _)| &**known);
        if let Some(name) = name
            && !["", UNKNOWN_BRANCH].contains(&name)
            && known != Some(name)
        {
            leave_git_branch(&mut self.parsed.header);
            self.parsed.header.git_branch = Some((name.to_owned(), self.line()));
        }
    }

    /// Notes the folder that the session goes on in. A shell's `cd` is no such move.
    pub(crate) fn move_to(&mut self, folder: Option<&str>) {
        let Some(folder) = folder.filter(|folder| !folder.is_empty()) else { return };
        let header = &mut self.parsed.header;
        let (Some(start), Some(left)) = (header.cwd.as_deref(), header.last_folder()) else {
            return fill(&mut header.cwd, Some(folder));
        };
        if left == folder {
            return;
        }
        let is_back = paths::inside(start, folder).is_some_and(|rest| rest.is_empty());
        // The branch that was recorded may be another repository's.
        if paths::inside(left, folder).is_none() && paths::inside(folder, left).is_none() {
            leave_git_branch(header);
        }
        header.moved_to = if is_back { None } else { Some(folder.to_owned()) };
    }

    /// Whether the path is in the session's folder, and not in one of its hidden folders.
    pub(crate) fn is_in_project(&self, path: &str) -> bool {
        let Some(folder) = self.parsed.header.last_folder() else { return false };
        paths::inside(folder, &paths::join(folder, path)).is_some_and(|rest| !rest.starts_with('.'))
    }

    /// Whether the current record is a subagent's, so that no person wrote any of it.
    pub(crate) fn is_subagents(&self) -> bool {
        self.parsed.header.parent.is_some() || self.actor == Actor::Subagent
    }

    pub(crate) fn emit<'a>(&mut self, mut kind: Kind, text: impl Into<Cow<'a, str>>) {
        let mut text = text.into();
        // The archive holds printable text, and events read straight from a transcript must match
        // it.
        if !text.is_empty()
            && self.sink.wants_text(&kind)
            && let Cow::Owned(printable) = text::printable(&text)
        {
            text = printable.into();
        }
        if let (Kind::Call { action, .. }, Some(folder)) = (&mut kind, &self.parsed.header.moved_to)
        {
            resolve_paths(action, folder);
        }
        let event = Event { line: self.line(), time: self.time, actor: self.actor, kind, text };
        self.stopped = self.stopped || self.sink.event(event).is_break();
    }

    /// Like [`Output::emit`], but makes the text only if the sink wants it.
    pub(crate) fn emit_lazily<'a, T: Into<Cow<'a, str>>>(
        &mut self,
        kind: Kind,
        text: impl FnOnce() -> T,
    ) {
        let text = if self.sink.wants_text(&kind) { text().into() } else { Cow::Borrowed("") };
        self.emit(kind, text);
    }

    pub(crate) fn notice<'a>(&mut self, notice: Notice, text: impl Into<Cow<'a, str>>) {
        self.emit(Kind::Notice(notice), text);
    }

    /// Emits what the model said, if anything, and the end of its turn if that was final.
    pub(crate) fn reply(&mut self, phase: Phase, text: &str) {
        if !text.trim().is_empty() {
            self.emit(Kind::Assistant(phase), text.trim());
        }
        if phase == Phase::Final {
            self.notice(Notice::TurnEnd, "");
        }
    }

    /// Emits the error that stopped a turn, telling a limit from other errors by its wording.
    pub(crate) fn failure(&mut self, code: &str, message: &str) {
        let about = format!("{code} {}", text::head(message, 400)).to_lowercase().replace('_', " ");
        let limits = [
            "rate limit",
            "usage limit",
            "spend limit",
            "limit reached",
            "hit your",
            "quota",
            "credit balance",
            "billing",
            "too many requests",
            "out of extra usage",
            "resource exhausted",
            "exhausted your",
        ];
        let is_limit = (limits.iter().any(|sign| about.contains(sign))
            || about.split(|c: char| !c.is_ascii_digit()).any(|number| number == "429"))
            && !about.contains("context");
        self.notice(if is_limit { Notice::Limit } else { Notice::Error }, message);
    }

    pub(crate) fn call<'a>(
        &mut self,
        id: CallId,
        tool: &str,
        action: Action,
        text: impl Into<Cow<'a, str>>,
    ) {
        self.emit(Kind::Call { id, tool: tool.to_owned(), action }, text);
    }

    pub(crate) fn command<'a>(
        &mut self,
        id: CallId,
        tool: &str,
        folder: Option<String>,
        line: impl Into<Cow<'a, str>>,
    ) {
        self.call(id, tool, Action::Command { folder }, line);
    }

    pub(crate) fn result<'a>(
        &mut self,
        id: CallId,
        outcome: Outcome,
        text: impl Into<Cow<'a, str>>,
    ) {
        self.emit(Kind::Result { id, outcome }, text);
    }

    /// Emits a shell line that the user ran, which is recorded together with its result.
    pub(crate) fn user_command(&mut self, command: &str, outcome: Outcome, output: &str) {
        let id = CallId::at(self.line(), 0);
        self.actor = Actor::UserShell;
        self.command(id, "shell", None, command);
        self.result(id, outcome, output);
    }

    pub(crate) fn plan(&mut self, steps: Vec<Step>) {
        let lines = steps.iter().map(|step| format!("{} {}", step.status.checkbox(), step.text));
        let text = lines.collect::<Vec<_>>().join("\n");
        self.emit(Kind::Plan(steps), text);
    }
}

fn leave_git_branch(header: &mut Header) {
    let earlier = &mut header.earlier_git_branches;
    if let Some((left, _)) = header.git_branch.take()
        && left != NO_BRANCH
        && earlier.len() < MAX_GIT_BRANCHES
        && !earlier.contains(&left)
    {
        earlier.push(left);
    }
}

/// Makes a call's paths absolute, since relative ones would be taken from where the session began.
fn resolve_paths(action: &mut Action, base: &str) {
    match action {
        Action::Command { folder } => {
            *folder = Some(paths::join(base, folder.as_deref().unwrap_or_default()))
        }
        Action::Edit(files) => {
            for file in files {
                file.path = paths::join(base, &file.path);
            }
        }
        Action::Question | Action::Delegate | Action::Service | Action::Other => {}
    }
}

/// A step of a plan, from the words that agents use for its status.
pub(crate) fn step(text: &str, status: &str) -> Step {
    let status = match status.to_ascii_lowercase().as_str() {
        "completed" | "done" => StepStatus::Completed,
        "in_progress" | "in-progress" => StepStatus::InProgress,
        _ => StepStatus::Pending,
    };
    Step { text: text.to_owned(), status }
}

/// Stores a header's value unless it is empty, without allocating when it has not changed.
pub(crate) fn update(field: &mut Option<String>, value: Option<&str>) {
    if value.is_some_and(|value| !value.is_empty()) && field.as_deref() != value {
        *field = value.map(str::to_owned);
    }
}

/// Stores a header's value unless it has one.
pub(crate) fn fill(field: &mut Option<String>, value: Option<&str>) {
    if field.is_none() {
        update(field, value);
    }
}

/// A record's RFC 3339 time. One that does not parse is no reason to lose the record.
pub(crate) fn parse_time(text: Option<&str>) -> Option<Timestamp> {
    text?.parse().ok()
}
