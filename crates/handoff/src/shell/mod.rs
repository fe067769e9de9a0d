//! What a shell line does, and what its output says of how that went.
//!
//! [`Script::parse`] splits a line into commands and says of each whether it is a check, a side
//! effect or a write, and whether its exit code reaches the end of the line.

mod checks;
mod classify;
mod command;
mod effects;
mod flow;
pub(crate) mod git;
mod lex;
mod program;
pub(crate) mod replies;
pub(crate) mod requests;
mod scope;
pub(crate) mod signs;
pub(crate) mod summaries;

pub(crate) use checks::CheckKinds;
pub(crate) use command::Command;
pub(crate) use effects::{EffectKind, Supervisor, tool_publishes};
pub(crate) use flow::Flow;
pub(crate) use lex::Joint;
pub(crate) use scope::CheckScope;
use segue_session::paths;
use serde::{Deserialize, Serialize};

/// How many times `sh -c` is looked into.
const MAX_NESTING: usize = 2;

/// How many of the variables that a line exports are noted for its commands.
const MAX_VARIABLES: usize = 8;

/// A parsed shell line.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Script {
    pub(crate) commands: Vec<Command>,
}

impl Script {
    pub(crate) fn parse(line: &str) -> Self {
        Self::nested(line, 0)
    }

    fn nested(line: &str, depth: usize) -> Self {
        let simples = lex::split(line);
        let flows = flow::of(&simples);
        let mut commands = Vec::with_capacity(simples.len());
        let mut folder = String::new();
        let mut outer_folders = Vec::new();
        let mut pushed_folders = Vec::new();
        let mut exported: Vec<String> = Vec::new();
        for (mut simple, flow) in simples.into_iter().zip(flows) {
            outer_folders.extend(std::iter::repeat_n(&folder, simple.opens).cloned());
            let closes = simple.closes;
            if matches!(simple.program(), "export" | "env") {
                let variables = simple.words[1..].iter().take_while(|word| word.contains('='));
                let list =
                    if simple.program() == "env" { &mut simple.assignments } else { &mut exported };
                list.extend(variables.take(MAX_VARIABLES.saturating_sub(list.len())).cloned());
            }
            simple.assignments.extend_from_slice(&exported);
            simple.words = program::unwrap(simple.words);
            match &simple.words[..] {
                [program, target] if matches!(program.as_str(), "cd" | "Set-Location") => {
                    folder = paths::join(&folder, target)
                }
                [program, target] if matches!(program.as_str(), "pushd" | "Push-Location") => {
                    pushed_folders.push(folder.clone());
                    folder = paths::join(&folder, target);
                }
                [program] if matches!(program.as_str(), "popd" | "Pop-Location") => {
                    folder = pushed_folders.pop().unwrap_or_default()
                }
                _ => {}
            }
            match program::inner_line(&simple.words) {
                Some(inner) if depth < MAX_NESTING && !flow.in_background => {
                    let inner = Script::nested(inner, depth + 1).commands;
                    let last = inner.len().saturating_sub(1);
                    commands.extend(inner.into_iter().enumerate().map(|(index, mut command)| {
                        command.flow.nest_in(&flow, index == last);
                        command.source = simple.source.clone();
                        command.folder = paths::join(&folder, &command.folder);
                        for (path, _) in &mut command.writes {
                            *path = paths::join(&folder, path);
                        }
                        command
                    }));
                }
                _ => commands.push(Command::new(simple, flow, &folder)),
            }
            // A `cd` in a subshell ends with it.
            let still_open = outer_folders.len().saturating_sub(closes);
            if let Some(outer) = outer_folders.drain(still_open..).next() {
                folder = outer;
            }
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
            command.check.is_some()
                || command.effect.is_some()
                || git::branch_use(command).is_some()
                || git::works_on_pull_request(command)
                || git::is_pull_request_verb(command, "view")
                || (command.words[0] == "git" && command.reshapes_tree())
        })
    }

    /// Whether any of its commands is segue.
    pub(crate) fn runs_segue(&self) -> bool {
        self.commands.iter().any(|command| command.runs("segue"))
    }

    /// Whether what it prints is a handoff from segue, though perhaps only the start of one.
    pub(crate) fn prints_handoff(&self) -> bool {
        let mut working = self.working();
        working.next().is_some_and(|command| {
            command.words.iter().take(4).any(|word| word == "handoff") && command.runs("segue")
        }) && working.all(|command| command.runs("head") && command.words.len() <= 3)
    }

    /// Whether this exit code is an answer rather than a failure, as 1 from `grep` is.
    pub(crate) fn answers_with(&self, code: Option<i32>) -> bool {
        let last = self.working().rfind(|command| command.flow.decides);
        matches!(code, Some(1) | None)
            && last.is_some_and(|command| classify::role(&command.words) == classify::Role::Query)
    }

    /// The file whose end it prints, if that is all it does.
    pub(crate) fn printed_file(&self) -> Option<&str> {
        let mut working = self.working();
        let reader =
            working.next().filter(|command| matches!(command.words[0].as_str(), "tail" | "cat"))?;
        if working.next().is_some() || reader.flow.joint == Joint::Pipe {
            return None;
        }
        reader.words.last().map(String::as_str)
    }

    /// Whether it only looks at things.
    pub(crate) fn only_looks(&self) -> bool {
        self.working().all(|command| command.looks)
    }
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
                    if command.flow.decides { "" } else { "?" }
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
            "conda run -n lab python -m unittest",
            "docker compose run --rm -e CI=1 api pytest -x",
            "docker exec web sh -c 'npm test'",
            "nix develop -c just test",
            "rtk proxy pnpm vitest run",
            "./gradlew testDebugUnitTest",
            "turbo run lint typecheck",
            "gh pr checks 7 --watch",
            "tuist build",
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
            "du build",
            "pnpm test:db:up",
            "python /tmp/test_idea.py",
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
        assert_eq!(writes("(cd a && rm x.rs); (cd b; rm y.rs)"), ["a/x.rs", "b/y.rs"]);
        assert_eq!(writes("cat > notes.md <<EOF\na > b\nEOF"), ["notes.md"]);
        assert_eq!(writes("ls 2>/dev/null >$OUT; sed -n 1p a.rs; cargo test > out.txt"), [""; 0]);
    }
}
