//! One command of a shell line, and what it is for.

use std::ops::Range;

use segue_session::{Change, paths};
use serde::{Deserialize, Serialize};

use super::classify::Role;
use super::lex::Simple;
use super::{
    CheckKinds, CheckScope, EffectKind, Flow, Supervisor, checks, classify, effects, program, scope,
};

/// One command of a shell line, classified.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Command {
    /// Where it stands in the line, without variable assignments before it or redirections after it.
    pub(crate) source: Range<usize>,
    /// From the program on, without wrappers such as `sudo`, `timeout` and `npx`.
    pub(crate) words: Vec<String>,
    assignments: Vec<String>,
    /// Where it runs, as far as `cd` shows: absolute, or relative to where the line started.
    pub(crate) folder: String,
    pub(crate) flow: Flow,
    /// It cannot fail in a way that matters, or only passes output along.
    pub(crate) is_plumbing: bool,
    /// It only looks at things.
    pub(crate) looks: bool,
    pub(crate) check: Option<CheckKinds>,
    /// The file that a check's output is sent to.
    pub(crate) log: Option<String>,
    pub(crate) effect: Option<EffectKind>,
    /// The files that it names as its targets, from where the line started.
    pub(crate) writes: Vec<(String, Change)>,
}

impl Command {
    /// Whether it runs the program with this name, from whatever folder.
    pub(crate) fn runs(&self, program: &str) -> bool {
        segue_session::paths::name(&self.words[0]).trim_end_matches(".exe") == program
    }

    pub(super) fn new(simple: Simple, flow: Flow, folder: &str) -> Self {
        let Simple { source, words, assignments, redirected_to, .. } = simple;
        let role = classify::role(&words);
        let is_plumbing = role == Role::Plumbing || (flow.reads_pipe && role != Role::Query);
        let looks = matches!(role, Role::Query | Role::Look);
        let (check, effect) = match flow.in_background {
            true if !is_plumbing => (None, Some(EffectKind::Process)),
            // Most commands are of these kinds, and are spared the longer tables.
            _ if role != Role::Other => (None, None),
            _ => (checks::kinds(&words), effects::kind(&words)),
        };
        // What a check or a server prints is a log, not work.
        let is_log = check.is_some() || flow.in_background;
        let redirected = if is_log { &[][..] } else { &redirected_to };
        let writes = redirected
            .iter()
            .map(|path| (path.as_str(), Change::Written))
            .chain(classify::writes(&words))
            .filter(|(path, _)| is_literal_file(path) && !folder.contains('$'))
            .map(|(path, change)| (paths::join(folder, path), change))
            .collect();
        let log =
            redirected_to.into_iter().find(|path| check.is_some() && !path.starts_with("/dev/"));
        let folder = folder.to_owned();
        Self {
            source,
            words,
            assignments,
            folder,
            flow,
            is_plumbing,
            looks,
            check,
            log,
            effect,
            writes,
        }
    }

    /// Whether it may do anything at all: change files, repair the environment, or run a check
    /// unseen.
    pub(crate) fn is_opaque(&self) -> bool {
        !self.is_plumbing && self.check.is_none() && !self.looks && self.words[0] != "git"
    }

    /// Whether it is of a kind that goes on until it is stopped.
    pub(crate) fn serves(&self) -> bool {
        effects::serves(&self.words)
    }

    /// Whether it compiles the code before it tests or lints it.
    pub(crate) fn compiles(&self) -> bool {
        checks::Ecosystem::of(&self.words).compiles()
    }

    pub(crate) fn kills(&self) -> bool {
        effects::kills(&self.words)
    }

    pub(crate) fn supervisor(&self) -> Supervisor {
        effects::supervisor(&self.words)
    }

    /// The first three operands, padded with empty ones.
    pub(crate) fn operands(&self) -> [&str; 3] {
        program::operands(&self.words)
    }

    pub(crate) fn has(&self, words: &[&str]) -> bool {
        program::has(&self.words, words)
    }

    /// The line that it prints, if it is an `echo` whose output is shown.
    pub(crate) fn echoes(&self) -> Option<String> {
        let is_echo = matches!(self.words[0].as_str(), "echo" | "Write-Host" | "Write-Output");
        if !is_echo || !self.flow.filter.keeps_all() {
            return None;
        }
        let words = self.words[1..].iter().skip_while(|word| *word == "-e");
        let text = words.map(String::as_str).collect::<Vec<_>>().join(" ");
        Some(text.replace("\\n", "").trim().to_owned())
    }

    pub(crate) fn is_quiet(&self) -> bool {
        self.words.iter().any(|word| word.starts_with("-q") || word == "--quiet")
    }

    /// The program and the words that choose what it does, such as `gh pr create`.
    pub(crate) fn subcommand(&self) -> impl Iterator<Item = &str> {
        let depth =
            if self.words.iter().take(2).any(|word| word == "gh" || word == "run") { 3 } else { 2 };
        let rest = self.words[1..].iter().map(String::as_str).filter(|word| !word.starts_with('-'));
        let program = paths::name(&self.words[0]);
        let program = if program.starts_with("python") { "python" } else { program };
        std::iter::once(program).chain(rest).take(depth)
    }

    pub(crate) fn scope(&self) -> CheckScope {
        CheckScope::of(&self.words, &self.assignments)
    }

    /// The names of the variables that are set for it and may change its result.
    pub(crate) fn variables(&self) -> Vec<String> {
        let telling = self.assignments.iter().filter(|word| !scope::is_incidental(word));
        telling.map(|word| scope::name(word).to_owned()).collect()
    }

    /// Whether it lists the files that it objects to and exits with 0 all the same, as `gofmt -l` does.
    pub(crate) fn only_lists_faults(&self) -> bool {
        self.check == Some(CheckKinds::FORMAT) && self.has(&["-l"])
    }

    /// The names that it picks lines by, if it is a `grep` for some subject rather than for results.
    pub(crate) fn searched_names(&self) -> Vec<String> {
        const RESULTS: [&str; 7] = ["err", "fail", "warn", "pass", "ok", "ts", "result"];
        let is_inverted = self.words.iter().any(|word| word.starts_with('-') && word.contains('v'));
        if !matches!(self.words[0].as_str(), "grep" | "egrep" | "rg") || is_inverted {
            return Vec::new();
        }
        let alternatives = self.operands()[0].split('|');
        let names: Vec<String> =
            alternatives.map(|name| name.replace('\\', "").to_ascii_lowercase()).collect();
        let is_name = |name: &String| {
            name.contains(char::is_alphabetic)
                && !name.contains(['*', '[', '(', '^', '$', ' '])
                && !RESULTS.iter().any(|result| name.starts_with(result))
        };
        if names.iter().all(is_name) { names } else { Vec::new() }
    }

    pub(crate) fn reshapes_tree(&self) -> bool {
        !self.looks && classify::reshapes_tree(&self.words)
    }

    /// Whether it would succeed on a folder, or on a file that is not there, as `rm -rf` does.
    pub(crate) fn is_forced(&self) -> bool {
        self.words[0] == "rm" && self.words.iter().any(|word| word.starts_with('-'))
    }
}

fn is_literal_file(path: &str) -> bool {
    let is_sink =
        path.starts_with("/dev/") || path.eq_ignore_ascii_case("nul") || path.ends_with(".log");
    let is_name = path.contains(char::is_alphabetic)
        && !path.contains(['$', '*', '?', '{', '`', '(', '\n', '=']);
    is_name && !is_sink && !path.ends_with('/')
}
