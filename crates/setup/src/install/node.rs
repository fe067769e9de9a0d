//! Each of Node's package managers has its own layout above `node_modules`.

use std::path::Path;

use super::{PACKAGE, Way, words};

const UNPUBLISHED: &str =
    "This version is not in npm's registry. Check who publishes segue-cli there before you run it.";

pub(super) fn way(program: &Path) -> Option<Way> {
    let top =
        program.ancestors().filter(|folder| folder.ends_with("node_modules")).last()?.parent()?;
    let (has, latest) = (|name| has_part(program, name), &*format!("{PACKAGE}@latest"));
    let run = |method, arguments: &[&str]| {
        Some((method, words([&[method], arguments, &[latest]].concat()), Some(UNPUBLISHED.into())))
    };
    let (folder, beside) = (top.to_str()?, |file: &str| top.join(file).exists());
    match () {
        () if is_cached(program) => Some((
            "npx",
            Vec::new(),
            Some(format!("It is not installed. `npx {latest}` runs the newest.")),
        )),
        () if has("pnpm") && (has("global") || has("store")) => run("pnpm", &["add", "--global"]),
        () if has(".bun") => run("bun", &["add", "--global"]),
        () if (has("yarn") || has("Yarn")) && has("global") => run("yarn", &["global", "add"]),
        () if has(".pnpm") => run("pnpm", &["--dir", folder, "update"]),
        () if beside("bun.lock") || beside("bun.lockb") => run("bun", &["add", "--cwd", folder]),
        () if beside("yarn.lock") || has(".yarn") => run("yarn", &["--cwd", folder, "add"]),
        () if beside("package.json") => run("npm", &["install", "--prefix", folder]),
        () => {
            let prefix = top.parent().filter(|_| top.ends_with("lib")).unwrap_or(top);
            run("npm", &["install", "--global", "--prefix", prefix.to_str()?])
        }
    }
}

/// Whether its path holds a version or lies in a cache, and so goes with an upgrade or a clean-up.
pub(super) fn is_passing(program: &Path) -> bool {
    let managers = [".pnpm", "pnpm", ".yarn", ".store", ".nvm", "fnm", ".fnm", "mise", ".asdf"];
    has_part(program, "node_modules")
        && (is_cached(program) || managers.iter().any(|name| has_part(program, name)))
}

fn is_cached(program: &Path) -> bool {
    program.iter().filter_map(|part| part.to_str()).any(|part| {
        matches!(part, "_npx" | "dlx") || part.starts_with("bunx-") || part.starts_with("dlx-")
    })
}

fn has_part(path: &Path, name: &str) -> bool {
    path.iter().any(|part| part == name)
}
