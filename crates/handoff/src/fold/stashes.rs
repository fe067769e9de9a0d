//! Leaves out baseline runs: checks of the code while the session's changes were stashed.

use super::commands::Run;
use super::trace::{Exit, Trace};
use crate::facts::{Facts, Order, Stash, Status};

pub(super) fn record(run: &Run<'_>, trace: &Trace<'_>, facts: &mut Facts) {
    for (index, command) in run.script.commands.iter().enumerate() {
        if command.looks || command.words[0] != "git" {
            continue;
        }
        let stash = match command.operands() {
            ["stash", "pop" | "apply", _] => Stash::Restored,
            ["stash", ..] if command.reshapes_tree() => Stash::Saved,
            _ => continue,
        };
        let has_failed = trace.was_skipped(index) || matches!(trace.exit(index), Exit::Nonzero(_));
        if !has_failed && !trace.section(index).contains("No local changes to save") {
            facts.stashes.push((run.position_of(command).order(), stash));
        }
    }
}

/// Drops each stash that was restored with no edit in between, and the checks that ran meanwhile.
pub(super) fn drop_baselines(facts: &mut Facts) {
    if facts.stashes.is_empty() {
        return;
    }
    facts.stashes.sort_unstable();
    let mut edits: Vec<Order> = facts.edits.iter().map(|edit| edit.position.order()).collect();
    edits.sort_unstable();
    let edits_before = |order: Order| edits.partition_point(|edit| *edit < order);
    let spans = facts.stashes.windows(2).filter_map(|pair| match *pair {
        [(start, Stash::Saved), (end, Stash::Restored)] => Some((start, end)),
        _ => None,
    });
    let spans: Vec<(Order, Order)> =
        spans.filter(|(start, end)| edits_before(*start) == edits_before(*end)).collect();
    let span_of = |order: Order| {
        let span = spans.get(spans.partition_point(|(_, end)| *end < order));
        span.filter(|(start, _)| *start <= order)
    };
    facts.upheavals.retain(|(position, _)| {
        span_of(position.order())
            .is_none_or(|(start, end)| ![*start, *end].contains(&position.order()))
    });
    for baseline in facts.checks.extract_if(.., |check| span_of(check.position.order()).is_some()) {
        // A later claim of success may be about this run, so no failure before it refutes one.
        if baseline.status != Status::Failed {
            facts.interventions.push(baseline.position.order());
        }
    }
}
