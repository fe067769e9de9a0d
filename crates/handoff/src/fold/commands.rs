//! Draws facts from one run of a shell line: checks, side effects, writes, and its failure.

use foldhash::HashSet;
use segue_session::{Actor, Line, Outcome, paths, text};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::facts::{
    Basis, CallText, Check, Edit, Effect, Facts, Failure, Likeness, Place, Status, Success,
};
use crate::shell::signs::{self, Sign};
use crate::shell::{CheckKinds, Command, EffectKind, Script};

/// How much of a command is kept to quote it by.
const MAX_QUOTED_BYTES: usize = 600;

/// How many of a line's commands can count as retries of earlier failures.
const MAX_RETRIES_PER_LINE: usize = 6;

const SUMMARY_BYTES: usize = 1500;

pub(super) struct Run<'a> {
    pub(super) place: Place,
    pub(super) actor: Actor,
    pub(super) line: &'a str,
    pub(super) script: &'a Script,
    pub(super) folder: &'a str,
    /// Its last result, if it got one.
    pub(super) result: Option<(Line, Outcome)>,
    pub(super) output: &'a str,
}

impl Run<'_> {
    fn outcome(&self) -> Option<Outcome> {
        self.result.map(|(_, outcome)| outcome)
    }
}

/// `failed_before` holds the subcommands that have failed so far, since only their successes matter.
pub(super) fn record(run: &Run<'_>, failed_before: &mut HashSet<u32>, facts: &mut Facts) {
    let script = run.script;
    let checks: Vec<_> =
        script.commands.iter().filter_map(|command| Some((command, command.check?))).collect();
    let effects: Vec<_> =
        script.commands.iter().filter_map(|command| Some((command, command.effect?))).collect();
    let failed = matches!(run.outcome(), Some(Outcome::Failed(code)) if !script.answers_with(code) || (code.is_none() && run.output.len() > 20));
    let tells_branch = script.commands.iter().any(Command::tells_branch);
    let output = signs::searchable(if failed || script.is_noteworthy() { run.output } else { "" });

    let first_check = facts.checks.len();
    record_checks(run, script, &checks, &output, facts);
    record_effects(run, script, &effects, &output, facts);
    if matches!(run.outcome(), Some(Outcome::Succeeded)) {
        for command in &script.commands {
            facts.edits.extend(command.writes.iter().map(|(path, change)| Edit {
                place: run.place.clone(),
                path: paths::join(run.folder, path),
                change: *change,
                by_shell: command.words[0] != "git",
            }));
        }
    }
    if run.actor == Actor::Subagent {
        return;
    }
    let Some((result, outcome)) = run.result else { return };
    if tells_branch && script.commands.iter().all(|command| command.folder.is_empty()) {
        let switched = script
            .commands
            .iter()
            .rev()
            .find_map(Command::new_branch)
            .filter(|_| outcome == Outcome::Succeeded);
        let name = signs::commits(&output)
            .last()
            .map(|(_, branch)| branch)
            .or_else(|| signs::branch(&output))
            .or(switched);
        facts.git_branches.extend(
            name.filter(|name| *name != "detached")
                .map(|name| (result, run.folder.to_owned(), name.to_owned())),
        );
    }
    let is_told = facts.checks[first_check..].iter().any(|check| check.status == Status::Failed);
    if failed && !is_told {
        let likeness = likeness(script, script.working().next_back());
        failed_before.insert(likeness.similar);
        facts.failures.push(Failure {
            line: run.place.line,
            result,
            command: text::shortened(script.gist(run.line), MAX_QUOTED_BYTES),
            outcome,
            error: signs::error(&output).map(str::to_owned),
            likeness,
            only_looked: script.only_looks(),
        });
    } else if outcome == Outcome::Succeeded {
        let passed = script.working().filter(|command| command.decides).take(MAX_RETRIES_PER_LINE);
        let retries = passed
            .map(|command| likeness(script, Some(command)))
            .filter(|likeness| failed_before.contains(&likeness.similar));
        facts.successes.extend(retries.map(|likeness| Success { line: run.place.line, likeness }));
    }
}

fn record_checks(
    run: &Run<'_>,
    script: &Script,
    checks: &[(&Command, CheckKinds)],
    output: &str,
    facts: &mut Facts,
) {
    // Where the exit code has said that all is well, only the summary at the end is of use.
    let is_settled = run.outcome() == Some(Outcome::Succeeded)
        && checks.iter().all(|(command, _)| command.decides);
    let searched = if is_settled { text::tail(output, SUMMARY_BYTES) } else { output };
    let sign = (!checks.is_empty()).then(|| signs::verdict(searched)).flatten();
    // A sign speaks for a check only if it could be from no other on the line.
    let could_give = |sign: &Sign<'_>, kinds: CheckKinds| {
        kinds.has(CheckKinds::UNSTATED) || sign.of_tests == kinds.has(CheckKinds::TEST)
    };
    let speaks_for = |sign: &Sign<'_>, kinds: CheckKinds| match checks.len() {
        1 => !sign.passed || could_give(sign, kinds),
        _ => {
            could_give(sign, kinds)
                && checks.iter().filter(|(_, other)| could_give(sign, *other)).count() == 1
        }
    };
    let suspects = script.working().filter(|command| command.decides).count();
    for &(command, kinds) in checks {
        let sign = sign.as_ref().filter(|sign| speaks_for(sign, kinds));
        let by_output = sign.filter(|sign| !(sign.passed && sign.partial && command.filtered));
        let by_output = by_output
            .map(|sign| (if sign.passed { Status::Passed } else { Status::Failed }, Basis::Output));
        let (status, basis) = match run.outcome() {
            None => (Status::Unknown, Basis::NoResult),
            Some(Outcome::Running) => (Status::Unknown, Basis::StillRunning),
            Some(Outcome::Interrupted | Outcome::Refused) => (Status::Unknown, Basis::Interrupted),
            Some(Outcome::Succeeded) if command.decides => {
                (Status::Passed, Basis::ExitCode(Some(0)))
            }
            Some(Outcome::Failed(code)) if command.decides => match by_output {
                Some((Status::Failed, _)) => (Status::Failed, Basis::ExitCode(code)),
                _ if suspects == 1 => (Status::Failed, Basis::ExitCode(code)),
                _ => by_output.unwrap_or((Status::Unknown, Basis::SharedExitCode)),
            },
            Some(_) => by_output.unwrap_or((Status::Unknown, Basis::HiddenExitCode)),
        };
        let evidence = match status {
            Status::Failed if basis == Basis::Output || checks.len() > 1 => {
                sign.map(|sign| sign.line)
            }
            Status::Failed => signs::error(output),
            Status::Passed => sign.filter(|sign| sign.passed).map(|sign| sign.line),
            Status::Unknown => None,
        };
        facts.checks.push(Check {
            place: run.place.clone(),
            result: run.result.map(|(line, _)| line),
            command: text::shortened(&run.line[command.source.clone()], MAX_QUOTED_BYTES),
            folder: paths::join(run.folder, &command.folder),
            scope: command.scope().map(|word| hash([word])).collect(),
            // A script that may run anything has shown that it runs tests.
            kinds: if sign.is_some_and(|sign| sign.of_tests) && kinds == CheckKinds::UNSTATED {
                kinds.and(CheckKinds::TEST)
            } else {
                kinds
            },
            status,
            basis,
            evidence: evidence.map(str::to_owned),
        });
    }
}

fn record_effects(
    run: &Run<'_>,
    script: &Script,
    effects: &[(&Command, EffectKind)],
    output: &str,
    facts: &mut Facts,
) {
    let mut record = |kind, source: &str, certain, evidence: Option<&str>| {
        let call = CallText::Command(text::shortened(source, MAX_QUOTED_BYTES));
        let evidence =
            run.result.zip(evidence).map(|((line, _), evidence)| (line, evidence.to_owned()));
        facts.effects.push(Effect { place: run.place.clone(), kind, call, certain, evidence });
    };
    let mut commits =
        effects.iter().any(|(_, kind)| *kind == EffectKind::Commit).then(|| signs::commits(output));
    // Addresses are paired with commands in order, which is sound only if each printed one.
    let published = effects.iter().filter(|(_, kind)| *kind == EffectKind::Published).count();
    let addresses = if published > 0 { signs::addresses(output) } else { Vec::new() };
    let is_paired = addresses.len() == published;
    let mut addresses = addresses.into_iter().filter(|_| is_paired);
    let last = script.working().next_back();
    for &(command, kind) in effects {
        let evidence = match kind {
            EffectKind::Commit => commits.as_mut().and_then(Iterator::next).map(|(line, _)| line),
            EffectKind::Push => signs::push(output),
            EffectKind::Published => addresses.next(),
            _ => None,
        };
        let is_last = last.is_some_and(|last| std::ptr::eq(last, command));
        let would_confirm =
            matches!(kind, EffectKind::Commit | EffectKind::Push) && !command.is_quiet();
        let certain = match run.outcome() {
            Some(Outcome::Failed(_)) if evidence.is_none() && (is_last || would_confirm) => {
                continue;
            }
            Some(Outcome::Failed(_)) if is_last && kind == EffectKind::Published => continue,
            Some(Outcome::Succeeded) if command.decides || kind == EffectKind::Process => true,
            _ => evidence.is_some(),
        };
        record(kind, &run.line[command.source.clone()], certain, evidence);
    }
    let is_told = || !effects.is_empty() || script.working().any(|command| command.check.is_some());
    if run.outcome() == Some(Outcome::Running) && !is_told() && !script.only_looks() {
        record(EffectKind::Process, script.gist(run.line), true, None);
    }
}

fn likeness(script: &Script, command: Option<&Command>) -> Likeness {
    let words = script.working().flat_map(|command| command.words.iter().map(String::as_str));
    Likeness { same: hash(words), similar: hash(command.into_iter().flat_map(Command::subcommand)) }
}

fn hash<'a>(words: impl IntoIterator<Item = &'a str>) -> u32 {
    words.into_iter().fold(0, |seed, word| xxh3_64_with_seed(word.as_bytes(), seed)) as u32
}
