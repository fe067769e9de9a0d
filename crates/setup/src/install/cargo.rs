//! Recognises a segue that Cargo installed or built. Cargo lists what it has installed above its `bin` folder.

use std::fs;
use std::path::Path;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::route::{PACKAGE, Route};

pub(super) fn route(program: &Path) -> Option<Route> {
    installed(program.parent()?.parent()?).or_else(|| built(program))
}

/// The command that installs it again below `root`, from the same source and with the same features.
fn installed(root: &Path) -> Option<Route> {
    let read = |file: &str| fs::read_to_string(root.join(file)).unwrap_or_default();
    let listed: toml::Table = read(".crates.toml").parse().ok()?;
    // Such as `segue-cli 0.1.0 (git+https://host/segue?branch=next#3f9c2ab)`.
    let key =
        listed.get("v1")?.as_table()?.keys().find(|key| key.split(' ').next() == Some(PACKAGE))?;
    let source = key.split_once('(')?.1.strip_suffix(')')?;
    let installs: Value = serde_json::from_str(&read(".crates2.json")).unwrap_or_default();
    let details = &installs["installs"][key];

    let folder = root.to_str()?;
    if details.is_null() && is_listed_by_binstall(&read("binstall/crates-v1.json")) {
        return Some(Route::by_command(
            "binstall",
            &["cargo", "binstall", "--root", folder, PACKAGE],
        ));
    }
    let mut route = Route::by_command("cargo", &["cargo", "install", "--locked", "--root", folder]);
    match source.split_once('+')? {
        ("git", address) => from_git(&mut route, address),
        ("path", address) => {
            let folder = segue_agents::path_of_uri(address)?;
            route.instruction = Some(format!("Bring the source in {folder} up to date first."));
            route.push(&["--path", &folder]);
        }
        ("sparse", _) => route.push(&["--index", source, PACKAGE]),
        (_, address) if address.ends_with("/crates.io-index") => route.push(&[PACKAGE]),
        (_, address) => route.push(&["--index", address, PACKAGE]),
    }
    for feature in details["features"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        route.push(&[&format!("--features={feature}")]);
    }
    if details["no_default_features"] == true {
        route.push(&["--no-default-features"]);
    }
    if details["profile"] == "dist" {
        route.push(&["--profile=dist"]);
    }
    Some(route)
}

/// cargo-binstall's list is JSON objects in a row.
fn is_listed_by_binstall(list: &str) -> bool {
    let packages = serde_json::Deserializer::from_str(list).into_iter::<Value>();
    packages.map_while(Result::ok).any(|package| package["name"] == PACKAGE)
}

fn from_git(route: &mut Route, address: &str) {
    let without_commit = address.split_once('#').map_or(address, |(before, _)| before);
    let (url, choice) = without_commit.split_once('?').unwrap_or((without_commit, ""));
    route.push(&["--git", url]);
    match choice.split_once('=') {
        Some(("branch", name)) => {
            route.push(&[&format!("--branch={}", percent_decode_str(name).decode_utf8_lossy())]);
        }
        Some((pin, name)) => {
            route.instruction =
                Some(format!("It is held at {pin} {name}, and this takes the default branch."));
        }
        None => {}
    }
    route.push(&[PACKAGE]);
}

/// What to do for a binary in the `target` folder of a clone.
fn built(program: &Path) -> Option<Route> {
    let checkout =
        program.ancestors().find(|folder| folder.join("crates/cli/Cargo.toml").is_file())?;
    let profile = if program.parent()?.ends_with("dist") { "--profile dist" } else { "--release" };
    let instruction =
        format!("Run `git pull` and `cargo build {profile}` in {}.", checkout.display());
    Some(Route::by_hand("checkout", instruction))
}
