//! Follows each cell, which is one run of a script, from its `exec` call through any `wait`s.

use std::borrow::Cow;

use jiff::Timestamp;
use segue_session::{Action, CallId, Outcome};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::outcome::{self, Report};
use super::processes::{Poll, Processes};
use super::script::{self, Prints, Returned, ShellCall};
use crate::json::{self, Content, Raw};
use crate::output::Output;
use crate::recent::Recent;

/// The cells that have not finished, and their commands.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Cells {
    /// The open cells, by their `exec` call.
    open: Recent<CallId, Cell>,
    /// The `exec` call of each cell that has yielded, by the number that waits for it.
    yielded: Recent<i32, CallId>,
    /// Commands whose end has not been told, each with a hash of its line if all of that is known.
    unended: Recent<CallId, Option<u64>>,
}

/// One run of a script.
#[derive(Serialize, Deserialize)]
struct Cell {
    calls: Vec<Nested>,
    prints: Prints,
    started: Option<Timestamp>,
    has_yielded: bool,
}

/// A shell call in a script.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Nested {
    Command(CallId),
    Poll(Poll),
    /// A command whose line is not known at all, or a call whose result has been emitted.
    Ignored,
}

impl Cells {
    /// Emits an `exec` call, and the commands and the plan in its script.
    pub(super) fn start(&mut self, id: CallId, source: &str, out: &mut Output<'_>) {
        out.call(id, "exec", Action::Other, source);
        let script::Script { calls, mut prints, plan } = script::read(source);
        if let Some(steps) = plan {
            out.plan(steps);
        }
        let nested = |(nth, call)| match call {
            ShellCall::Poll(poll) => Nested::Poll(poll),
            ShellCall::Start { line, .. } if line == script::UNKNOWN => Nested::Ignored,
            ShellCall::Start { line, folder } => {
                let command = CallId::at(out.line(), nth);
                let is_whole = !line.contains(script::UNKNOWN);
                self.unended.insert(command, is_whole.then(|| xxh3_64(line.as_bytes())));
                out.command(command, "exec_command", folder, line);
                Nested::Command(command)
            }
        };
        let calls = (0..).zip(calls).map(nested).collect();
        prints.clean();
        self.open.insert(id, Cell { calls, prints, started: out.time(), has_yielded: false });
    }

    /// The `exec` call of the cell that a `wait` names.
    pub(super) fn waited_for(&mut self, number: i32) -> Option<CallId> {
        self.yielded.take(&number)
    }

    /// The command with this line, whose end an item now tells.
    pub(super) fn command_ended(&mut self, line: &str) -> Option<CallId> {
        let hash = xxh3_64(line.as_bytes());
        let exact = self.unended.take_where(|_, known| *known == Some(hash));
        exact.or_else(|| self.unended.take_where(|_, known| known.is_none())).map(|(id, _)| id)
    }

    /// Reads the output of a cell's `exec` call, or of a `wait` for it.
    pub(super) fn output(
        &mut self,
        id: CallId,
        output: Option<Raw<'_>>,
        processes: &mut Processes,
        out: &mut Output<'_>,
    ) {
        let mut parts = parts(output).into_iter();
        let preamble = parts.next().unwrap_or_default();
        let report = outcome::read(&preamble);
        let outcome = report.outcome.unwrap_or(Outcome::Unknown);
        let first = Some(report.text.clone()).filter(|text| !text.is_empty());
        let parts = first.map(|text| Cow::Owned(text.into_owned())).into_iter().chain(parts);
        let Some(mut cell) = self.open.take(&id) else {
            return out.result(id, outcome, json::join(parts));
        };
        let mut returned = vec![Returned::default(); cell.calls.len()];
        let is_scripts_own = |part: &Cow<'_, str>| {
            report
                .outcome
                .is_none_or(|outcome| matches!(outcome, Outcome::Interrupted | Outcome::Refused))
                || part.starts_with(SCRIPT_ERROR)
                || !cell.prints.read(part, &mut returned)
        };
        let own = json::join(parts.filter(is_scripts_own));
        out.result(id, outcome, &*own);

        let silent = cell.outcome_of_silent_calls(&report, &own, out.time());
        for (call, returned) in cell.calls.iter_mut().zip(returned) {
            let told = match (returned.exit_code, returned.process) {
                (Some(code), _) => Some(outcome::of_exit_code(code)),
                (None, Some(_)) => Some(Outcome::Running),
                (None, None) if returned.output.is_empty() => None,
                (None, None) if silent == Outcome::Running => Some(silent),
                (None, None) => Some(Outcome::Unknown),
            };
            self.emit(*call, told.unwrap_or(silent), &returned, processes, out);
            if told.is_some_and(|told| told != Outcome::Unknown && told != Outcome::Running) {
                *call = Nested::Ignored;
            }
        }
        if let Some(number) = report.cell {
            self.yielded.insert(number, id);
            self.open.insert(id, Cell { has_yielded: true, ..cell });
        }
    }

    fn emit(
        &mut self,
        call: Nested,
        outcome: Outcome,
        returned: &Returned,
        processes: &mut Processes,
        out: &mut Output<'_>,
    ) {
        match call {
            Nested::Command(id) if self.unended.get(&id).is_some() => {
                out.result(id, outcome, &*returned.output);
                match (outcome, returned.process) {
                    (Outcome::Running, Some(process)) => processes.started(process, id),
                    (Outcome::Succeeded | Outcome::Failed(_) | Outcome::Refused, _) => {
                        self.unended.take(&id);
                    }
                    _ => {}
                }
            }
            // A poll that was refused or cut short says nothing of its command.
            Nested::Poll(_)
                if matches!(outcome, Outcome::Refused | Outcome::Interrupted)
                    && returned.exit_code.is_none() => {}
            Nested::Poll(poll) => {
                processes.polled(poll, outcome, &returned.output, out);
            }
            Nested::Command(_) | Nested::Ignored => {}
        }
    }
}

/// How the part begins that says why a script failed.
const SCRIPT_ERROR: &str = "Script error:\n";

impl Cell {
    /// How a call stands of which the script printed neither an exit code nor a process.
    fn outcome_of_silent_calls(
        &self,
        report: &Report<'_>,
        own: &str,
        now: Option<Timestamp>,
    ) -> Outcome {
        let error = own.rsplit_once(SCRIPT_ERROR).map_or("", |(_, error)| error);
        match (report.outcome, &self.calls[..]) {
            (Some(Outcome::Succeeded), [Nested::Poll(poll)]) => {
                // A cell that had ended before it was waited for does not say when it did.
                let is_timed = !self.has_yielded || report.took_time;
                let took = now.zip(self.started).map(|(now, started)| now.duration_since(started));
                if is_timed && took.is_some_and(|took| poll.timed_out(took)) {
                    Outcome::Running
                } else {
                    Outcome::Unknown
                }
            }
            (Some(Outcome::Running), calls)
                if calls.iter().all(|call| matches!(call, Nested::Poll(_))) =>
            {
                Outcome::Running
            }
            (Some(outcome @ (Outcome::Running | Outcome::Interrupted)), [_]) => outcome,
            (Some(Outcome::Refused), _) => Outcome::Refused,
            (Some(Outcome::Failed(_)), _) if error.starts_with("SyntaxError") => Outcome::Refused,
            (Some(Outcome::Failed(_)), [_]) if outcome::is_refused_command(error) => {
                Outcome::Refused
            }
            _ => Outcome::Unknown,
        }
    }
}

fn parts(output: Option<Raw<'_>>) -> Vec<Cow<'_, str>> {
    match output.and_then(json::parse::<Content<'_>>).unwrap_or_default() {
        Content::Text(text) => vec![text.0],
        Content::Parts(parts) => parts.into_iter().filter_map(|part| Some(part.text?.0)).collect(),
    }
}
