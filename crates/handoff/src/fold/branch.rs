//! Works out which branch a shell line left each folder on.

use segue_session::{Line, NO_BRANCH, paths};

use super::commands::Run;
use super::trace::{Exit, Trace};
use crate::facts::ObservedBranch;
use crate::shell::git::{self, BranchUse};
use crate::shell::{EffectKind, signs};

/// The flags with which a short `git status` begins with the branch.
const SHOWS_BRANCH: [&str; 3] = ["-b", "-sb", "--branch"];

/// A command that switches or names a branch.
struct Step<'a> {
    /// Its index on the shell line.
    index: usize,
    folder: String,
    usage: BranchUse<'a>,
}

pub(super) fn on_line(run: &Run<'_>, trace: &Trace<'_>, line: Line) -> Vec<ObservedBranch> {
    let mut steps: Vec<Step<'_>> = Vec::new();
    for (index, command) in run.script.commands.iter().enumerate() {
        let Some(usage) = git::branch_use(command) else { continue };
        if !matches!(trace.exit(index), Exit::Nonzero(_)) && !trace.was_skipped(index) {
            steps.push(Step {
                index,
                folder: paths::join(run.folder, &git::folder(command)),
                usage,
            });
        }
    }
    let mut observed = Vec::new();
    for (at, Step { index, folder, usage }) in steps.iter().enumerate() {
        let command = &run.script.commands[*index];
        let is_sure = trace.exit(*index) == Exit::Zero;
        let output = trace.section(*index);
        // Git's words are this command's only if no other in its section could have printed them.
        let rivals = || {
            let others = steps.iter().enumerate().filter(move |(other, _)| *other != at);
            others.filter(|(_, step)| std::ptr::eq(trace.section(step.index), output))
        };
        let is_first = trace.neighbours(*index).all(|(other, _)| other >= *index);
        let is_alone = trace.neighbours(*index).count() == 1;
        let is_switch = |usage| matches!(usage, BranchUse::Switches(_) | BranchUse::MaySwitch);
        let stays_here = rivals().all(|(_, step)| step.folder == *folder);
        let name = match *usage {
            BranchUse::AddsWorktree { folder: added, branch } => {
                let folder = paths::join(folder, added);
                let name = Some(branch.to_owned());
                observed.push(ObservedBranch { line, folder, name });
                continue;
            }
            BranchUse::Switches(name) if is_sure => Some(name),
            BranchUse::Switches(_) | BranchUse::MaySwitch => {
                let said: Vec<Option<&str>> = git::switches(output).collect();
                let switches = || rivals().filter(|(_, step)| is_switch(step.usage));
                if said.len() == switches().count() + 1 {
                    said[switches().filter(|(other, _)| *other < at).count()]
                } else if restores_files(output) {
                    continue;
                } else {
                    None
                }
            }
            BranchUse::Script { is_for_branches } => {
                let Some(name) = git::switches(output).flatten().last() else { continue };
                if rivals().any(|(_, step)| is_switch(step.usage)) {
                    continue;
                }
                // Any other script may have been in another repository at the time.
                if is_for_branches { Some(name) } else { None }
            }
            _ if !stays_here => continue,
            // What was named before a switch on the same line is out of date.
            _ if rivals().any(|(_, step)| is_switch(step.usage))
                && rivals().any(|(other, step)| other < at && step.usage == BranchUse::Tells) =>
            {
                continue;
            }
            BranchUse::Tells => {
                let has_push = command.effect == Some(EffectKind::Push);
                // A branch with no upstream looks like a heading, so only its place tells it from one.
                let heading = if is_first { signs::telling_lines(output).next() } else { None };
                let untracked = heading.and_then(|line| line.strip_prefix("## "));
                match (git::told_branch(output, has_push), untracked) {
                    (Some(name), _) => name,
                    (None, Some(name)) if command.has(&SHOWS_BRANCH) && !name.contains(' ') => {
                        Some(name)
                    }
                    _ => continue,
                }
            }
            BranchUse::Lists => match git::listed_branch(output) {
                Some(name) if is_alone => name,
                _ => continue,
            },
            BranchUse::Prints => {
                let mut lines = signs::telling_lines(output);
                // On a detached HEAD it prints nothing, and the next command's line comes first.
                match lines.next().filter(|name| is_first && !name.contains(' ')) {
                    Some(name) if is_alone || name.contains(['/', '-']) || name == "main" => {
                        Some(name)
                    }
                    _ => continue,
                }
            }
        };
        let name = name.filter(|name| *name != NO_BRANCH).map(str::to_owned);
        observed.push(ObservedBranch { line, folder: folder.clone(), name });
    }
    observed
}

/// Whether `git checkout NAME` turned out to be about a file.
fn restores_files(output: &str) -> bool {
    output.lines().any(|line| line.starts_with("Updated ") && line.contains(" path"))
}
