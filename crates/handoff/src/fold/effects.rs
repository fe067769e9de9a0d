//! Works out how each side effect of a call went.

use segue_session::{Line, Outcome, text};

use super::commands::Run;
use super::publications;
use super::trace::{Exit, Trace};
use crate::facts::{CallText, Effect, EffectOutcome, Facts, Kill, Position, Process, PullRequest};
use crate::shell::{Command, EffectKind, Script, Supervisor, git, replies, requests, signs};

/// How many of the words after `pkill` or `docker stop` are kept to tell what it stopped.
const MAX_KILL_TARGETS: usize = 8;

/// How much of a tool's reply is searched for an error or an address.
const REPLY_BYTES: usize = 2000;

/// How much of a reply that reports a failure is kept to quote.
const QUOTED_REPLY_BYTES: usize = 600;

/// Among how many of the newest side effects a merge is looked for.
const MERGE_REACH: usize = 20;

/// A side effect's outcome, and the line of output that shows it.
pub(super) type Finding<'a> = (EffectOutcome, Option<&'a str>);

pub(super) fn record(run: &Run<'_>, trace: &mut Trace<'_>, facts: &mut Facts) {
    for (index, command) in run.script.commands.iter().enumerate() {
        if trace.was_skipped(index) {
            continue;
        }
        if command.kills() && run.result.is_some() {
            facts.kills.push(kill(run, command, trace.exit(index)));
        }
        let (outcome, evidence) = match command.effect {
            Some(EffectKind::Push) if git::pushes_to_scratch(trace.section(index)) => continue,
            Some(EffectKind::Commit) if is_in_scratch(run, command) => continue,
            Some(EffectKind::Commit) => commit(run, trace, index),
            Some(EffectKind::Push) => push(run, trace, index),
            Some(EffectKind::Published) => match requests::sent_by(&command.words) {
                Some(request) => publications::request(run, trace, index, request),
                None => publications::command(run, trace, index),
            },
            Some(EffectKind::Process) => (process(run, trace, index), None),
            None => (EffectOutcome::Unknown, None),
        };
        if outcome != EffectOutcome::Failed && git::works_on_pull_request(command) {
            facts.pull_requests.extend(pull_request(run, trace, index));
        }
        if git::is_pull_request_verb(command, "view") {
            confirm_merge(run, trace, index, &mut facts.effects);
        }
        let Some(kind) = command.effect else { continue };
        if outcome == EffectOutcome::Failed {
            trace.note_failed(index);
        }
        let process = match kind {
            EffectKind::Process => Some(Process {
                supervisor: command.supervisor(),
                serves: command.serves(),
                is_detached: true,
            }),
            _ => None,
        };
        facts.effects.push(Effect {
            position: run.position_of(command),
            kind,
            call: CallText::Command(run.quote(command)),
            outcome,
            evidence: evidence.and_then(|evidence| run.cite(evidence)),
            process,
        });
    }
    facts.effects.extend(background_line(run));
}

/// Records a call of an MCP tool whose name says that it changes something.
pub(super) fn record_tool(
    position: Position,
    call: CallText,
    result: Option<(Line, Outcome)>,
    output: &str,
    facts: &mut Facts,
) {
    let reply = signs::searchable(text::head(output, REPLY_BYTES), REPLY_BYTES);
    let (outcome, evidence) = match (result.map(|(_, outcome)| outcome), signs::refusal(&reply)) {
        (Some(Outcome::Failed(_)), _) => (EffectOutcome::Failed, signs::error(&reply)),
        _ if replies::reports_failure(&reply) => {
            (EffectOutcome::Failed, Some(text::head(reply.trim(), QUOTED_REPLY_BYTES)))
        }
        (_, Some(refusal)) => (EffectOutcome::Failed, Some(refusal)),
        (Some(Outcome::Succeeded), None) => {
            let address = git::pull_requests(&reply).next().map(|(address, _)| address);
            (EffectOutcome::Done, address.or(signs::addresses(&reply).pop()))
        }
        _ => (EffectOutcome::Unknown, None),
    };
    let evidence = result.zip(evidence).map(|((line, _), said)| (line, said.to_owned()));
    if outcome == EffectOutcome::Done
        && let Some((line, said)) = &evidence
        && let Some((address, number)) = git::pull_requests(said).next()
    {
        let position = position.clone();
        let text = address.to_owned();
        facts.pull_requests.push(PullRequest { position, line: *line, number, text });
    }
    let kind = EffectKind::Published;
    facts.effects.push(Effect { position, kind, call, outcome, evidence, process: None });
}

/// A command's rank among those of its kind that print in its section.
#[derive(Clone, Copy)]
pub(super) struct Rank {
    /// How many of them come before it.
    nth: usize,
    /// How many there are, itself included.
    pub(super) count: usize,
}

/// The rank of the command at `index` among those for which `is_alike` is true.
pub(super) fn rank(trace: &Trace<'_>, index: usize, is_alike: impl Fn(&Command) -> bool) -> Rank {
    let alike = || trace.neighbours(index).filter(|(_, command)| is_alike(command));
    Rank { nth: alike().filter(|(other, _)| *other < index).count(), count: alike().count() }
}

/// The line for this command, where each of its kind printed exactly one.
pub(super) fn own(lines: Vec<&str>, rank: Rank) -> Option<&str> {
    if lines.len() == rank.count { lines.get(rank.nth).copied() } else { None }
}

/// Whether it works in a repository that the same line made in a temporary folder.
fn is_in_scratch(run: &Run<'_>, command: &Command) -> bool {
    git::folder(command).starts_with('$') && run.line.contains("mktemp")
}

/// Whether the line ends with this command and failed, so that it either failed too or never ran.
pub(super) fn ends_failed_line(run: &Run<'_>, index: usize) -> bool {
    matches!(run.outcome(), Some(Outcome::Failed(_)))
        && index + 1 == run.script.commands.len()
        && run.script.commands[index].flow.decides
}

/// Whether this `git` command follows on the line, in the same folder.
fn is_followed_by(run: &Run<'_>, index: usize, verb: &str) -> bool {
    let commands = &run.script.commands;
    let is_wanted = |later: &Command| {
        later.words[0] == "git"
            && later.operands()[0] == verb
            && later.folder == commands[index].folder
    };
    commands[index + 1..].iter().any(is_wanted)
}

/// Whether the line failed, and git would have been heard from if this command had gone through.
fn is_missed(run: &Run<'_>, command: &Command) -> bool {
    matches!(run.outcome(), Some(Outcome::Failed(_)))
        && command.flow.decides
        && !command.is_quiet()
        && !command.flow.filter.drops_lines
        && run.polls.is_empty()
        && run.output.len() <= 2 * signs::ENDS
        && run.script.commands.iter().all(|other| other.flow.filter.shows_all(run.output))
}

fn commit<'a>(run: &Run<'_>, trace: &Trace<'a>, index: usize) -> Finding<'a> {
    let command = &run.script.commands[index];
    let output = trace.section(index);
    let confirmations: Vec<&str> = git::commits(output).collect();
    let is_unconfirmed = confirmations.is_empty();
    let confirmation =
        own(confirmations, rank(trace, index, |other| other.effect == command.effect));
    let refusal = || git::commit_refusal(output);
    // An amendment that failed leaves the old commit in the log, under the same subject.
    let logged =
        if is_unconfirmed && is_followed_by(run, index, "log") && !command.has(&["--amend"]) {
            git::logged_commit(trace.rest(index), &run.line[command.source.start..])
        } else {
            None
        };
    match trace.exit(index) {
        Exit::Zero => (EffectOutcome::Done, confirmation.or(logged)),
        _ if confirmation.is_some() => (EffectOutcome::Done, confirmation),
        _ if !is_unconfirmed => (EffectOutcome::Unknown, None),
        Exit::Nonzero(_) => (EffectOutcome::Failed, signs::error(output)),
        _ if logged.is_some() && refusal().is_none() => (EffectOutcome::Done, logged),
        _ if ends_failed_line(run, index) || is_missed(run, command) => {
            (EffectOutcome::Failed, signs::error(output))
        }
        // After a quiet commit, `git status` says "nothing to commit" too.
        _ if !command.is_quiet()
            && command.flow.filter.shows_all(output)
            && refusal().is_some() =>
        {
            (EffectOutcome::Failed, refusal())
        }
        _ => (EffectOutcome::Unknown, None),
    }
}

fn push<'a>(run: &Run<'_>, trace: &Trace<'a>, index: usize) -> Finding<'a> {
    let command = &run.script.commands[index];
    let output = trace.section(index);
    let report = match rank(trace, index, |other| other.effect == command.effect) {
        Rank { count: 1, .. } => output,
        rank => own(git::push_reports(output), rank).unwrap_or_default(),
    };
    let confirmation = git::push(report);
    // A status from before the push shows nothing.
    let follows_status =
        run.script.commands[..index].iter().any(|earlier| earlier.has(&["status"]));
    let is_of_own_branch =
        matches!(command.operands()[2], "" | "HEAD") && !command.has(&["--tags"]);
    let up_to_date = if is_of_own_branch && !follows_status && is_followed_by(run, index, "status")
    {
        git::up_to_date(trace.rest(index))
    } else {
        None
    };
    match (trace.exit(index), git::push_refusal(report)) {
        (Exit::Zero, _) => (EffectOutcome::Done, confirmation),
        (_, Some(refusal)) => (EffectOutcome::Failed, Some(refusal)),
        (Exit::Nonzero(_), None) => (EffectOutcome::Failed, signs::error(output)),
        _ if confirmation.is_some() && command.flow.filter.shows_end(output) => {
            (EffectOutcome::Done, confirmation)
        }
        _ if up_to_date.is_some() => (EffectOutcome::Done, up_to_date),
        _ if ends_failed_line(run, index)
            || (is_missed(run, command) && git::push(output).is_none()) =>
        {
            (EffectOutcome::Failed, signs::error(output))
        }
        _ => (EffectOutcome::Unknown, confirmation),
    }
}

fn process(run: &Run<'_>, trace: &Trace<'_>, index: usize) -> EffectOutcome {
    let command = &run.script.commands[index];
    let later = &run.script.commands[index + 1..];
    let is_awaited =
        command.flow.in_background && later.iter().any(|later| later.words[0] == "wait");
    match (trace.exit(index), run.outcome()) {
        (Exit::Nonzero(_), _) => EffectOutcome::Failed,
        (_, Some(Outcome::Succeeded | Outcome::Failed(_))) if is_awaited => EffectOutcome::Ended,
        (Exit::Zero, _) => EffectOutcome::Running,
        (_, Some(Outcome::Succeeded | Outcome::Running))
            if command.flow.in_background && !command.flow.is_timed =>
        {
            EffectOutcome::Running
        }
        _ => EffectOutcome::Unknown,
    }
}

/// The line as a whole, if the agent left it running and nothing in it is a check or a side effect.
fn background_line(run: &Run<'_>) -> Option<Effect> {
    let script = run.script;
    let is_told = |command: &Command| command.effect.is_some() || command.check.is_some();
    if !run.was_running || script.commands.iter().any(is_told) || script.only_looks() {
        return None;
    }
    let serves = script.working().any(|command| {
        command.supervisor() == Supervisor::None && command.serves() && !command.flow.is_timed
    });
    let outcome = match run.outcome()? {
        Outcome::Running => EffectOutcome::Running,
        // Any other command that took a while, and ended, has left nothing behind.
        _ if !serves => return None,
        Outcome::Unknown => EffectOutcome::Unknown,
        _ => EffectOutcome::Ended,
    };
    Some(Effect {
        position: run.position.clone(),
        kind: EffectKind::Process,
        call: CallText::Command(run.quote_line()),
        outcome,
        evidence: None,
        process: Some(Process { supervisor: Supervisor::None, serves, is_detached: false }),
    })
}

fn kill(run: &Run<'_>, command: &Command, exit: Exit) -> Kill {
    let targets = command.words[1..].iter().filter(|word| !word.starts_with('-'));
    Kill {
        position: run.position_of(command),
        supervisor: command.supervisor(),
        targets: targets
            .take(MAX_KILL_TARGETS)
            .map(|word| text::head(word, 100).to_owned())
            .collect(),
        succeeded: exit == Exit::Zero,
    }
}

/// The address that the command printed, or else the command itself if it gives a number.
fn pull_request(run: &Run<'_>, trace: &Trace<'_>, index: usize) -> Option<PullRequest> {
    let command = &run.script.commands[index];
    let position = run.position_of(command);
    let named = git::pull_request_number(command);
    // A pull request's description may link to others, and its own address comes last.
    let printed = git::pull_requests(trace.section(index))
        .filter(|(_, number)| named.is_none_or(|named| named == *number))
        .last();
    if let Some((address, number)) = printed {
        let (line, text) = run.cite(address)?;
        return Some(PullRequest { position, line, number, text });
    }
    if trace.exit(index) != Exit::Zero {
        return None;
    }
    Some(PullRequest { line: position.line, position, number: named?, text: run.quote(command) })
}

/// Marks the last attempt to merge a pull request as done, if this command shows that as merged.
fn confirm_merge(run: &Run<'_>, trace: &Trace<'_>, index: usize, effects: &mut [Effect]) {
    let views = rank(trace, index, |other| git::is_pull_request_verb(other, "view"));
    if views.count != 1 {
        return;
    }
    let Some(state) = git::merged_state(trace.section(index)) else {
        return;
    };
    let number = git::pull_request_number(&run.script.commands[index]);
    let merges_it = |command: &Command| {
        git::is_pull_request_verb(command, "merge") && git::pull_request_number(command) == number
    };
    // With no number it is the current branch's, which is the same only until more is done.
    let reach = if number.is_some() { MERGE_REACH } else { 1 };
    let merge = effects.iter_mut().rev().take(reach).find(|effect| {
        matches!(&effect.call, CallText::Command(line) if Script::parse(line).commands.iter().any(merges_it))
    });
    if let Some(merge) = merge.filter(|merge| merge.outcome == EffectOutcome::Unknown) {
        merge.outcome = EffectOutcome::Done;
        merge.evidence = run.cite(state);
    }
}
