//! Where a command's exit code and output go.

use serde::{Deserialize, Serialize};

use super::lex::{Joint, Simple};
use super::program::{has, program};

/// What `head` and `tail` keep unless they are told.
const DEFAULT_LINES: usize = 10;

/// How a command's exit code and output reach the end of its line.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Flow {
    /// What follows it.
    pub(crate) joint: Joint,
    /// If it fails, so does the line.
    pub(crate) decides: bool,
    /// If it fails, so does its pipeline.
    pub(crate) decides_pipeline: bool,
    /// It follows `||`, `if` or `!`, so what comes next does not show that it ran and passed.
    pub(crate) is_conditional: bool,
    pub(crate) reads_pipe: bool,
    pub(crate) in_background: bool,
    /// It runs under `timeout`, which may end it without a word.
    pub(crate) is_timed: bool,
    pub(crate) filter: Filter,
}

/// What becomes of a command's output on its way to the transcript.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Filter {
    /// Only so many lines from the start are kept.
    head: Option<usize>,
    /// Only so many lines from the end are kept.
    tail: Option<usize>,
    /// Lines are picked by what they say, or sent elsewhere.
    pub(crate) drops_lines: bool,
    /// The line that reports a failure may be among those dropped.
    drops_failures: bool,
}

impl Filter {
    pub(crate) fn keeps_all(self) -> bool {
        self == Self::default()
    }

    /// Whether this output would hold a failure that the command reported at its end.
    pub(crate) fn shows_end(self, output: &str) -> bool {
        !self.drops_failures && is_within(self.head, output)
    }

    /// Whether it would hold one that was reported anywhere.
    pub(crate) fn shows_all(self, output: &str) -> bool {
        self.shows_end(output) && is_within(self.tail, output)
    }

    fn and(self, other: Self) -> Self {
        Self {
            head: self.head.or(other.head),
            tail: self.tail.or(other.tail),
            drops_lines: self.drops_lines || other.drops_lines,
            drops_failures: self.drops_failures || other.drops_failures,
        }
    }

    /// What this command does to the output that is piped into it.
    fn applied_by(simple: &Simple) -> Self {
        let words = &simple.words[..];
        let number = |word: &String| word.trim_start_matches(['-', 'n']).parse().ok();
        let lines = if has(words, &["-c"]) {
            Some(0)
        } else {
            words.iter().find_map(number).or(Some(DEFAULT_LINES))
        };
        let picks = |drops_failures| Self { drops_lines: true, drops_failures, ..Self::default() };
        match &*program(words) {
            "tee" | "cat" | "out-string" | "tee-object" => Self::default(),
            "head" => Self { head: lines, ..Self::default() },
            "tail" => Self { tail: lines, ..Self::default() },
            "select-object" | "select" if has(words, &["-Last"]) => {
                Self { tail: lines, ..Self::default() }
            }
            "select-object" | "select" if has(words, &["-First"]) => {
                Self { head: lines, ..Self::default() }
            }
            "grep" | "egrep" | "rg" | "select-string" => {
                let ignores_case =
                    words.iter().any(|word| word.starts_with('-') && word.contains('i'));
                let names_failure = words.iter().any(|word| {
                    ["FAIL", "failed", "test result"].iter().any(|sign| word.contains(sign))
                        || (ignores_case && word.contains("fail"))
                });
                let is_inverted =
                    words.iter().any(|word| word.starts_with('-') && word.contains('v'));
                picks(names_failure == is_inverted)
            }
            _ => picks(true),
        }
    }
}

fn is_within(limit: Option<usize>, output: &str) -> bool {
    // Agents trim blank lines from the ends of an output, which the limit had counted.
    limit.is_none_or(|limit| output.trim().lines().count() + 1 < limit)
}

impl Flow {
    /// Makes this the flow of a command inside `sh -c`, whose own flow is `outer`.
    pub(super) fn nest_in(&mut self, outer: &Flow, is_last: bool) {
        self.decides &= outer.decides;
        self.is_conditional |= outer.is_conditional;
        self.is_timed |= outer.is_timed;
        self.filter = self.filter.and(outer.filter);
        if is_last {
            self.joint = outer.joint;
            self.decides_pipeline = outer.decides_pipeline;
        }
    }
}

/// The command whose exit code the line ends with: the last, unless `exit` gives one that was kept.
fn last_decider(simples: &[Simple]) -> usize {
    let last = simples.len().saturating_sub(1);
    let Some([program, code]) = simples.last().map(|simple| &simple.words[..]) else { return last };
    if program != "exit" || !code.starts_with('$') {
        return last;
    }
    let name = code.trim_matches(['$', '{', '}']);
    let kept = simples.iter().rposition(|simple| simple.status_variable.as_deref() == Some(name));
    kept.unwrap_or(last)
}

pub(super) fn of(simples: &[Simple]) -> Vec<Flow> {
    let sets = |option: fn(&str) -> bool| {
        let mut sets = simples.iter().filter(|simple| simple.program() == "set");
        sets.any(|simple| simple.words.iter().any(|word| option(word)))
    };
    let stops_on_error = sets(|word| word.starts_with('-') && word.contains('e'));
    let pipes_fail = sets(|word| word == "pipefail");

    let last_decider = last_decider(simples);

    // From the end backwards: whether a failure here survives all that follows.
    let mut flows = vec![Flow::default(); simples.len()];
    let mut next_pipeline_decides = true;
    for (index, simple) in simples.iter().enumerate().rev() {
        let next = simples.get(index + 1).zip(flows.get(index + 1).copied());
        let is_hidden = simple.hides_errors || !simple.redirected_to.is_empty();
        let mut flow = Flow {
            joint: simple.joint,
            decides_pipeline: true,
            in_background: simple.joint == Joint::Background,
            is_timed: matches!(simple.program(), "timeout" | "gtimeout"),
            filter: Filter { drops_lines: is_hidden, ..Filter::default() },
            ..Flow::default()
        };
        if let Some(log) = simple.redirected_to.first() {
            let mut readers = simples[index + 1..].iter().filter(|later| later.words.contains(log));
            flow.filter.tail = Some(0);
            flow.filter.drops_failures = readers.any(|reader| {
                !matches!(reader.program(), "tail" | "cat") || reader.joint == Joint::Pipe
            });
        }
        match (simple.joint, next) {
            (Joint::Background | Joint::Or, _) => {}
            (Joint::Pipe, Some((filter, next))) => {
                flow.decides = pipes_fail && next.decides;
                flow.decides_pipeline = pipes_fail;
                flow.in_background = next.in_background;
                flow.filter = flow.filter.and(Filter::applied_by(filter)).and(next.filter);
            }
            // A failure skips the whole pipeline after `&&`, so that pipeline's end is what matters.
            (Joint::And, _) => flow.decides = next_pipeline_decides,
            (Joint::Sequence | Joint::Pipe, _) => {
                flow.decides = stops_on_error || index == last_decider
            }
        }
        flow.decides &= stops_on_error || index <= last_decider;
        if simple.joint != Joint::Pipe {
            next_pipeline_decides = flow.decides;
        }
        flows[index] = flow;
    }

    let mut previous = Flow::default();
    for (flow, simple) in flows.iter_mut().zip(simples) {
        flow.reads_pipe = previous.joint == Joint::Pipe;
        flow.is_conditional = simple.is_condition
            || previous.joint == Joint::Or
            || (flow.reads_pipe && previous.is_conditional);
        flow.decides &= !flow.is_conditional;
        previous = *flow;
    }
    flows
}
