//! Draws facts from one run of a shell line: checks, side effects, writes, and its failure.

use std::borrow::Cow;

use foldhash::HashSet;
use segue_session::{Actor, Line, Outcome, paths, text};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::trace::Trace;
use super::{branch, checks, effects, stashes};
use crate::facts::{Edit, Facts, Failure, Likeness, Position, Status, Success};
use crate::shell::{Command, Script, git, signs};

/// How much of a command is kept to quote it by.
const MAX_QUOTED_BYTES: usize = 600;

/// How many of a line's commands can count as retries of earlier failures.
const MAX_RETRIES_PER_LINE: usize = 6;

/// One run of a shell line, with its result.
pub(super) struct Run<'a> {
    pub(super) position: Position,
    pub(super) actor: Actor,
    pub(super) line: &'a str,
    pub(super) script: &'a Script,
    pub(super) folder: &'a str,
    /// Its last result, if it got one.
    pub(super) result: Option<(Line, Outcome)>,
    /// What it printed while it was still running.
    pub(super) polls: &'a [(Line, String)],
    /// An earlier result said that it was still running.
    pub(super) was_running: bool,
    pub(super) output: &'a str,
}

impl Run<'_> {
    pub(super) fn outcome(&self) -> Option<Outcome> {
        self.result.map(|(_, outcome)| outcome)
    }

    /// The position of one of the line's commands.
    pub(super) fn position_of(&self, command: &Command) -> Position {
        Position {
            sequence: (self.position.sequence.0, command.source.start),
            ..self.position.clone()
        }
    }

    pub(super) fn quote(&self, command: &Command) -> String {
        text::shortened(&self.line[command.source.clone()], MAX_QUOTED_BYTES)
    }

    pub(super) fn quote_line(&self) -> String {
        text::shortened(self.script.gist(self.line), MAX_QUOTED_BYTES)
    }

    /// A line of the output, with the result that holds it.
    pub(super) fn cite(&self, words: &str) -> Option<(Line, String)> {
        let poll =
            self.polls.iter().rfind(|(_, output)| output.contains(words)).map(|(line, _)| *line);
        Some((poll.or(self.result.map(|(line, _)| line))?, words.to_owned()))
    }

    /// As much of the output as is worth searching.
    fn searchable(&self, has_failed: bool) -> Cow<'_, str> {
        if !has_failed && !self.script.is_noteworthy() {
            return Cow::Borrowed("");
        }
        let is_hidden = self
            .script
            .commands
            .iter()
            .any(|command| command.check.is_some() && !command.flow.decides);
        let last =
            signs::searchable(self.output, if is_hidden { signs::THOROUGH } else { signs::ENDS });
        let polls = self.polls.iter().flat_map(|(_, output)| [output, "\n"]);
        if self.polls.is_empty() { last } else { polls.chain([&*last]).collect::<String>().into() }
    }
}

/// Adds the run's facts. `failed_before` holds the subcommands that have failed so far, since only
/// their successes matter.
pub(super) fn record(run: &Run<'_>, failed_before: &mut HashSet<u32>, facts: &mut Facts) {
    let script = run.script;
    // Where no exit code is recorded, a search that found nothing at least says next to nothing.
    let is_answer =
        |code: Option<i32>| script.answers_with(code) && (code.is_some() || run.output.len() <= 20);
    let has_failed = matches!(run.outcome(), Some(Outcome::Failed(code)) if !is_answer(code));
    let output = run.searchable(has_failed);

    let mut trace = Trace::of(script, run.outcome(), &output);
    let checks = checks::on_line(run, &mut trace);
    let has_failed_check = checks.iter().any(|check| check.status == Status::Failed);
    facts.checks.extend(checks);
    effects::record(run, &mut trace, facts);
    record_interventions(run, facts);
    record_writes(run, &trace, facts);
    stashes::record(run, &trace, facts);
    if run.actor == Actor::Subagent {
        return;
    }
    let Some((result, outcome)) = run.result else {
        return;
    };
    facts.git_branches.extend(branch::on_line(run, &trace, result));
    if has_failed && !has_failed_check {
        let likeness = likeness(script, script.working().next_back());
        failed_before.insert(likeness.similar);
        let command = run.quote_line();
        let error = signs::error(&output).and_then(|error| run.cite(error));
        facts.failures.push(Failure {
            line: run.position.line,
            result,
            command,
            outcome,
            error,
            cause: signs::cause(&output),
            likeness,
            only_looked: script.only_looks(),
        });
    } else if outcome == Outcome::Succeeded && !failed_before.is_empty() {
        let passed =
            script.working().filter(|command| command.flow.decides).take(MAX_RETRIES_PER_LINE);
        let retries = passed.filter(|command| failed_before.contains(&hash(command.subcommand())));
        facts.successes.extend(retries.map(|command| Success {
            line: run.position.line,
            likeness: likeness(script, Some(command)),
        }));
    }
}

fn record_writes(run: &Run<'_>, trace: &Trace<'_>, facts: &mut Facts) {
    let commands = &run.script.commands;
    let changes = |command: &Command| !command.writes.is_empty() || command.reshapes_tree();
    // If the line failed, the blame most likely lies with its first command that does something else.
    let done = match run.outcome() {
        Some(Outcome::Succeeded) => usize::MAX,
        Some(Outcome::Failed(_)) => {
            let suspect =
                run.script.working().find(|command| command.flow.decides && !changes(command));
            suspect.map_or(0, |command| command.source.start)
        }
        _ => 0,
    };
    for (index, command) in commands.iter().enumerate() {
        if command.source.start >= done {
            break;
        }
        facts.edits.extend(command.writes.iter().map(|(path, change)| Edit {
            position: run.position_of(command),
            path: paths::join(run.folder, path),
            change: *change,
            is_forced: command.is_forced(),
        }));
        if command.reshapes_tree() && !came_to_nothing(trace, index) {
            facts.upheavals.push((
                run.position_of(command),
                command.subcommand().collect::<Vec<_>>().join(" "),
            ));
        }
    }
}

/// Whether git says that it changed nothing, and can mean no other command than this one.
fn came_to_nothing(trace: &Trace<'_>, index: usize) -> bool {
    git::left_tree_alone(trace.section(index))
        && trace.neighbours(index).filter(|(_, command)| command.reshapes_tree()).count() == 1
}

/// Notes the first of each row of opaque commands, which is enough to order them among the checks.
fn record_interventions(run: &Run<'_>, facts: &mut Facts) {
    let rows = run.script.commands.split(|command| command.check.is_some());
    let firsts = rows.filter_map(|row| row.iter().find(|command| command.is_opaque()));
    facts.interventions.extend(firsts.map(|command| run.position_of(command).order()));
}

fn likeness(script: &Script, command: Option<&Command>) -> Likeness {
    let words = script.working().flat_map(|command| command.words.iter().map(String::as_str));
    Likeness { same: hash(words), similar: hash(command.into_iter().flat_map(Command::subcommand)) }
}

fn hash<'a>(words: impl IntoIterator<Item = &'a str>) -> u32 {
    words.into_iter().fold(0, |seed, word| xxh3_64_with_seed(word.as_bytes(), seed)) as u32
}
