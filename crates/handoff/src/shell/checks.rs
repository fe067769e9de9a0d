//! Which commands are builds, tests and linters.

use segue_session::paths;
use serde::{Deserialize, Serialize};

use super::classify;
use super::program::{has, operand_positions, operands, program};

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
    pub(crate) const COMPILE: Self = Self::BUILD.and(Self::TYPES);
    /// All that read the code without running it.
    pub(crate) const STATIC: Self = Self::COMPILE.and(Self::LINT).and(Self::FORMAT);
    /// All but [`Self::CI`].
    pub(crate) const LOCAL: Self = Self::STATIC.and(Self::TEST).and(Self::UNSTATED);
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

/// The family of tools that a check belongs to. One family's pass says nothing of another's failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Ecosystem {
    Rust,
    Go,
    Python,
    JavaScript,
    Shell,
    /// Java, .NET, Swift and other languages whose tests are compiled first.
    OtherCompiled,
    /// A task runner or a script, which may start any tool.
    #[default]
    Any,
}

impl Ecosystem {
    pub(super) fn of(words: &[String]) -> Self {
        match &*program(words) {
            "cargo" | "rustfmt" => Self::Rust,
            "go" | "gofmt" | "gofumpt" | "goimports" | "gotestsum" | "golangci-lint"
            | "staticcheck" => Self::Go,
            "python" | "pytest" | "unittest" | "tox" | "nox" | "mypy" | "pyright" | "ty"
            | "basedpyright" | "ruff" | "flake8" | "pylint" | "black" | "py_compile" => {
                Self::Python
            }
            "npm" | "pnpm" | "yarn" | "bun" | "node" | "deno" | "turbo" | "nx" | "tsc" | "jest"
            | "vitest" | "mocha" | "playwright" | "eslint" | "oxlint" | "biome" | "prettier" => {
                Self::JavaScript
            }
            "mvn" | "mvnw" | "gradle" | "gradlew" | "sbt" | "dotnet" | "swift" | "xcodebuild"
            | "zig" | "mix" | "stack" | "cabal" | "bazel" => Self::OtherCompiled,
            "bats" => Self::Shell,
            runner if classify::runs_tasks(runner) => Self::of_task(words).unwrap_or_default(),
            _ => Self::Any,
        }
    }

    /// The family that a task such as `test:cargo` is named for.
    pub(super) fn of_task(words: &[String]) -> Option<Self> {
        let task = operands(words).into_iter().find(|word| *word != "run")?;
        task.split([':', '-', '_']).skip(1).find_map(|part| match part {
            "cargo" | "rust" => Some(Self::Rust),
            "go" => Some(Self::Go),
            "py" | "python" | "pytest" => Some(Self::Python),
            "js" | "ts" | "jest" | "vitest" => Some(Self::JavaScript),
            "bats" => Some(Self::Shell),
            _ => None,
        })
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self == other || self == Self::Any || other == Self::Any
    }

    /// Whether its tests and linters compile the code first.
    pub(crate) fn compiles(self) -> bool {
        matches!(self, Self::Rust | Self::Go | Self::OtherCompiled)
    }
}

pub(super) fn kinds(words: &[String]) -> Option<CheckKinds> {
    const ONLY_INFORMS: [&str; 10] = [
        "--version",
        "--help",
        "-h",
        "--list",
        "--listTests",
        "--collect-only",
        "--dry-run",
        "--watch",
        "--init",
        "--showConfig",
    ];
    if program(words) == "gh" {
        let is_check = matches!(operands(words), ["pr", "checks", _] | ["run", "watch", _])
            || has(words, &["--exit-status"]);
        return if is_check { Some(CheckKinds::CI) } else { None };
    }
    let kinds = by_tool(words).or_else(|| by_task(words)).or_else(|| by_name(words))?;
    if has(words, &ONLY_INFORMS) {
        return None;
    }
    Some(if has(words, &["--no-run"]) { CheckKinds::COMPILE } else { kinds })
}

/// What a well-known tool checks.
pub(super) fn by_tool(words: &[String]) -> Option<CheckKinds> {
    use CheckKinds as K;
    Some(match (&*program(words), operands(words)[0]) {
        (
            "pytest" | "unittest" | "jest" | "vitest" | "mocha" | "rspec" | "phpunit" | "pest"
            | "ctest" | "tox" | "nox" | "bats" | "gotestsum" | "invoke-pester" | "ava",
            _,
        )
        | ("cargo", "test" | "t" | "nextest" | "llvm-cov")
        | (
            "go" | "dotnet" | "swift" | "deno" | "mix" | "flutter" | "dart" | "zig" | "playwright"
            | "bazel" | "rails" | "stack" | "cabal" | "forge" | "ng",
            "test",
        )
        | ("cypress", "run") => K::TEST,
        ("node" | "tsx", _) if has(words, &["--test"]) => K::TEST,
        ("xcodebuild" | "zig", _) if has(words, &["test"]) => K::TEST,
        ("cargo", "build" | "b" | "check")
        | ("go" | "dotnet" | "swift" | "zig" | "bazel", "build")
        | ("tsc" | "vue-tsc" | "tsgo", _) => K::COMPILE,
        (
            "vite" | "next" | "astro" | "nuxt" | "ng" | "docker" | "flutter" | "mkdocs" | "uv"
            | "nix",
            "build",
        )
        | ("mix", "compile")
        | ("webpack" | "ninja" | "msbuild" | "xcodebuild" | "py_compile" | "compileall", _) => {
            K::BUILD
        }
        ("cmake", _) if has(words, &["--build"]) => K::BUILD,
        ("mypy" | "pyright" | "basedpyright" | "svelte-check" | "phpstan", _)
        | ("deno" | "ty" | "astro" | "pyrefly", "check") => K::TYPES,
        (
            "eslint" | "oxlint" | "flake8" | "pylint" | "rubocop" | "shellcheck" | "staticcheck"
            | "stylelint" | "knip" | "actionlint" | "swiftlint" | "markdownlint" | "yamllint"
            | "hadolint" | "markdownlint-cli2" | "ktlint" | "phpcs",
            _,
        )
        | ("cargo", "clippy")
        | ("go", "vet")
        | ("mix", "credo")
        | ("golangci-lint" | "pre-commit" | "prek", "run")
        | ("ruff" | "biome" | "ultracite" | "deno" | "next", "check" | "lint" | "ci")
        | ("flutter" | "dart", "analyze")
        | ("terraform", "validate") => K::LINT,
        ("cargo" | "deno", "fmt")
        | ("mix", "format")
        | ("prettier" | "black" | "ruff" | "rustfmt" | "oxfmt" | "isort", _)
            if has(words, &["--check", "--check-only", "--check-formatted"]) =>
        {
            K::FORMAT
        }
        ("gofmt" | "gofumpt" | "goimports", _) if has(words, &["-l"]) && !has(words, &["-w"]) => {
            K::FORMAT
        }
        _ => return None,
    })
}

/// What a task runner checks, by the task's name.
pub(super) fn by_task(words: &[String]) -> Option<CheckKinds> {
    let [first, second, third] = operands(words);
    let all_tasks =
        || operand_positions(words).filter_map(|at| task(&words[at])).reduce(CheckKinds::and);
    match (&*program(words), first) {
        ("make" | "gmake", _) if has(words, &["-n"]) => None,
        ("make" | "gmake", "") => Some(CheckKinds::BUILD),
        ("npm" | "bun", "ci") => None,
        ("yarn", "workspace") => task(third),
        ("mvn" | "mvnw", _) if has(words, &["install"]) => Some(CheckKinds::BUILD),
        ("make" | "gmake" | "mvn" | "mvnw" | "gradle" | "gradlew" | "sbt" | "turbo" | "nx", _) => {
            all_tasks()
        }
        (runner, "run" | "run-script" | "task") if classify::runs_tasks(runner) => task(second),
        (runner, _) if classify::runs_tasks(runner) => task(first),
        ("python" | "php", "manage.py" | "artisan") | ("cargo", "xtask" | "make") => task(second),
        _ => None,
    }
}

/// What a script or an unfamiliar program checks, by its name or its subcommand.
fn by_name(words: &[String]) -> Option<CheckKinds> {
    let first = operands(words)[0];
    match &*program(words) {
        "sh" | "bash" | "zsh" | "python" | "node" | "pwsh" | "tsx" | "ruby" => {
            if has(words, &["-c", "-e", "-n", "-"]) { None } else { script(first) }
        }
        _ if matches!(first, "test" | "lint" | "check" | "build" | "typecheck")
            && words[1] == first
            && !classify::takes_files(words) =>
        {
            task(first)
        }
        _ if words.first()?.contains(['/', '\\']) => script(&words[0]),
        _ => None,
    }
}

/// What a task of `npm run`, `make` or their like checks, by its name.
fn task(name: &str) -> Option<CheckKinds> {
    // A script given on the command line is no task's name.
    if name.contains(char::is_whitespace) {
        return None;
    }
    let parts = classify::name_parts(name);
    let named = |names: &[&str]| parts.iter().any(|part| names.contains(&part.as_str()));
    if named(&["watch", "dev", "serve", "install", "clean"]) {
        return None;
    }
    // These prepare for a check, as `test:db:up` does.
    if named(&["up", "down", "setup", "prepare", "seed", "migrate", "deploy"]) {
        return None;
    }
    let is_check = named(&["check"]);
    if named(&["typecheck", "tsc", "mypy"]) || (is_check && named(&["type", "types"])) {
        Some(CheckKinds::TYPES)
    } else if is_check && named(&["fmt", "format"]) {
        Some(CheckKinds::FORMAT)
    } else if named(&["lint", "eslint", "clippy", "vet"]) || name == "fix" {
        Some(CheckKinds::LINT)
    } else if named(&["test", "tests", "spec", "e2e", "vitest", "jest", "pytest"]) {
        Some(CheckKinds::TEST)
    } else if named(&["build", "compile", "assemble"]) || name == "package" {
        Some(CheckKinds::BUILD)
    } else if is_check || named(&["verify", "validate", "ci"]) {
        Some(CheckKinds::UNSTATED)
    } else {
        None
    }
}

/// What a script checks, by its file's name. Looser names, such as `check-prices.sh`, are not checks.
fn script(path: &str) -> Option<CheckKinds> {
    // mise's file tasks are named by their paths, so `mise-tasks/lint/go` is `lint:go`.
    if path.contains("mise")
        && let Some((_, name)) = path.split_once("mise-tasks/").or(path.split_once("mise/tasks/"))
    {
        return task(name);
    }
    let name = paths::name(path);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "sh"));
    let extensions = ["sh", "bash", "ps1", "bat", "cmd", "py", "js", "mjs", "cjs", "ts", "rb"];
    // A script in a temporary folder tries something out, whatever it is called.
    if !extensions.contains(&extension) || path.contains("/tmp/") {
        return None;
    }
    task(stem).filter(|kinds| {
        matches!(*kinds, CheckKinds::TEST | CheckKinds::LINT) || !stem.contains(['-', '_'])
    })
}
