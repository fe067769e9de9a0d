//! What programs are for. Each function takes a command's words, starting with the program.

use std::borrow::Cow;

use segue_session::{Change, paths};
use serde::{Deserialize, Serialize};

/// What a check looks at. One command may cover several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CheckKinds(u8);

impl CheckKinds {
    pub(crate) const TEST: Self = Self(1);
    pub(crate) const BUILD: Self = Self(2);
    pub(crate) const LINT: Self = Self(4);
    pub(crate) const TYPES: Self = Self(8);
    /// The checks that a forge runs.
    pub(crate) const CI: Self = Self(16);
    /// A script called `check` or `verify`, which may run anything.
    pub(crate) const UNSTATED: Self = Self(32);
    pub(crate) const FORMAT: Self = Self(64);
    /// Those that a claim can be about.
    pub(crate) const EACH: [Self; 6] =
        [Self::TEST, Self::BUILD, Self::LINT, Self::TYPES, Self::CI, Self::UNSTATED];

    pub(crate) const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum EffectKind {
    Commit,
    Push,
    /// A pull request, issue, release, package, deployment or migration.
    Published,
    /// Something left running.
    Process,
}

/// Flags whose value would otherwise be taken for a subcommand.
const FLAGS_WITH_VALUE: [&str; 19] = [
    "-C",
    "-c",
    "-R",
    "--repo",
    "--filter",
    "-F",
    "--prefix",
    "--cwd",
    "--dir",
    "-w",
    "--workspace",
    "--project",
    "--directory",
    "--manifest-path",
    "-f",
    "--with",
    "--package",
    "-u",
    "--context",
];

/// The program's name, without its folder, ending or version. Windows ignores its case.
fn program(words: &[String]) -> Cow<'_, str> {
    let word = words.first().map_or("", String::as_str);
    if word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-') {
        return word.into();
    }
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_ascii_lowercase();
    let name = [".exe", ".cmd", ".bat"]
        .iter()
        .find_map(|ending| name.strip_suffix(ending))
        .unwrap_or(&name);
    if name.starts_with("python") { "python" } else { name.split('@').next().unwrap_or(name) }
        .to_owned()
        .into()
}

/// The positions of the words after the program that are not flags or their values.
fn operand_positions(words: &[String]) -> impl Iterator<Item = usize> {
    let takes_value = |word: &str| word.starts_with('-') && FLAGS_WITH_VALUE.contains(&word);
    (1..words.len())
        .filter(move |&at| !words[at].starts_with(['-', '+']) && !takes_value(&words[at - 1]))
}

/// The first three operands, padded with empty ones.
fn operands(words: &[String]) -> [&str; 3] {
    let mut positions = operand_positions(words);
    [(); 3].map(|()| positions.next().map_or("", |at| words[at].as_str()))
}

fn has(words: &[String], flags: &[&str]) -> bool {
    words.iter().any(|word| flags.contains(&word.as_str()))
}

/// Drops the programs that only start another.
pub(super) fn unwrap(mut words: Vec<String>) -> Vec<String> {
    // No real line has more, and one that repeats `sudo` for ever must not take quadratic time.
    for _ in 0..6 {
        let operand =
            |nth| operand_positions(&words).filter(|&at| !words[at].contains('=')).nth(nth);
        let start = match (&*program(&words), operands(&words)[0]) {
            (
                "sudo" | "env" | "time" | "nohup" | "nice" | "exec" | "npx" | "bunx" | "uvx"
                | "xvfb-run" | "rtk",
                _,
            ) => operand(0),
            ("timeout" | "gtimeout", _)
            | ("uv" | "poetry" | "pipenv" | "pdm" | "hatch", "run")
            | ("pnpm" | "npm" | "yarn" | "bundle" | "bun", "exec" | "dlx" | "x") => operand(1),
            ("mise" | "nix" | "direnv" | "dotenv", _) if operands(&words)[0] != "run" => {
                words.iter().position(|word| word == "--").map(|at| at + 1)
            }
            ("python" | "py", _) if words.get(1).is_some_and(|flag| flag == "-m") => Some(2),
            _ => None,
        };
        match start {
            Some(start) if start < words.len() => drop(words.drain(..start)),
            _ => break,
        }
    }
    words
}

/// The line in `sh -c LINE`.
pub(super) fn inner_line(words: &[String]) -> Option<&str> {
    let is_shell = matches!(&*program(words), "sh" | "bash" | "zsh" | "pwsh" | "powershell");
    let flag =
        words.iter().position(|word| matches!(word.as_str(), "-c" | "-lc" | "-ec" | "-Command"));
    words.get(flag.filter(|_| is_shell)? + 1).map(String::as_str)
}

pub(super) fn check(words: &[String]) -> Option<CheckKinds> {
    use CheckKinds as K;
    const COMPILES: CheckKinds = K::BUILD.and(K::TYPES);
    let program = program(words);
    let [first, second, third] = operands(words);
    let kinds = match (&*program, first) {
        (
            "pytest" | "unittest" | "jest" | "vitest" | "mocha" | "rspec" | "phpunit" | "pest"
            | "ctest" | "tox" | "nox" | "bats" | "gotestsum" | "invoke-pester" | "ava",
            _,
        )
        | ("cargo", "test" | "t" | "nextest")
        | (
            "go" | "dotnet" | "swift" | "deno" | "mix" | "flutter" | "dart" | "zig" | "playwright"
            | "bazel" | "rails" | "stack" | "cabal" | "forge" | "ng",
            "test",
        )
        | ("cypress", "run") => K::TEST,
        ("node" | "tsx", _) if has(words, &["--test"]) => K::TEST,
        ("cargo", "build" | "b" | "check")
        | ("go" | "dotnet" | "swift" | "zig" | "bazel", "build")
        | ("tsc" | "vue-tsc" | "tsgo", _) => COMPILES,
        (
            "vite" | "next" | "astro" | "nuxt" | "ng" | "docker" | "flutter" | "mkdocs" | "uv"
            | "nix",
            "build",
        )
        | ("mix", "compile")
        | ("webpack" | "ninja" | "msbuild" | "py_compile" | "compileall", _) => K::BUILD,
        ("cmake", _) if has(words, &["--build"]) => K::BUILD,
        ("xcodebuild", _) => {
            if has(words, &["test"]) {
                K::TEST
            } else {
                K::BUILD
            }
        }
        ("mypy" | "pyright" | "basedpyright" | "svelte-check" | "phpstan", _)
        | ("deno" | "ty" | "astro", "check") => K::TYPES,
        (
            "eslint" | "oxlint" | "flake8" | "pylint" | "rubocop" | "shellcheck" | "staticcheck"
            | "stylelint" | "knip" | "actionlint" | "swiftlint" | "markdownlint" | "yamllint"
            | "hadolint",
            _,
        )
        | ("cargo", "clippy")
        | ("go", "vet")
        | ("golangci-lint" | "pre-commit", "run")
        | ("ruff" | "biome" | "ultracite" | "deno" | "next", "check" | "lint" | "ci")
        | ("flutter" | "dart", "analyze")
        | ("terraform", "validate") => K::LINT,
        ("cargo", "fmt") | ("prettier" | "black" | "ruff" | "rustfmt" | "oxfmt", _)
            if has(words, &["--check"]) =>
        {
            K::FORMAT
        }
        ("gh", _)
            if matches!((first, second), ("pr", "checks")) || has(words, &["--exit-status"]) =>
        {
            K::CI
        }
        ("make" | "gmake", "") => K::BUILD,
        (
            "npm" | "pnpm" | "yarn" | "bun" | "mise" | "turbo" | "nx" | "composer" | "deno",
            "run" | "run-script" | "task",
        ) => task(second)?,
        ("yarn", "workspace") => task(third)?,
        ("npm", "ci") => return None,
        (
            "npm" | "pnpm" | "yarn" | "bun" | "turbo" | "nx" | "composer" | "rake" | "just"
            | "task",
            _,
        ) => task(first)?,
        ("make" | "gmake" | "mvn" | "mvnw" | "gradle" | "gradlew" | "sbt", _) => {
            operand_positions(words).filter_map(|at| task(&words[at])).reduce(K::and)?
        }
        ("python" | "php", "manage.py" | "artisan") => task(second)?,
        ("sh" | "bash" | "zsh" | "python" | "node" | "pwsh" | "tsx", _)
            if !has(words, &["-c", "-e", "-n", "-"]) =>
        {
            script(first)?
        }
        _ if words.first()?.contains(['/', '\\']) => script(&words[0])?,
        _ => return None,
    };
    let only_informs = [
        "--version",
        "--help",
        "-h",
        "--list",
        "--collect-only",
        "--dry-run",
        "--watch",
        "--init",
        "--no-run",
    ];
    (!has(words, &only_informs)).then_some(kinds)
}

/// What a task of `npm run`, `make` or their like checks, by its name.
fn task(name: &str) -> Option<CheckKinds> {
    let name = name.to_ascii_lowercase();
    let parts: Vec<&str> = name.split([':', '-', '_', '.']).collect();
    let named = |names: &[&str]| parts.iter().any(|part| names.contains(part));
    let is_check = named(&["check"]);
    Some(match () {
        () if named(&["watch", "dev", "serve", "install", "clean"]) => return None,
        () if named(&["typecheck", "tsc", "mypy"]) || (is_check && named(&["type", "types"])) => {
            CheckKinds::TYPES
        }
        () if is_check && named(&["fmt", "format"]) => CheckKinds::FORMAT,
        () if named(&["lint", "eslint", "clippy", "vet"]) => CheckKinds::LINT,
        () if named(&["test", "tests", "spec", "e2e", "vitest", "jest", "pytest"]) => {
            CheckKinds::TEST
        }
        () if named(&["build", "compile", "assemble"]) => CheckKinds::BUILD,
        () if is_check || named(&["verify", "validate", "ci"]) => CheckKinds::UNSTATED,
        () => return None,
    })
}

/// What a script checks, by its file's name. Looser names, such as `check-prices.sh`, are not checks.
fn script(path: &str) -> Option<CheckKinds> {
    let name = paths::name(path);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "sh"));
    if !["sh", "bash", "ps1", "bat", "cmd", "py", "js", "mjs", "cjs", "ts"].contains(&extension) {
        return None;
    }
    task(stem).filter(|kinds| {
        matches!(*kinds, CheckKinds::TEST | CheckKinds::LINT) || !stem.contains(['-', '_'])
    })
}

pub(super) fn effect(words: &[String]) -> Option<EffectKind> {
    let [first, second, _] = operands(words);
    let kind = match (&*program(words), first, second) {
        ("git" | "jj", "commit", _) | ("git", "cherry-pick" | "revert", _) => EffectKind::Commit,
        ("git", "push", _) | ("jj", "git", "push") => EffectKind::Push,
        (
            "gh" | "glab",
            "pr" | "mr" | "issue" | "release" | "repo" | "gist" | "workflow" | "run",
            "create" | "merge" | "close" | "reopen" | "comment" | "review" | "edit" | "delete"
            | "run" | "rerun" | "ready" | "upload",
        )
        | ("npm" | "pnpm" | "yarn" | "bun" | "cargo" | "poetry" | "uv", "publish", _)
        | ("npm" | "pnpm" | "yarn" | "bun", "run", "publish" | "release" | "deploy")
        | ("twine", "upload", _)
        | ("docker" | "podman" | "gem", "push", _)
        | ("kubectl" | "terraform" | "tofu", "apply" | "delete" | "destroy", _)
        | ("helm", "install" | "upgrade" | "uninstall", _)
        | (
            "fly" | "flyctl" | "vercel" | "netlify" | "wrangler" | "firebase" | "cdk"
            | "serverless",
            "deploy",
            _,
        )
        | ("prisma", "migrate", "deploy" | "dev" | "reset")
        | ("alembic", "upgrade" | "downgrade", _)
        | ("rails", "db:migrate", _)
        | ("python" | "php", "manage.py" | "artisan", "migrate") => EffectKind::Published,
        ("gh", "api", _)
            if has(words, &["POST", "PUT", "PATCH", "DELETE"])
                || words.iter().any(|word| word.contains("mutation")) =>
        {
            EffectKind::Published
        }
        ("tmux", "new-window" | "new-session" | "new" | "split-window", _)
        | ("pm2" | "systemctl", "start", _)
        | ("brew", "services", "start")
        | ("start-process", ..) => EffectKind::Process,
        ("docker" | "podman" | "docker-compose", ..)
            if has(words, &["-d", "--detach"]) && has(words, &["run", "up"]) =>
        {
            EffectKind::Process
        }
        _ => return None,
    };
    (!has(words, &["--dry-run", "--help", "--abort"])).then_some(kind)
}

pub(super) fn new_branch(words: &[String]) -> Option<&str> {
    let name = match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["git", "checkout" | "switch", "-b" | "-B" | "-c" | "-C", name, ..]
        | ["git", "switch", name] => *name,
        _ => return None,
    };
    (!name.contains('$') && !name.starts_with('-')).then_some(name)
}

/// The files that the program itself changes.
pub(super) fn writes(words: &[String]) -> Vec<(&str, Change)> {
    let program = program(words);
    let skipped = if program == "git" { 2 } else { 1 };
    let named = || {
        words
            .iter()
            .skip(skipped)
            .map(String::as_str)
            .filter(|word| !word.is_empty() && !word.starts_with('-'))
    };
    let in_place = || {
        words.iter().any(|word| {
            word.starts_with("-i")
                || word.starts_with("-pi")
                || word.starts_with("-0pi")
                || word == "--in-place"
        })
    };
    match (&*program, words.get(1).map_or("", String::as_str)) {
        ("sed" | "perl", _) if in_place() => {
            let scripts =
                words.iter().filter(|word| matches!(word.as_str(), "-e" | "-pe")).count().max(1);
            named().skip(scripts).map(|path| (path, Change::Written)).collect()
        }
        ("tee", _) => named().map(|path| (path, Change::Written)).collect(),
        ("rm", _) | ("git", "rm") if !has(words, &["--cached"]) => {
            named().map(|path| (path, Change::Deleted)).collect()
        }
        ("mv", _) | ("git", "mv") => match named().collect::<Vec<_>>()[..] {
            [from, to] if paths::name(to).contains('.') => {
                vec![(from, Change::Deleted), (to, Change::Written)]
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// Whether it may change any number of files without naming them.
pub(super) fn reshapes_tree(words: &[String]) -> bool {
    match (&*program(words), operands(words)) {
        ("git", ["pull" | "merge" | "rebase" | "apply" | "am" | "cherry-pick" | "revert", ..])
        | ("patch", _) => !has(words, &["--check", "--dry-run"]),
        ("git", ["checkout" | "switch" | "restore", ..]) => {
            !has(words, &["-b", "-B", "-c", "--staged"])
        }
        ("git", ["stash", action, _]) => !matches!(action, "list" | "show" | "drop"),
        ("git", ["reset", ..]) => has(words, &["--hard"]),
        _ => false,
    }
}

pub(super) fn is_plumbing(words: &[String]) -> bool {
    matches!(
        &*program(words),
        "cd" | "pushd"
            | "popd"
            | "set-location"
            | "echo"
            | "printf"
            | "export"
            | "set"
            | "source"
            | "."
            | "true"
            | "sleep"
            | "fi"
            | "done"
            | "for"
            | "mkdir"
            | "write-host"
            | "write-output"
    )
}

/// Exits with 1 to say "no".
pub(super) fn is_query(words: &[String]) -> bool {
    match &*program(words) {
        "git" => matches!(
            operands(words)[0],
            "grep" | "diff" | "check-ignore" | "merge-base" | "config" | "show-ref"
        ),
        program => matches!(
            program,
            "grep"
                | "egrep"
                | "rg"
                | "ag"
                | "diff"
                | "cmp"
                | "test"
                | "["
                | "[["
                | "which"
                | "command"
                | "type"
                | "pgrep"
                | "pkill"
                | "lsof"
                | "findstr"
        ),
    }
}

pub(super) fn looks(words: &[String]) -> bool {
    is_query(words)
        || match &*program(words) {
            "git" => matches!(
                operands(words)[0],
                "status" | "log" | "show" | "branch" | "rev-parse" | "ls-files" | "ls-tree"
            ),
            "sed" => has(words, &["-n"]),
            program => matches!(
                program,
                "ls" | "cat"
                    | "head"
                    | "tail"
                    | "find"
                    | "fd"
                    | "wc"
                    | "nl"
                    | "stat"
                    | "pwd"
                    | "tree"
                    | "file"
                    | "jq"
                    | "ps"
                    | "get-content"
                    | "get-childitem"
            ),
        }
}
