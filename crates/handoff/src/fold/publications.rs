//! Works out whether a service accepted what a command sent it.

use super::commands::Run;
use super::effects::{Finding, ends_failed_line, own, rank};
use super::trace::{Exit, Trace};
use crate::facts::EffectOutcome;
use crate::shell::requests::{self, Request};
use crate::shell::{Command, replies, signs};

/// How a command confirms its change.
#[derive(Clone, Copy, PartialEq)]
enum Confirmation {
    Address,
    Tick,
    /// `--jq` picks some other field from the reply.
    Field,
}

impl Confirmation {
    fn of(command: &Command) -> Self {
        let mut picks = command.words.iter().skip_while(|word| *word != "--jq").skip(1);
        match picks.next() {
            Some(field) if !field.ends_with("url") => Self::Field,
            _ if matches!(command.operands()[1], "close" | "reopen" | "ready" | "merge") => {
                Self::Tick
            }
            _ => Self::Address,
        }
    }
}

/// The outcome of a command of a forge, a registry or a host, which fails if it is turned down.
pub(super) fn command<'a>(run: &Run<'_>, trace: &Trace<'a>, index: usize) -> Finding<'a> {
    let command = &run.script.commands[index];
    let output = trace.section(index);
    let is_alone = rank(trace, index, |other| other.effect == command.effect).count == 1;
    let form = Confirmation::of(command);
    let own_rank = rank(trace, index, |other| {
        other.effect == command.effect && Confirmation::of(other) == form
    });
    let address = match form {
        Confirmation::Address => own(signs::addresses(output), own_rank),
        Confirmation::Tick | Confirmation::Field => None,
    };
    let confirmation = address.or_else(|| own(signs::confirmations(output).collect(), own_rank));
    let exit = trace.exit(index);
    if exit == Exit::Zero {
        return (EffectOutcome::Done, confirmation.filter(|line| !line.starts_with('{')));
    }
    // `gh pr merge` fails after the merge too, when it cannot tidy the local branch away.
    let has_merged = command.has(&["merge"])
        && ["local branch", "failed to run git"].iter().any(|sign| output.contains(sign));
    // Only for `gh` is it known that an address or a tick is printed on success alone.
    let is_forge = matches!(command.words[0].as_str(), "gh" | "glab");
    match signs::refusal(output) {
        _ if has_merged => (EffectOutcome::Unknown, signs::error(output)),
        Some(refusal) if is_alone && (is_forge || exit != Exit::Unknown) => {
            (EffectOutcome::Failed, Some(refusal))
        }
        _ if exit != Exit::Unknown || ends_failed_line(run, index) => {
            (EffectOutcome::Failed, signs::error(output))
        }
        None if is_forge && confirmation.is_some() => (EffectOutcome::Done, confirmation),
        _ if is_alone && trace.speaks_last(index) => {
            (EffectOutcome::Unknown, signs::telling_lines(output).next_back())
        }
        _ => (EffectOutcome::Unknown, None),
    }
}

/// The outcome of an HTTP request, whose client mostly exits with 0 whatever the server answers.
pub(super) fn request<'a>(
    run: &Run<'_>,
    trace: &Trace<'a>,
    index: usize,
    request: Request,
) -> Finding<'a> {
    let command = &run.script.commands[index];
    let output = trace.section(index);
    let is_alone =
        trace.neighbours(index).all(|(other, next)| other == index || next.flow.reads_pipe);
    // In a loop, the last reply says nothing of the others.
    let reply = if is_alone && !command.flow.is_conditional { output } else { "" };
    let last_line = signs::telling_lines(reply).next_back();
    match requests::status(&command.words, reply) {
        Some((400..500, line)) => (EffectOutcome::Failed, Some(line)),
        _ if replies::reports_failure(reply) => (EffectOutcome::Failed, last_line),
        Some((201 | 202, line)) => (EffectOutcome::Done, Some(line)),
        Some((200..300, line)) if !request.may_only_ask => (EffectOutcome::Done, Some(line)),
        // A server that broke down, or a client that gave up waiting, may have made the change.
        Some((_, line)) => (EffectOutcome::Unknown, Some(line)),
        None if request.exits_with_status
            && !request.may_only_ask
            && trace.exit(index) == Exit::Zero =>
        {
            (EffectOutcome::Done, None)
        }
        None => (EffectOutcome::Unknown, last_line),
    }
}
