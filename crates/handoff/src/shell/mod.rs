//! What a shell line does, and what its output says of how that went.
//!
//! [`Script::parse`] splits a line into commands and says of each whether it is a check, a side
//! effect or a write, and whether its exit code reaches the end of the line.

mod classify;
mod lex;
mod scope;
pub(crate) mod signs;

use std::ops::Range;

use segue_session::{Change, paths};
use serde::{Deserialize, Serialize};

pub(crate) use classify::{CheckKinds, EffectKind};
use lex::{Joint, Simple};
pub(crate) use scope::Scope;

/// How many times `sh -c` is looked into.
const MAX_NESTING: usize = 2;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Script {
    pub(crate) commands: Vec<Command>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Command {
    /// Where it stands in the line, without variable assignments before it or redirections after it.
    pub(crate) source: Range<usize>,
    /// From the program on, without wrappers such as `sudo`, `timeout` and `npx`.
    pub(crate) words: Vec<String>,
    assignments: Vec<String>,
    /// Where it runs, as far as `cd` shows: absolute, or relative to where the line started.
    pub(crate) folder: String,
    /// If it fails, so does the line.
    pub(crate) decides: bool,
    /// Its output goes through a filter that may drop a failure: `head` or `grep`, but not `tail`.
    pub(crate) filtered: bool,
    /// It cannot fail in a way that matters, or only passes output along.
    is_plumbing: bool,
    pub(crate) check: Option<CheckKinds>,
    pub(crate) effect: Option<EffectKind>,
    /// The files that it names as its targets, from where the line started.
    pub(crate) writes: Vec<(String, Change)>,
}

impl Script {
    pub(crate) fn parse(line: &str) -> Self {
        Self::nested(line, 0)
    }

    fn nested(line: &str, depth: usize) -> Self {
        let simples = lex::split(line);
        let sets = |option: fn(&str) -> bool| {
            simples.iter().any(|simple| {
                simple.program() == "set" && simple.words.iter().any(|word| option(word))
            })
        };
        let stops_on_error = sets(|word| word.starts_with('-') && word.contains('e'));
        let pipes_fail = sets(|word| word == "pipefail");

        // From the end backwards: whether a failure here survives all that follows.
        let mut flows = vec![(true, false); simples.len()];
        for (index, simple) in simples.iter().enumerate().rev() {
            let (next_decides, next_filtered) =
                flows.get(index + 1).copied().unwrap_or((true, false));
            let next = simples.get(index + 1);
            flows[index] = match simple.joint {
                Joint::Background | Joint::Or => (false, false),
                Joint::Pipe => {
                    (pipes_fail && next_decides, next_filtered || next.is_some_and(drops_lines))
                }
                Joint::Sequence => (stops_on_error || next.is_none(), false),
                // A failure skips the whole pipeline after `&&`, so that pipeline's end is what matters.
                Joint::And => {
                    let end =
                        (index + 1..simples.len()).find(|&at| simples[at].joint != Joint::Pipe);
                    (end.is_none_or(|end| flows[end].0), false)
                }
            };
        }

        let (mut commands, mut folder, mut previous) =
            (Vec::with_capacity(simples.len()), String::new(), Joint::Sequence);
        for (simple, (decides, filtered)) in simples.into_iter().zip(flows) {
            let Simple { source, words, assignments, redirected_to, joint, is_condition } = simple;
            let decides = decides && !is_condition && previous != Joint::Or;
            let in_background =
                joint == Joint::Background || words.first().is_some_and(|word| word == "nohup");
            let words = classify::unwrap(words);
            if let [program, target] = &words[..]
                && matches!(program.as_str(), "cd" | "pushd" | "Set-Location")
            {
                folder = paths::join(&folder, target);
            }
            if let Some(inner) =
                classify::inner_line(&words).filter(|_| depth < MAX_NESTING && !in_background)
            {
                commands.extend(Script::nested(inner, depth + 1).commands.into_iter().map(
                    |inner| {
                        Command {
                            source: source.clone(),
                            folder: paths::join(&folder, &inner.folder),
                            decides: decides && inner.decides,
                            filtered: filtered || inner.filtered,
                            writes: inner
                                .writes
                                .iter()
                                .map(|(path, change)| (paths::join(&folder, path), *change))
                                .collect(),
                            ..inner
                        }
                    },
                ));
            } else {
                let check = classify::check(&words).filter(|_| !in_background);
                let effect =
                    classify::effect(&words).or(in_background.then_some(EffectKind::Process));
                // What a check or a server prints is a log, not work.
                let redirected = redirected_to.iter().filter(|_| check.is_none() && !in_background);
                let targets = redirected
                    .map(|path| (path.as_str(), Change::Written))
                    .chain(classify::writes(&words));
                let targets =
                    targets.filter(|(path, _)| is_literal_file(path) && !folder.contains('$'));
                let writes =
                    targets.map(|(path, change)| (paths::join(&folder, path), change)).collect();
                let is_plumbing = classify::is_plumbing(&words)
                    || (previous == Joint::Pipe && !classify::is_query(&words));
                commands.push(Command {
                    source,
                    words,
                    assignments,
                    folder: folder.clone(),
                    decides,
                    filtered,
                    is_plumbing,
                    check,
                    effect,
                    writes,
                });
            }
            previous = joint;
        }
        Self { commands }
    }

    /// The commands that do more than prepare for the others.
    pub(crate) fn working(&self) -> impl DoubleEndedIterator<Item = &Command> {
        self.commands.iter().filter(|command| !command.is_plumbing)
    }

    /// The line from its first working command on.
    pub(crate) fn gist<'a>(&self, line: &'a str) -> &'a str {
        &line[self.working().next().map_or(0, |command| command.source.start)..]
    }

    /// Whether its output matters even if it succeeds. Most commands only read files.
    pub(crate) fn is_noteworthy(&self) -> bool {
        self.commands.iter().any(|command| {
            command.check.is_some() || command.effect.is_some() || command.tells_branch()
        })
    }

    /// Whether what it prints is a handoff from segue, though perhaps only the start of one.
    pub(crate) fn prints_handoff(&self) -> bool {
        let is = |command: &Command, program| {
            paths::name(&command.words[0]).trim_end_matches(".exe") == program
        };
        let mut working = self.working();
        working.next().is_some_and(|command| {
            command.words.iter().take(4).any(|word| word == "handoff") && is(command, "segue")
        }) && working.all(|command| is(command, "head") && command.words.len() <= 3)
    }

    /// Whether this exit code is an answer rather than a failure, as 1 from `grep` is.
    pub(crate) fn answers_with(&self, code: Option<i32>) -> bool {
        let last = self.working().rfind(|command| command.decides);
        matches!(code, Some(1) | None)
            && last.is_some_and(|command| classify::is_query(&command.words))
    }

    /// Whether it only looks at things.
    pub(crate) fn only_looks(&self) -> bool {
        self.working().all(|command| classify::looks(&command.words))
    }
}

impl Command {
    /// The branch that it switches to.
    pub(crate) fn new_branch(&self) -> Option<&str> {
        classify::new_branch(&self.words)
    }

    /// Whether git will name the branch of the folder that it runs in.
    pub(crate) fn tells_branch(&self) -> bool {
        matches!(&self.words[..], [git, verb, ..] if git == "git" && ["status", "commit", "checkout", "switch"].contains(&&**verb))
    }

    pub(crate) fn is_quiet(&self) -> bool {
        self.words.iter().any(|word| word.starts_with("-q") || word == "--quiet")
    }

    /// The program and the words that choose what it does, such as `gh pr create`.
    pub(crate) fn subcommand(&self) -> impl Iterator<Item = &str> {
        let depth =
            if self.words.iter().take(2).any(|word| word == "gh" || word == "run") { 3 } else { 2 };
        self.words.iter().map(String::as_str).filter(|word| !word.starts_with('-')).take(depth)
    }

    pub(crate) fn scope(&self) -> Scope {
        Scope::of(&self.words, &self.assignments)
    }

    pub(crate) fn reshapes_tree(&self) -> bool {
        classify::reshapes_tree(&self.words)
    }

    /// Whether it would succeed on a folder, or on a file that is not there, as `rm -rf` does.
    pub(crate) fn is_forced(&self) -> bool {
        self.words[0] == "rm" && self.words.iter().any(|word| word.starts_with('-'))
    }
}

fn drops_lines(filter: &Simple) -> bool {
    !matches!(filter.program(), "tail" | "tee" | "cat" | "Out-String")
        && !filter.words.iter().any(|word| word == "-Last")
}

fn is_literal_file(path: &str) -> bool {
    let is_sink =
        path.starts_with("/dev/") || path.eq_ignore_ascii_case("nul") || path.ends_with(".log");
    let is_name = path.contains(char::is_alphabetic)
        && !path.contains(['$', '*', '?', '{', '`', '(', '\n', '=']);
    is_name && !is_sink && !path.ends_with('/')
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each check on the line, with `?` if its exit code is hidden.
    fn checks(line: &str) -> Vec<String> {
        let commands = Script::parse(line).commands;
        let checks = commands.iter().filter(|command| command.check.is_some());
        checks
            .map(|command| {
                format!(
                    "{}{}",
                    &line[command.source.clone()],
                    if command.decides { "" } else { "?" }
                )
            })
            .collect()
    }

    #[test]
    fn an_exit_code_is_hidden_by_what_follows() {
        assert_eq!(checks("cd x && cargo test 2>&1 | tail"), ["cargo test?"]);
        assert_eq!(checks("cargo build && cargo test > out.txt"), ["cargo build", "cargo test"]);
        assert_eq!(checks("cargo build && cargo test | tail -5"), ["cargo build", "cargo test?"]);
        assert_eq!(checks("pytest || true"), ["pytest?"]);
        assert_eq!(checks("npm test && echo ok || echo no"), ["npm test?"]);
        assert_eq!(checks("go vet ./...; go test ./...\n"), ["go vet ./...?", "go test ./..."]);
        assert_eq!(checks("set -euo pipefail\nmake test | tee log\necho done"), ["make test"]);
        assert_eq!(checks("if cargo test; then echo ok; fi"), ["cargo test?"]);
    }

    #[test]
    fn checks_are_found_behind_wrappers() {
        for line in [
            "timeout 60 uv run python -m pytest -q",
            "pnpm --filter api run test:unit",
            "npx -y tsc --noEmit",
            "bash -lc 'cd api && cargo +nightly clippy'",
            "sh scripts/lint.sh",
            r".\gradlew.bat :app:test",
            "bundle exec rspec",
            "cargo fmt --all -- --check",
        ] {
            assert_eq!(checks(line), [line]);
        }
        assert_eq!(checks("CI=1 npm test"), ["npm test"]);
    }

    #[test]
    fn words_that_only_mention_a_check_are_not_one() {
        for line in [
            "echo 'cargo test' # && cargo test",
            "git commit -m \"$(cat <<'EOF'\nIt's (so) \"done\"\ncargo test\nEOF\n)\"",
            "cat > run.sh <<EOF\nnpm test\nEOF",
            "grep -r pytest .",
            "test -f a.txt",
            "npm install jest",
            "pytest --version",
            "cargo fmt",
        ] {
            assert_eq!(checks(line), [""; 0], "{line}");
        }
    }

    #[test]
    fn writes_are_named_from_where_the_line_started() {
        let writes = |line| {
            let commands = Script::parse(line).commands;
            commands
                .into_iter()
                .flat_map(|command| command.writes)
                .map(|(path, _)| path)
                .collect::<Vec<_>>()
        };
        assert_eq!(writes("cd src && sed -i '' -e 's/a/b/' a.rs b.rs"), ["src/a.rs", "src/b.rs"]);
        assert_eq!(writes("cat > notes.md <<EOF\na > b\nEOF"), ["notes.md"]);
        assert_eq!(writes("ls 2>/dev/null >$OUT; sed -n 1p a.rs; cargo test > out.txt"), [""; 0]);
    }
}
