//! Works out how each check on a shell line went, from the line's one exit code and its output.

use segue_session::{Outcome, paths, text};

use super::commands::Run;
use crate::facts::{Basis, Check, Status};
use crate::shell::signs::{self, Sign};
use crate::shell::{CheckKinds, Command};

/// Where the exit code has said that all is well, only a summary this near the end is of use.
const SUMMARY_BYTES: usize = 1500;

pub(super) fn on_line(run: &Run<'_>, output: &str) -> Vec<Check> {
    let checks: Vec<_> =
        run.script.commands.iter().filter_map(|command| Some((command, command.check?))).collect();
    if checks.is_empty() {
        return Vec::new();
    }
    let is_settled = run.outcome() == Some(Outcome::Succeeded)
        && checks.iter().all(|(command, _)| command.decides);
    let sign = signs::verdict(if is_settled { text::tail(output, SUMMARY_BYTES) } else { output });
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
    let check = |&(command, kinds): &(&Command, CheckKinds)| {
        let sign = sign.as_ref().filter(|sign| speaks_for(sign, kinds));
        let scope = command.scope();
        let (status, basis) = match status(run, command, sign) {
            (Status::Passed, _) if kinds == CheckKinds::TEST && signs::ran_nothing(output) => {
                (Status::Unknown, Basis::NoTestRan)
            }
            judged => judged,
        };
        let evidence = match status {
            Status::Failed if basis == Basis::Output || checks.len() > 1 => {
                sign.map(|sign| sign.line)
            }
            Status::Failed => signs::error(output),
            Status::Passed => sign.filter(|sign| sign.passed).map(|sign| sign.line),
            Status::Unknown => None,
        };
        // A script that may run anything can show that it runs tests.
        let ran_tests = kinds == CheckKinds::UNSTATED && sign.is_some_and(|sign| sign.of_tests);
        Check {
            place: run.place_of(command),
            result: run.result.map(|(line, _)| line),
            command: run.quote(command),
            folder: paths::join(run.folder, &command.folder),
            scope,
            kinds: if ran_tests { kinds.and(CheckKinds::TEST) } else { kinds },
            status,
            basis,
            cause: (status == Status::Failed).then(|| signs::cause(output)).flatten(),
            evidence: evidence.and_then(|evidence| run.cite(evidence)),
        }
    };
    checks.iter().map(check).collect()
}

fn status(run: &Run<'_>, command: &Command, sign: Option<&Sign<'_>>) -> (Status, Basis) {
    let may_lack_a_failure =
        command.filtered || run.output.len() > 2 * signs::THOROUGH || !run.polls.is_empty();
    let sign = sign.filter(|sign| !(sign.passed && sign.partial && may_lack_a_failure));
    let by_output =
        sign.map(|sign| (if sign.passed { Status::Passed } else { Status::Failed }, Basis::Output));
    match run.outcome() {
        None => (Status::Unknown, Basis::NoResult),
        Some(Outcome::Running) => (Status::Unknown, Basis::StillRunning),
        Some(Outcome::Interrupted | Outcome::Refused) => (Status::Unknown, Basis::Interrupted),
        Some(Outcome::Succeeded) if command.decides => (Status::Passed, Basis::ExitCode(Some(0))),
        Some(Outcome::Failed(code)) if command.decides => {
            let is_only_suspect =
                run.script.working().filter(|command| command.decides).count() == 1;
            match by_output {
                _ if is_only_suspect => (Status::Failed, Basis::ExitCode(code)),
                Some((Status::Failed, _)) => (Status::Failed, Basis::ExitCode(code)),
                _ => by_output.unwrap_or((Status::Unknown, Basis::SharedExitCode)),
            }
        }
        Some(_) => by_output.unwrap_or((Status::Unknown, Basis::HiddenExitCode)),
    }
}
