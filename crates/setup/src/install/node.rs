//! Recognises a segue that one of Node's package managers installed. Each has its own layout above `node_modules`.

use std::path::Path;

use super::route::{PACKAGE, Route};

const UNPUBLISHED: &str =
    "This version is not in npm's registry. Check who publishes segue-cli there before you run it.";

pub(super) fn route(program: &Path) -> Option<Route> {
    let outermost = program.ancestors().filter(|folder| folder.ends_with("node_modules")).last()?;
    let latest = format!("{PACKAGE}@latest");
    if is_cached(program) {
        return Some(Route::by_hand(
            "npx",
            format!("It is not installed. `npx {latest}` runs the newest."),
        ));
    }
    let (manager, arguments) = installer(program, outermost.parent()?)?;
    let mut route = Route::by_command(manager, &[manager]);
    route.push(&arguments);
    route.push(&[&latest]);
    route.instruction = Some(UNPUBLISHED.into());
    Some(route)
}

/// The package manager that filled the `node_modules` in `top`, and its arguments for an upgrade.
fn installer<'a>(program: &Path, top: &'a Path) -> Option<(&'static str, Vec<&'a str>)> {
    let folder = top.to_str()?;
    let has = |name| has_part(program, name);
    let is_beside = |file| top.join(file).exists();
    Some(if has("pnpm") && (has("global") || has("store")) {
        ("pnpm", vec!["add", "--global"])
    } else if has(".bun") {
        ("bun", vec!["add", "--global"])
    } else if (has("yarn") || has("Yarn")) && has("global") {
        ("yarn", vec!["global", "add"])
    } else if has(".pnpm") {
        ("pnpm", vec!["--dir", folder, "update"])
    } else if is_beside("bun.lock") || is_beside("bun.lockb") {
        ("bun", vec!["add", "--cwd", folder])
    } else if is_beside("yarn.lock") || has(".yarn") {
        ("yarn", vec!["--cwd", folder, "add"])
    } else if is_beside("package.json") {
        ("npm", vec!["install", "--prefix", folder])
    } else {
        let prefix = if top.ends_with("lib") { top.parent()? } else { top };
        ("npm", vec!["install", "--global", "--prefix", prefix.to_str()?])
    })
}

/// Whether its path holds a version or lies in a cache, and so goes with an upgrade or a clean-up.
pub(super) fn is_temporary(program: &Path) -> bool {
    let managers = [".pnpm", "pnpm", ".yarn", ".store", ".nvm", "fnm", ".fnm", "mise", ".asdf"];
    has_part(program, "node_modules")
        && (is_cached(program) || managers.iter().any(|name| has_part(program, name)))
}

/// Whether it lies in the cache of `npx` or its like.
fn is_cached(program: &Path) -> bool {
    program.iter().filter_map(|part| part.to_str()).any(|part| {
        matches!(part, "_npx" | "dlx") || part.starts_with("bunx-") || part.starts_with("dlx-")
    })
}

fn has_part(path: &Path, name: &str) -> bool {
    path.iter().any(|part| part == name)
}
