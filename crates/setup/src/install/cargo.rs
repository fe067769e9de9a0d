//! Cargo lists what it has installed in two files above its `bin` folder.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::{PACKAGE, Way, words};

pub(super) fn way(program: &Path) -> Option<Way> {
    installed(program.parent()?.parent()?).or_else(|| built(program))
}

fn installed(root: &Path) -> Option<Way> {
    let read = |file: &str| fs::read_to_string(root.join(file)).unwrap_or_default();
    let listed: toml::Table = read(".crates.toml").parse().ok()?;
    // Such as `segue-cli 0.1.0 (git+https://host/segue?branch=next#3f9c2ab)`.
    let key =
        listed.get("v1")?.as_table()?.keys().find(|key| key.split(' ').next() == Some(PACKAGE))?;
    let (kind, address) = key.split_once('(')?.1.strip_suffix(')')?.split_once('+')?;
    let (details, root) =
        (serde_json::from_str::<Value>(&read(".crates2.json")).unwrap_or_default(), root.to_str()?);
    let (details, prebuilt) = (&details["installs"][key], read("binstall/crates-v1.json"));
    let mut prebuilt =
        serde_json::Deserializer::from_str(&prebuilt).into_iter::<Value>().map_while(Result::ok);
    if details.is_null() && prebuilt.any(|entry| entry["name"] == PACKAGE) {
        return Some(("binstall", words(["cargo", "binstall", "--root", root, PACKAGE]), None));
    }
    let (mut command, mut instruction) =
        (words(["cargo", "install", "--locked", "--root", root]), None);
    match kind {
        "git" => {
            let address = address.split('#').next()?;
            let (url, choice) = address.split_once('?').unwrap_or((address, ""));
            command.extend(words(["--git", url]));
            match choice.split_once('=') {
                Some(("branch", name)) => command.push(format!("--branch={}", decoded(name))),
                Some((pin, name)) => {
                    instruction = Some(format!(
                        "It is held at {pin} {name}, and this takes the default branch."
                    ))
                }
                None => {}
            }
            command.push(PACKAGE.into());
        }
        "path" => {
            let folder = segue_agents::path_of_uri(address)?;
            instruction = Some(format!("Bring the source in {folder} up to date first."));
            command.extend(words(["--path", &folder]));
        }
        "sparse" => command.extend(words(["--index", &format!("{kind}+{address}"), PACKAGE])),
        _ if address.ends_with("/crates.io-index") => command.push(PACKAGE.into()),
        _ => command.extend(words(["--index", address, PACKAGE])),
    }
    let features = details["features"].as_array().into_iter().flatten().filter_map(Value::as_str);
    command.extend(features.map(|feature| format!("--features={feature}")));
    if details["no_default_features"] == true {
        command.push("--no-default-features".into());
    }
    if details["profile"] == "dist" {
        command.push("--profile=dist".into());
    }
    Some(("cargo", command, instruction))
}

fn built(program: &Path) -> Option<Way> {
    let checkout =
        program.ancestors().find(|folder| folder.join("crates/cli/Cargo.toml").is_file())?;
    let profile = if program.parent()?.ends_with("dist") { "--profile dist" } else { "--release" };
    let instruction =
        format!("Run `git pull` and `cargo build {profile}` in {}.", checkout.display());
    Some(("checkout", Vec::new(), Some(instruction)))
}

fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into()
}
