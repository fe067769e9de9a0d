//! Works out, for each command on a shell line, how it exited and which part of the output is its own.
//!
//! A line has one exit code. The rest follows from what the line printed: `a && echo done` shows that
//! `a` passed, `echo $?` gives a code, and any `echo` divides the output into sections.

use std::ops::Range;

use segue_session::Outcome;

use crate::shell::{Command, EffectKind, Joint, Script, git};

/// How many `echo` commands divide an output, which bounds the passes over it.
const MAX_ECHOES: usize = 16;

/// How one command exited.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Exit {
    Zero,
    /// A failure, with the code if it is recorded.
    Nonzero(Option<i32>),
    Unknown,
}

/// The exit and the part of the output of each command on a shell line.
pub(super) struct Trace<'a> {
    commands: &'a [Command],
    output: &'a str,
    exits: Vec<Exit>,
    /// For each command, the part of the output between the nearest `echo` lines around it.
    sections: Vec<Range<usize>>,
}

impl<'a> Trace<'a> {
    pub(super) fn of(script: &'a Script, outcome: Option<Outcome>, output: &'a str) -> Self {
        let commands = &script.commands[..];
        let mut trace = Self {
            commands,
            output,
            exits: vec![Exit::Unknown; commands.len()],
            sections: vec![0..output.len(); commands.len()],
        };
        if outcome == Some(Outcome::Succeeded) {
            for index in (0..commands.len()).filter(|&index| commands[index].flow.decides) {
                trace.exits[index] = Exit::Zero;
            }
        }
        if commands.len() > 1 && !output.is_empty() {
            trace.read_echoes();
            trace.read_commit();
        }
        if let Some(Outcome::Failed(code)) = outcome {
            let suspects = (0..commands.len()).filter(|&index| commands[index].flow.decides);
            trace.blame(suspects, code);
        }
        trace
    }

    pub(super) fn exit(&self, index: usize) -> Exit {
        self.exits[index]
    }

    pub(super) fn section(&self, index: usize) -> &'a str {
        &self.output[self.sections[index].clone()]
    }

    /// The output from this command's section on.
    pub(super) fn rest(&self, index: usize) -> &'a str {
        &self.output[self.sections[index].start..]
    }

    /// The commands that may have printed in this one's section, itself included.
    pub(super) fn neighbours(&self, index: usize) -> impl Iterator<Item = (usize, &'a Command)> {
        self.commands.iter().enumerate().filter(move |(other, command)| {
            self.sections[*other] == self.sections[index] && !command.is_plumbing
        })
    }

    /// Whether nothing that follows it prints in its section, so that the section's last line is its own.
    pub(super) fn speaks_last(&self, index: usize) -> bool {
        self.neighbours(index).all(|(other, command)| other <= index || command.flow.reads_pipe)
    }

    /// Notes that a command ran, and so that those before it in a chain of `&&` passed.
    pub(super) fn note_ran(&mut self, index: usize) {
        let mut start = self.pipeline_start(index);
        while start > 0 && self.commands[start - 1].flow.joint == Joint::And {
            let pipeline = self.pipeline_start(start - 1)..start;
            if self.commands[pipeline.start].flow.is_conditional {
                return;
            }
            start = pipeline.start;
            for earlier in pipeline.filter(|&at| self.commands[at].flow.decides_pipeline) {
                self.exits[earlier] = Exit::Zero;
            }
        }
    }

    /// Notes that a command's own output reports a failure.
    pub(super) fn note_failed(&mut self, index: usize) {
        if self.exits[index] == Exit::Unknown {
            self.exits[index] = Exit::Nonzero(None);
        }
    }

    /// Whether a failure earlier in its chain of `&&` kept it from running.
    pub(super) fn was_skipped(&self, index: usize) -> bool {
        let start = self.pipeline_start(index);
        (self.chain_start(index)..start).any(|earlier| {
            matches!(self.exits[earlier], Exit::Nonzero(_))
                && self.commands[earlier].flow.decides_pipeline
        })
    }

    fn pipeline_start(&self, index: usize) -> usize {
        self.commands[..=index].iter().rposition(|command| !command.flow.reads_pipe).unwrap_or(0)
    }

    fn chain_start(&self, index: usize) -> usize {
        let ends_chain =
            |command: &Command| !matches!(command.flow.joint, Joint::And | Joint::Pipe);
        self.commands[..index].iter().rposition(ends_chain).map_or(0, |end| end + 1)
    }

    /// Pins a failure on the one command among the suspects that could have caused it, if only one could.
    fn blame(&mut self, suspects: impl Iterator<Item = usize>, code: Option<i32>) {
        let suspects: Vec<usize> = suspects
            .filter(|&index| !self.commands[index].is_plumbing && self.exits[index] != Exit::Zero)
            .collect();
        if let [only] = suspects[..] {
            self.exits[only] = Exit::Nonzero(code);
        }
    }

    /// Notes the exit code of the chain that ends with this command.
    fn note_chain_exit(&mut self, last: usize, code: Option<i32>) {
        let commands = self.commands;
        if commands[self.chain_start(last)].flow.is_conditional {
            return;
        }
        if code == Some(0) {
            self.exits[last] = Exit::Zero;
            return self.note_ran(last);
        }
        let chain = self.chain_start(last)..=last;
        self.blame(chain.filter(|&index| commands[index].flow.decides_pipeline), code);
    }

    fn read_echoes(&mut self) {
        let echoes = self.commands.iter().enumerate();
        let echoes = echoes.filter_map(|(index, command)| Some((index, Echo::of(command)?)));
        let echoes: Vec<(usize, Echo)> = echoes.take(MAX_ECHOES).collect();
        let mut previous = 0;
        let mut cursor = 0;
        for (index, echo) in &echoes {
            // Where several print the same, they are told apart only if every one of them ran.
            let alike = echoes.iter().filter(|(_, other)| other.start == echo.start);
            let found: Vec<Range<usize>> = echo.lines_in(self.output).collect();
            let nth = alike.clone().take_while(|(other, _)| other < index).count();
            if found.len() != alike.count() || found[nth].start < cursor {
                continue;
            }
            let line = found[nth].clone();
            self.sections[previous..*index].fill(cursor..line.start);
            previous = *index;
            cursor = line.end;
            self.note_ran(*index);
            if let Some(before) = index.checked_sub(1) {
                self.read_echo(echo, &self.output[line], before);
            }
        }
        self.sections[previous..].fill(cursor..self.output.len());
    }

    /// Draws what an `echo` that printed `line` shows of the command before it.
    fn read_echo(&mut self, echo: &Echo, line: &str, before: usize) {
        let printed = line.trim().strip_prefix(&echo.start).unwrap_or_default();
        let code = printed.split(|c: char| !c.is_ascii_digit()).next().and_then(|n| n.parse().ok());
        match (echo.reports, code, self.commands[before].flow.joint) {
            (Reports::Status, Some(code), Joint::Sequence | Joint::Or) => {
                self.note_chain_exit(before, Some(code))
            }
            (Reports::PipeStatus, Some(code), Joint::Sequence) => {
                // Anywhere later in a chain, the pipeline may have been skipped.
                let start = self.pipeline_start(before);
                let chain = self.chain_start(before)..start;
                if code == 0 {
                    self.exits[start] = Exit::Zero;
                } else if self.commands[chain].iter().all(|command| command.is_plumbing) {
                    self.exits[start] = Exit::Nonzero(Some(code));
                }
            }
            (_, _, Joint::Or) => self.note_chain_exit(before, None),
            _ => {}
        }
    }

    fn read_commit(&mut self) {
        let is_commit = |index: &usize| self.commands[*index].effect == Some(EffectKind::Commit);
        let commits: Vec<usize> = (0..self.commands.len()).filter(is_commit).collect();
        if !commits.is_empty() && git::commits(self.output).count() == commits.len() {
            for commit in commits {
                self.exits[commit] = Exit::Zero;
                self.note_ran(commit);
            }
        }
    }
}

/// An `echo` whose line can be found in the output.
struct Echo {
    /// Its text, up to the first variable.
    start: String,
    reports: Reports,
}

/// What an `echo` prints after its fixed text.
#[derive(Clone, Copy, PartialEq)]
enum Reports {
    /// It has no variable.
    Nothing,
    /// The exit code of what came before it.
    Status,
    /// That of the first command in the pipeline before it.
    PipeStatus,
    Other,
}

impl Echo {
    fn of(command: &Command) -> Option<Self> {
        let text = command.echoes()?;
        let (start, variable) = text.split_at(text.find('$').unwrap_or(text.len()));
        let is_any = |names: &[&str]| names.iter().any(|name| variable.starts_with(name));
        let reports = match variable {
            "" => Reports::Nothing,
            _ if is_any(&["$?", "${?}"]) => Reports::Status,
            _ if is_any(&[
                "${PIPESTATUS[0]}",
                "${pipestatus[1]}",
                "$pipestatus[1]",
                "$LASTEXITCODE",
            ]) =>
            {
                Reports::PipeStatus
            }
            _ => Reports::Other,
        };
        let can_be_found =
            !start.is_empty() || matches!(reports, Reports::Status | Reports::PipeStatus);
        if !can_be_found {
            return None;
        }
        Some(Self { start: start.to_owned(), reports })
    }

    fn lines_in(&self, output: &str) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        output.split_inclusive('\n').filter_map(move |line| {
            end += line.len();
            let rest = line.trim().strip_prefix(&self.start)?;
            let is_match = match self.reports {
                Reports::Nothing => rest.is_empty(),
                _ if self.start.is_empty() => rest.parse::<u8>().is_ok(),
                _ => true,
            };
            if is_match { Some(end - line.len()..end) } else { None }
        })
    }
}
