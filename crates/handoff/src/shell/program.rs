//! Finds the program in a command's words, and its operands.

use std::borrow::Cow;

use super::checks;

/// Flags whose value would otherwise be taken for a subcommand.
const FLAGS_WITH_VALUE: [&str; 26] = [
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
    "-n",
    "--name",
    "--namespace",
    "--extra",
    "--group",
    "--python",
    "--env-file",
];

/// The most wrappers that are dropped. No real line has more, and one that repeats `sudo` for ever
/// must not take quadratic time.
const MAX_WRAPPERS: usize = 6;

/// How far into `docker run …` the command is looked for.
const MAX_CONTAINER_WORDS: usize = 24;

/// The program's name, without its folder, ending or version. Windows ignores its case.
pub(super) fn program(words: &[String]) -> Cow<'_, str> {
    let word = words.first().map_or("", String::as_str);
    if word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-') {
        return word.into();
    }
    let start = word.bytes().rposition(|byte| matches!(byte, b'/' | b'\\')).map_or(0, |at| at + 1);
    let file = &word[start..];
    if file.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return bare_name(&file.to_ascii_lowercase()).to_owned().into();
    }
    bare_name(file).into()
}

/// A file's name, which is in lower case, without its ending or version.
fn bare_name(file: &str) -> &str {
    if file.starts_with("python") {
        return "python";
    }
    let endings = [".exe", ".cmd", ".bat"];
    let name = endings.iter().find_map(|ending| file.strip_suffix(ending)).unwrap_or(file);
    &name[..name.bytes().position(|byte| byte == b'@').unwrap_or(name.len())]
}

/// The positions of the words after the program that are not flags or their values.
pub(super) fn operand_positions(words: &[String]) -> impl Iterator<Item = usize> {
    let takes_value = |word: &str| word.starts_with('-') && FLAGS_WITH_VALUE.contains(&word);
    (1..words.len())
        .filter(move |&at| !words[at].starts_with(['-', '+']) && !takes_value(&words[at - 1]))
}

/// The first three operands, padded with empty ones.
pub(super) fn operands(words: &[String]) -> [&str; 3] {
    let mut positions = operand_positions(words);
    [(); 3].map(|()| positions.next().map_or("", |at| words[at].as_str()))
}

pub(super) fn has(words: &[String], flags: &[&str]) -> bool {
    words.iter().any(|word| flags.contains(&word.as_str()))
}

/// The word after the first of these flags.
pub(super) fn value_of<'a>(words: &'a [String], flags: &[&str]) -> Option<&'a str> {
    let at = words.iter().position(|word| flags.contains(&word.as_str()))?;
    words.get(at + 1).map(String::as_str)
}

/// Drops the programs that only start another.
pub(super) fn unwrap(mut words: Vec<String>) -> Vec<String> {
    for _ in 0..MAX_WRAPPERS {
        match wrapped_at(&words) {
            Some(start) if start < words.len() => {
                words.drain(..start);
            }
            _ => break,
        }
    }
    words
}

/// Where the command that this one starts begins.
fn wrapped_at(words: &[String]) -> Option<usize> {
    let operand = |nth| operand_positions(words).filter(|&at| !words[at].contains('=')).nth(nth);
    let after = |marks: &[&str]| Some(words.iter().position(|word| marks.contains(&&**word))? + 1);
    let [first, second, _] = operands(words);
    match (&*program(words), first) {
        ("rtk", "proxy" | "test" | "err" | "summary")
        | ("timeout" | "gtimeout", _)
        | (
            "uv" | "poetry" | "pipenv" | "pdm" | "hatch" | "rye" | "pipx" | "conda" | "mamba"
            | "micromamba" | "coverage",
            "run",
        )
        | ("pnpm" | "npm" | "yarn" | "bundle" | "bun" | "asdf" | "rbenv", "exec" | "dlx" | "x") => {
            operand(1)
        }
        (
            "sudo" | "env" | "time" | "nohup" | "setsid" | "nice" | "exec" | "npx" | "pnpx"
            | "bunx" | "uvx" | "xvfb-run" | "rtk" | "cross-env" | "stdbuf" | "caffeinate" | "xcrun"
            | "corepack" | "xargs",
            _,
        ) => operand(0),
        ("rustup", "run") | ("direnv", "exec") => operand(2),
        ("nix", "develop" | "shell") => after(&["-c", "--command", "--"]),
        ("mise", "exec" | "x") | ("dotenv" | "dotenvx" | "devenv" | "op" | "doppler", _) => {
            after(&["--"])
        }
        ("python" | "py", _) if words.get(1).is_some_and(|flag| flag == "-m") => Some(2),
        ("pnpm" | "yarn" | "bun", tool) if tool != "test" => {
            operand(0).filter(|&at| checks::by_tool(&words[at..]).is_some())
        }
        ("docker" | "podman" | "docker-compose", _)
            if [first, second].iter().any(|verb| matches!(*verb, "run" | "exec"))
                && !has(words, &["-d", "--detach"]) =>
        {
            // Docker's flags are too many to list, so the command is known by being a check.
            (3..words.len().min(MAX_CONTAINER_WORDS)).find(|&at| {
                checks::by_tool(&words[at..]).is_some()
                    || checks::by_task(&words[at..]).is_some()
                    || inner_line(&words[at..]).is_some()
            })
        }
        _ => None,
    }
}

/// The line in `sh -c LINE`.
pub(super) fn inner_line(words: &[String]) -> Option<&str> {
    match &*program(words) {
        "sh" | "bash" | "zsh" | "pwsh" | "powershell" => {
            value_of(words, &["-c", "-lc", "-ic", "-lic", "-ec", "-Command"])
        }
        "nix-shell" => value_of(words, &["--run"]),
        _ => None,
    }
}
