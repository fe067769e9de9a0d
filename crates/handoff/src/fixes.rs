//! Errors that a session got past, and what it did in between.

use std::ops::ControlFlow;

use foldhash::HashMap;
use segue_session::{Action, CallId, Event, Kind, Line, LineRange, Outcome, paths, text};

use crate::facts::{Facts, Status};
use crate::shell::{Script, signs, summaries};

/// The most calls between a failure and its pass. After more, there is no telling which of them
/// fixed it.
const MAX_CALLS: usize = 30;

/// What happened between a failure and the pass, collected from those lines' live events.
pub struct Fix {
    pub(crate) lines: LineRange,
    cwd: String,
    failing: String,
    pub(crate) passing: String,
    /// The agent's last words before it changed something.
    pub(crate) diagnosis: Option<(Line, String)>,
    /// The commands and edits in between.
    attempts: Vec<Attempt>,
}

/// One thing that was done towards a fix.
#[derive(Clone, PartialEq)]
pub(crate) enum Step {
    Edited(String),
    Ran(String),
}

/// The hash by which the error in a command's output is known again. Unless the command is known to
/// have failed, its output has to say so.
pub fn cause_of(line: &str, output: &str, has_failed: bool) -> Option<u64> {
    // Most commands succeed, and their hook is spared the patterns.
    let lowered = [text::head(output, signs::ENDS), text::tail(output, signs::ENDS)]
        .concat()
        .to_ascii_lowercase();
    let is_suspect = ["error", "fail", "not found", "panic", "fatal", "exception"]
        .iter()
        .any(|sign| lowered.contains(sign));
    if !(has_failed || is_suspect) || Script::parse(text::head(line, 8 << 10)).only_looks() {
        return None;
    }
    let output = signs::searchable(output, signs::ENDS);
    let cause = signs::cause(&output)?;
    if !has_failed && summaries::reports_pass(&output) {
        return None;
    }
    Some(cause)
}

impl Facts {
    /// For each error, the lines from the last command that met it to the one that then passed.
    pub fn fixes(&self) -> Vec<(u64, LineRange)> {
        let mut fixes: HashMap<u64, LineRange> = HashMap::default();
        let mut note = |cause: Option<u64>, first: Line, last: Option<&Line>| {
            let calls = |line: Line| self.calls.partition_point(|call| *call <= line);
            if let Some((cause, &last)) = cause.zip(
                last.filter(|last| **last > first && calls(**last) - calls(first) <= MAX_CALLS),
            ) {
                fixes.entry(cause).or_insert(LineRange { first, last });
            }
        };
        let mut passes = HashMap::default();
        for check in self.checks.iter().rev().filter(|check| check.position.within.is_none()) {
            match check.status {
                Status::Passed => {
                    _ = passes.insert((&check.folder, &check.scope), check.position.line)
                }
                _ => note(
                    check.cause,
                    check.position.line,
                    passes.get(&(&check.folder, &check.scope)),
                ),
            }
        }
        let mut successes = self.successes.iter().rev().peekable();
        let mut passes = HashMap::default();
        for failure in self.failures.iter().rev().filter(|failure| !failure.only_looked) {
            while let Some(success) = successes.next_if(|success| success.line > failure.line) {
                passes.extend(
                    [success.likeness.same, success.likeness.similar]
                        .map(|key| (key, success.line)),
                );
            }
            // Another use of the same program is a retry only if it comes at once.
            let is_next = |line: &&Line| {
                self.calls
                    .iter()
                    .filter(|call| (failure.line.next()..**line).contains(call))
                    .count()
                    <= 1
            };
            let similar = || passes.get(&failure.likeness.similar).filter(is_next);
            note(failure.cause, failure.line, passes.get(&failure.likeness.same).or_else(similar));
        }
        fixes.into_iter().collect()
    }
}

/// A step that was tried between the failure and the pass.
struct Attempt {
    call: CallId,
    line: Line,
    step: Step,
    has_succeeded: bool,
}

impl Attempt {
    fn new(call: CallId, line: Line, step: Step) -> Self {
        Self { call, line, step, has_succeeded: false }
    }
}

impl Fix {
    /// Starts to collect the fix in these lines. Paths are shown relative to `cwd`.
    pub fn new(lines: LineRange, cwd: &str) -> Self {
        Self {
            lines,
            cwd: cwd.to_owned(),
            failing: String::new(),
            passing: String::new(),
            diagnosis: None,
            attempts: Vec::new(),
        }
    }

    /// Takes the next live event, and breaks after the last line.
    pub fn push(&mut self, event: &Event<'_>) -> ControlFlow<()> {
        let line = event.line;
        match &event.kind {
            _ if line > self.lines.last => return ControlFlow::Break(()),
            _ if line < self.lines.first => {}
            Kind::Call { id, action: Action::Command { .. }, .. } => {
                let script = Script::parse(&event.text);
                let gist = script.gist(&event.text).to_owned();
                match line {
                    _ if line == self.lines.first => self.failing = gist,
                    _ if line == self.lines.last => self.passing = gist,
                    _ if script.commands.iter().all(|command| command.writes.is_empty())
                        && (script.only_looks()
                            || script.working().all(|command| command.check.is_some())) => {}
                    _ => self.attempts.push(Attempt::new(*id, line, Step::Ran(gist))),
                }
            }
            Kind::Call { id, action: Action::Edit(files), .. } => {
                let steps =
                    files.iter().map(|file| Step::Edited(paths::shown(&self.cwd, &file.path)));
                self.attempts.extend(steps.map(|step| Attempt::new(*id, line, step)));
            }
            Kind::Result { id, outcome } => {
                for attempt in self.attempts.iter_mut().filter(|attempt| attempt.call == *id) {
                    attempt.has_succeeded = *outcome == Outcome::Succeeded;
                }
            }
            Kind::Assistant(_) if self.attempts.is_empty() => {
                self.diagnosis = Some((line, event.text.to_string()))
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }

    /// Whether anything was done. False if the same command passed by itself, as a flaky one does.
    pub fn is_known(&self) -> bool {
        !self.passing.is_empty() && (self.failing != self.passing || !self.steps().is_empty())
    }

    pub(crate) fn steps(&self) -> Vec<(Line, &Step)> {
        let mut steps: Vec<(Line, &Step)> = Vec::new();
        for attempt in self.attempts.iter().filter(|attempt| attempt.has_succeeded) {
            if !steps.iter().any(|(_, known)| **known == attempt.step) {
                steps.push((attempt.line, &attempt.step));
            }
        }
        steps
    }
}
