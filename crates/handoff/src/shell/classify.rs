//! What programs do to files. Each function takes a command's words, starting with the program.

use segue_session::{Change, paths};

use super::program::{has, operands, program};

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

/// The part that a command plays on its line.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It only prepares for the others, or prints a remark.
    Plumbing,
    /// It only looks at things, and exits with 1 to say "no".
    Query,
    /// It only looks at things.
    Look,
    Other,
}

pub(super) fn role(words: &[String]) -> Role {
    match &*program(words) {
        "cd" | "pushd" | "popd" | "set-location" | "push-location" | "pop-location" | "echo"
        | "printf" | "export" | "set" | "source" | "." | "true" | "sleep" | "fi" | "done"
        | "for" | "mkdir" | "unset" | "wait" | "exit" | "write-host" | "write-output" => {
            Role::Plumbing
        }
        "grep" | "egrep" | "rg" | "ag" | "diff" | "cmp" | "test" | "[" | "[[" | "which"
        | "command" | "type" | "pgrep" | "pkill" | "lsof" | "findstr" => Role::Query,
        "ls" | "cat" | "head" | "tail" | "find" | "fd" | "wc" | "nl" | "stat" | "pwd" | "tree"
        | "file" | "jq" | "ps" | "get-content" | "get-childitem" => Role::Look,
        "sed" if has(words, &["-n"]) => Role::Look,
        "git" => match operands(words)[0] {
            "grep" | "diff" | "check-ignore" | "merge-base" | "config" | "show-ref" => Role::Query,
            "status" | "log" | "show" | "branch" | "rev-parse" | "ls-files" | "ls-tree"
            | "blame" => Role::Look,
            _ => Role::Other,
        },
        _ => Role::Other,
    }
}

/// Whether its first operand is a file, so that `test` or `build` there is no subcommand.
pub(super) fn takes_files(words: &[String]) -> bool {
    const PROGRAMS: [&str; 18] = [
        "cp",
        "mv",
        "rm",
        "rmdir",
        "touch",
        "du",
        "ln",
        "chmod",
        "open",
        "code",
        "rsync",
        "zip",
        "eza",
        "cloc",
        "man",
        "dir",
        "cmake",
        "remove-item",
    ];
    role(words) != Role::Other || PROGRAMS.contains(&&*program(words))
}

/// Whether the program runs the tasks that a project defines.
pub(super) fn runs_tasks(program: &str) -> bool {
    matches!(
        program,
        "npm"
            | "pnpm"
            | "yarn"
            | "bun"
            | "deno"
            | "mise"
            | "composer"
            | "rake"
            | "just"
            | "task"
            | "make"
            | "poe"
            | "pixi"
    )
}

/// The words of a name such as `test:unit` or `createIssue`, in lower case.
pub(super) fn name_parts(name: &str) -> Vec<String> {
    let mut parts = Vec::new();
    let mut part = String::new();
    let mut after_lower = false;
    for c in name.chars().chain(['_']) {
        let is_break = !c.is_alphanumeric() || (after_lower && c.is_uppercase());
        if is_break && !part.is_empty() {
            parts.push(std::mem::take(&mut part));
        }
        if c.is_alphanumeric() {
            part.push(c.to_ascii_lowercase());
        }
        after_lower = c.is_lowercase();
    }
    parts
}
