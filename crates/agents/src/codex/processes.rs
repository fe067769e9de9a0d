//! Commands that outlast the call that started them, and the polls that follow them to their end.

use jiff::SignedDuration;
use segue_session::{CallId, Outcome};
use serde::{Deserialize, Serialize};

use crate::output::Output;
use crate::recent::Recent;

/// Commands that were last seen running, by the number that polls them.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Processes(Recent<i32, CallId>);

/// A call of `write_stdin`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Poll {
    process: i32,
    /// It sends Ctrl-C.
    interrupts: bool,
    /// How long it waits for the command to end.
    timeout_ms: u32,
}

impl Poll {
    pub(super) fn new(process: i32, input: &str, timeout_ms: Option<f64>) -> Self {
        // Codex keeps the time that was asked for within these bounds.
        let (least, most) = if input.is_empty() { (5_000, 300_000) } else { (250, 30_000) };
        let timeout_ms = (timeout_ms.unwrap_or(0.0) as u32).clamp(least, most);
        Self { process, interrupts: input.contains('\u{3}'), timeout_ms }
    }

    /// Whether the poll ran to its timeout. A poll returns as soon as its command ends, so one that
    /// took all its time left it running.
    pub(super) fn timed_out(self, took: SignedDuration) -> bool {
        took.as_millis() >= i128::from(self.timeout_ms)
    }
}

impl Processes {
    pub(super) fn started(&mut self, process: i32, command: CallId) {
        self.0.insert(process, command);
    }

    /// Notes that something other than a poll told the command's end. Returns whether it was running.
    pub(super) fn ended(&mut self, command: CallId) -> bool {
        self.0.take_where(|_, running| *running == command).is_some()
    }

    /// Emits what a poll returned as a result of its command. Returns false if that is not known.
    pub(super) fn polled(
        &mut self,
        poll: Poll,
        outcome: Outcome,
        output: &str,
        out: &mut Output<'_>,
    ) -> bool {
        let Some(&command) = self.0.get(&poll.process) else { return false };
        let outcome = match outcome {
            Outcome::Failed(_) | Outcome::Unknown if poll.interrupts => Outcome::Interrupted,
            other => other,
        };
        if !matches!(outcome, Outcome::Running | Outcome::Unknown) {
            self.0.take(&poll.process);
        }
        out.result(command, outcome, output);
        true
    }
}
