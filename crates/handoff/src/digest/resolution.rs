//! Whether a check's failure still stands after what was done next.

use segue_session::{Line, paths};

use crate::facts::{Basis, Check, EffectOutcome, Facts, Order, Status};
use crate::shell::{CheckKinds, EffectKind};

/// How many later runs a failure is followed through, which keeps the search linear.
pub(super) const REACH: usize = 200;

/// Within how many calls of a failure an edit is taken for an attempt to fix it.
const CALLS_TO_A_FIX: usize = 6;

/// What later work has done to a run's result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Resolution {
    Stands,
    /// Later work may have fixed it, and no run shows whether it did.
    Doubtful,
    /// A later run shows that it no longer fails, or that the command was at fault.
    Resolved,
}

/// A session's checks, and the order of all that may have changed their results.
pub(super) struct Runs<'a> {
    /// Oldest first.
    pub(super) all: Vec<&'a Check>,
    cwd: String,
    calls: &'a [Line],
    edits: Vec<Order>,
    interventions: &'a [Order],
    commits: Vec<Order>,
    pushes: Vec<Order>,
}

impl<'a> Runs<'a> {
    pub(super) fn of(facts: &'a Facts, cwd: &str) -> Self {
        let mut all: Vec<&Check> = facts.checks.iter().collect();
        all.sort_by_key(|check| &check.position);
        let edits = facts.edits.iter().map(|edit| &edit.position);
        let upheavals = facts.upheavals.iter().map(|(position, _)| position);
        let done = |kind| {
            let effects = facts.effects.iter().filter(move |effect| effect.kind == kind);
            let done = effects.filter(|effect| effect.outcome == EffectOutcome::Done);
            sorted(done.map(|effect| effect.position.order()))
        };
        Self {
            all,
            cwd: cwd.to_owned(),
            calls: &facts.calls,
            edits: sorted(edits.chain(upheavals).map(|position| position.order())),
            interventions: &facts.interventions,
            commits: done(EffectKind::Commit),
            pushes: done(EffectKind::Push),
        }
    }

    pub(super) fn has_edit(&self, after: Order, before: Order) -> bool {
        has_between(&self.edits, after, before)
    }

    pub(super) fn has_intervention(&self, after: Order, before: Order) -> bool {
        has_between(self.interventions, after, before)
    }

    /// How the run at `index` stands once the first `count` runs are over.
    pub(super) fn resolution(&self, index: usize, count: usize) -> Resolution {
        let run = self.all[index];
        let later = &self.all[index + 1..count];
        let mut resolution = if later.len() > REACH && run.status == Status::Failed {
            Resolution::Doubtful
        } else {
            Resolution::Stands
        };
        for next in later.iter().take(REACH) {
            match self.effect_of(next, run) {
                Resolution::Resolved => return Resolution::Resolved,
                Resolution::Doubtful => resolution = Resolution::Doubtful,
                Resolution::Stands => {}
            }
        }
        resolution
    }

    /// Whether the session went on as if a failure were behind it, without running anything like it again.
    pub(super) fn has_moved_past(&self, index: usize) -> bool {
        let failed = self.all[index];
        let since = failed.position.order();
        let first_after =
            |orders: &[Order]| orders.get(orders.partition_point(|order| *order <= since)).copied();
        if failed.kinds == CheckKinds::CI {
            return first_after(&self.pushes).is_some();
        }
        let change =
            first_after(&self.edits).into_iter().chain(first_after(self.interventions)).min();
        // A formatter fixes whatever its check objects to.
        if failed.kinds == CheckKinds::FORMAT {
            return change.is_some();
        }
        let Some(edit) = first_after(&self.edits) else { return false };
        let calls_before = |line: Line| self.calls.partition_point(|call| *call < line);
        let is_prompt =
            calls_before(edit.0).saturating_sub(calls_before(since.0)) <= CALLS_TO_A_FIX;
        // An edit answers the last failure before it.
        let mut between =
            self.all[index + 1..].iter().take_while(|next| next.position.order() < edit);
        let answers_another = |next: &&Check| {
            next.status == Status::Failed
                && next.position.line > since.0
                && !is_related(next, failed)
        };
        is_prompt
            && !between.any(answers_another)
            && self.commits.last().is_some_and(|commit| *commit > edit)
    }

    /// Whether the very check at `index` has passed since, with no other flags or variables to help it.
    pub(super) fn has_passed_since(&self, index: usize) -> bool {
        let run = self.all[index];
        self.all[index + 1..].iter().take(REACH).any(|next| {
            next.status == Status::Passed
                && next.scope.covers(&run.scope)
                && next.scope.has_same_conditions(&run.scope)
        })
    }

    /// Whether a later run was cut short with nothing changed, so that the earlier result is still the last word.
    pub(super) fn adds_nothing(&self, next: &Check, run: &Check) -> bool {
        let after = run.position.order();
        let before = next.position.order();
        !next.is_finished()
            && run.kinds != CheckKinds::CI
            && !self.has_edit(after, before)
            && !self.has_intervention(after, before)
    }

    /// What a later run means for an earlier one.
    fn effect_of(&self, next: &Check, run: &Check) -> Resolution {
        if !is_related(next, run) || self.adds_nothing(next, run) {
            return Resolution::Stands;
        }
        let has_passed = next.status == Status::Passed;
        let covers = next.kinds.has(run.kinds)
            && next.scope.covers(&run.scope)
            && self.is_in_same_folder(next, run);
        if has_passed && covers {
            return Resolution::Resolved;
        }
        if run.status != Status::Failed {
            return Resolution::Stands;
        }
        if next.basis == Basis::NoTestRan && run.basis != Basis::NotStarted {
            return Resolution::Stands;
        }
        // A task that does not exist is replaced by the tool that it would have run.
        let is_alike = run.basis == Basis::NotStarted
            || next.scope.has_same_program(&run.scope)
            || next.scope.shares_path(&run.scope);
        // With no report from the tool the command itself may have been wrong, and this is its correction.
        let is_correction = !run.is_reported && is_alike && next.kinds.has(run.kinds);
        let is_narrower = run.scope.covers(&next.scope) && !next.scope.covers(&run.scope);
        if is_correction && ((has_passed && !is_narrower) || run.basis == Basis::NotStarted) {
            return Resolution::Resolved;
        }
        let after = run.position.order();
        let before = next.position.order();
        let has_changed = self.has_edit(after, before) || self.has_intervention(after, before);
        let is_retry = next.scope.shares_path(&run.scope)
            || reruns_failures(next, run)
            || (!run.is_reported && next.scope.ecosystem == run.scope.ecosystem);
        if has_changed || is_correction || (has_passed && is_retry) || run.kinds == CheckKinds::CI {
            Resolution::Doubtful
        } else {
            Resolution::Stands
        }
    }

    pub(super) fn is_in_same_folder(&self, a: &Check, b: &Check) -> bool {
        a.folder == b.folder
            || paths::shown(&self.cwd, &a.folder) == paths::shown(&self.cwd, &b.folder)
    }
}

/// Whether one run looks at any of the same things as the other.
pub(super) fn is_related(next: &Check, run: &Check) -> bool {
    if next.kinds == CheckKinds::CI || run.kinds == CheckKinds::CI {
        // What passed on the forge has passed, and a local pass says nothing of the forge.
        return next.kinds == run.kinds
            || (next.kinds == CheckKinds::CI && next.status == Status::Passed);
    }
    let is_compile_error = run.kinds.has(CheckKinds::COMPILE);
    // In a compiled language any task may compile, and one in another language is ruled out below.
    let compiles = next.scope.ecosystem.compiles()
        || run.scope.ecosystem.compiles()
        || next.kinds.has(CheckKinds::COMPILE);
    let shares_kind = next.kinds.has(run.kinds.and(CheckKinds::UNSTATED))
        || (run.kinds.has(CheckKinds::UNSTATED) && !next.kinds.has(CheckKinds::TEST))
        || (is_compile_error && compiles && next.kinds != CheckKinds::FORMAT);
    // Tests that the runner says have failed are not fixed by a pass of other files.
    let is_elsewhere =
        run.is_reported && run.kinds == CheckKinds::TEST && next.scope.is_apart_from(&run.scope);
    shares_kind && !is_elsewhere && next.scope.ecosystem.overlaps(run.scope.ecosystem)
}

/// Whether a run picks out the tests that failed in another: all of them by a flag, or the only one by name.
fn reruns_failures(next: &Check, failed: &Check) -> bool {
    const FLAGS: [&str; 5] =
        ["--lf", "--last-failed", "--onlyFailures", "--only-failures", "--rerun-failed"];
    const MIN_NAME_BYTES: usize = 4;
    let is_gap = |c: char| !c.is_alphanumeric() && c != '_';
    let names_it = |(_, line): &(Line, String)| {
        let last = next.command.split(' ').rfind(|word| !word.starts_with('-')).unwrap_or_default();
        let name = last.split(is_gap).rfind(|part| !part.is_empty()).unwrap_or_default();
        name.len() >= MIN_NAME_BYTES
            && !failed.command.contains(name)
            && line.split(is_gap).any(|word| word == name)
    };
    next.command.split(' ').any(|word| FLAGS.contains(&word))
        || (failed.failing_tests.len() <= 1 && failed.evidence.as_ref().is_some_and(names_it))
}

fn sorted(orders: impl Iterator<Item = Order>) -> Vec<Order> {
    let mut orders: Vec<Order> = orders.collect();
    orders.sort_unstable();
    orders
}

fn has_between(orders: &[Order], after: Order, before: Order) -> bool {
    orders.get(orders.partition_point(|order| *order <= after)).is_some_and(|order| *order < before)
}
