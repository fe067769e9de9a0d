//! What a session did outside its working tree.

use foldhash::HashSet;

use super::Digest;
use crate::facts::{CallText, Effect, EffectOutcome, Kill, Process, PullRequest};
use crate::shell::Supervisor;

/// How many later calls a command that ends by itself is assumed to keep running for.
const CALLS_A_JOB_LASTS: usize = 15;

/// How many of the following kills a process is compared with.
const MAX_KILLS: usize = 20;

impl<'a> Digest<'a> {
    /// The side effects, oldest first, each with its outcome at the end of the session.
    pub(crate) fn effects(&self) -> Vec<(&'a Effect, EffectOutcome)> {
        let mut effects: Vec<&Effect> = self.facts.effects.iter().collect();
        effects.sort_by_key(|effect| &effect.position);
        let mut kills: Vec<&Kill> = self.facts.kills.iter().collect();
        kills.sort_by_key(|kill| &kill.position);
        let recent =
            self.facts.calls.iter().rev().nth(CALLS_A_JOB_LASTS).copied().unwrap_or_default();
        let mut started = HashSet::default();
        let mut outcomes = Vec::new();
        for effect in effects.into_iter().rev() {
            let Some(process) = effect.process else {
                outcomes.push((effect, effect.outcome));
                continue;
            };
            let is_restarted = !started.insert(&effect.call);
            let is_overdue = !process.serves && effect.position.line < recent;
            let later = &kills[kills.partition_point(|kill| kill.position < effect.position)..];
            let later = || later.iter().take(MAX_KILLS).filter(|kill| may_stop(kill, process));
            let outcome = match effect.outcome {
                EffectOutcome::Running if later().any(|kill| stops(kill, effect)) => {
                    EffectOutcome::Ended
                }
                // The agent stopped asking after an ordinary command, which is no side effect.
                EffectOutcome::Running if is_overdue && !process.is_detached => continue,
                EffectOutcome::Running
                    if is_overdue || is_restarted || later().next().is_some() =>
                {
                    EffectOutcome::Unknown
                }
                outcome => outcome,
            };
            outcomes.push((effect, outcome));
        }
        outcomes.reverse();
        outcomes
    }

    /// The pull request that the session last opened or worked on, by its address if it ever printed that.
    pub(crate) fn pull_request(&self) -> Option<&'a PullRequest> {
        let requests = &self.facts.pull_requests;
        let last = requests.iter().max_by_key(|request| &request.position)?;
        let same = requests.iter().filter(|request| request.number == last.number);
        same.max_by_key(|request| (request.text.starts_with("https://"), &request.position))
    }
}

fn may_stop(kill: &Kill, process: Process) -> bool {
    kill.supervisor == process.supervisor || kill.supervisor == Supervisor::None
}

/// Whether the kill succeeded, and names the process or is of a kind that needs no name.
fn stops(kill: &Kill, effect: &Effect) -> bool {
    let CallText::Command(command) = &effect.call else { return false };
    let is_own_line = kill.position.sequence.0 == effect.position.sequence.0;
    let names = |target: &String| match target.as_str() {
        "compose" | "services" | "stop" => false,
        "down" => command.contains("compose"),
        "$!" | "%1" | "%%" => is_own_line,
        name => name.len() > 2 && command.contains(name),
    };
    kill.succeeded && kill.targets.iter().any(names)
}
