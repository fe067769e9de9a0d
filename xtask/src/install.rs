//! Installs segue by each route, outside the checkout, and tries what was installed.
//!
//! Cargo's builds are unoptimised and share the project's dependencies, since each would take minutes otherwise.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::product::{Segue, in_home, stdout};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) fn run(segue: &Segue) -> Result<()> {
    let folder = TempDir::new()?;
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let folder = folder.path().canonicalize()?;
    let project = project.canonicalize()?;
    from_npm(segue, &project, &folder.join("npm"))?;
    from_git(&project, &folder.join("git"))?;
    from_crates(&project, &folder.join("crates"))
}

/// Of the working tree, so that what is not committed yet is tried too.
fn from_git(project: &Path, folder: &Path) -> Result<()> {
    let repository = folder.join("segue.git");
    stdout(Command::new("git").args(["init", "--bare"]).arg(&repository))?;
    for arguments in [&["add", "--all"][..], &["commit", "--message", "Try it"]] {
        let mut git = in_home("git", folder);
        git.args(["-c", "user.name=segue", "-c", "user.email=segue@example.com"]).args(arguments);
        stdout(git.env("GIT_DIR", &repository).env("GIT_WORK_TREE", project).current_dir(project))?;
    }
    let url = format!("file://{}", repository.display());
    stdout(cargo_install(project, folder).args(["--locked", "--git", &url, "segue-cli"]))?;
    let update = try_out(&folder.join("bin/segue"), project, folder)?;
    ensure!(update["method"] == "cargo" && update["command"][6] == url, "the update is {update}");
    println!("ok: cargo install --git");
    Ok(())
}

/// The unpacked packages stand in for the registry's copies.
fn from_crates(project: &Path, folder: &Path) -> Result<()> {
    let mut package = Command::new("cargo");
    package.args([
        "package",
        "--workspace",
        "--exclude=xtask",
        "--exclude=segue-fuzz",
        "--no-verify",
        "--allow-dirty",
        "--target-dir",
    ]);
    stdout(package.arg(folder).current_dir(project))?;
    let mut patches = Vec::new();
    for archive in files_ending(&folder.join("package"), "crate")? {
        stdout(Command::new("tar").arg("-xzf").arg(&archive).current_dir(folder))?;
        let stem = archive.file_stem().and_then(|stem| stem.to_str()).context("it has a name")?;
        let name = stem.trim_end_matches(VERSION).trim_end_matches('-');
        let source = folder.join(stem);
        ensure!(source.join("LICENSE").is_file(), "{name} lacks the licence");
        if name != "segue-cli" {
            patches.push(format!("--config=patch.crates-io.{name}.path={source:?}"));
        }
    }
    // The patches have to be in the lock file before it can hold the other versions.
    let top = folder.join(format!("segue-cli-{VERSION}"));
    fs::copy(project.join("Cargo.lock"), top.join("Cargo.lock"))?;
    let mut lock = Command::new("cargo");
    stdout(lock.args(["update", "--workspace", "--offline"]).args(&patches).current_dir(&top))?;
    stdout(cargo_install(project, folder).args(&patches).args(["--locked", "--path"]).arg(top))?;
    let update = try_out(&folder.join("bin/segue"), project, folder)?;
    ensure!(
        update["method"] == "cargo" && update["command"][5] == "--path",
        "the update is {update}"
    );
    println!("ok: cargo install, from the packages");
    Ok(())
}

fn from_npm(segue: &Segue, project: &Path, folder: &Path) -> Result<()> {
    let platform = String::from_utf8(stdout(
        Command::new("node").args(["-p", "`${process.platform}-${process.arch}`"]),
    )?)?;
    let platform = platform.trim();
    let launcher = folder.join("bin/segue");
    let npm = |arguments: &[&str]| {
        let mut npm = in_home("npm", folder);
        npm.args(arguments).args(["--offline", "--no-audit", "--no-fund"]).current_dir(folder);
        npm
    };
    let install = |version: &str| {
        let packages = folder.join(version);
        let binary = format!("{platform}={}", segue.program.display());
        stdout(
            Command::new("node")
                .arg(project.join("npm/assemble.js"))
                .arg(&packages)
                .args([version, &binary]),
        )?;
        let folders =
            ["segue-cli".into(), format!("segue-cli-{platform}")].map(|name| packages.join(name));
        stdout(npm(&["pack", "--pack-destination", version]).args(folders))?;
        stdout(
            npm(&["install", "--global", "--ignore-scripts", "--prefix", "."])
                .args(files_ending(&packages, "tgz")?),
        )
    };
    install(VERSION)?;
    let update = try_out(&launcher, project, folder)?;
    ensure!(
        update["method"] == "npm" && update["command"][4] == folder.to_str().unwrap_or_default(),
        "the update is {update}"
    );

    let shop = folder.join("shop");
    fs::create_dir(&shop)?;
    stdout(in_home(&launcher, folder).args(["setup", "claude", "--yes"]).current_dir(&shop))?;
    let settings = fs::read_to_string(shop.join(".claude/settings.local.json"))?;
    let binary = update["program"].as_str().context("it names no program")?;
    ensure!(settings.contains(binary) && !binary.ends_with(".js"), "the hooks are {settings}");
    install("99.0.0")?;
    stdout(in_home(binary, folder).arg("--version"))
        .context("the hooks' program is gone after an upgrade")?;

    let refusal = |command: &mut Command| anyhow::Ok(String::from_utf8(command.output()?.stderr)?);
    let elsewhere = "data:text/javascript,Object.defineProperty(process,'arch',{value:'s390x'})";
    let said = refusal(in_home("node", folder).args(["--import", elsewhere]).arg(&launcher))?;
    ensure!(
        said.contains("no binary for") && said.contains("cargo install"),
        "on another platform it says {said}"
    );
    fs::remove_file(binary)?;
    let said = refusal(&mut in_home(&launcher, folder))?;
    ensure!(said.contains("--omit=optional"), "without its binary it says {said}");
    println!("ok: npm install");
    Ok(())
}

fn cargo_install(project: &Path, root: &Path) -> Command {
    let mut cargo = Command::new("cargo");
    cargo.args(["install", "--debug", "--root"]).arg(root).current_dir(root);
    cargo.arg("--config").arg(project.join(".cargo/config.toml"));
    cargo.arg("--target-dir").arg(project.join("target"));
    cargo
}

/// Runs the demo and a handoff, and returns how it would be updated.
fn try_out(program: &Path, project: &Path, home: &Path) -> Result<Value> {
    let run = |arguments: &[&str]| -> Result<Value> {
        Ok(serde_json::from_slice(&stdout(
            in_home(program, home).current_dir(home).args(arguments).arg("--json"),
        )?)?)
    };
    fs::copy(project.join("samples/usage-limit.jsonl"), home.join("sample.jsonl"))?;
    let demo = run(&["demo"])?;
    let handoff = run(&["handoff", "sample.jsonl"])?;
    ensure!(
        demo["schema"] == "segue.demo/1" && handoff["ending"] == "limit",
        "it gave {demo} and {handoff}"
    );
    run(&["update"])
}

fn files_ending(folder: &Path, ending: &str) -> Result<Vec<PathBuf>> {
    let files = folder.read_dir()?.flatten().map(|entry| entry.path());
    Ok(files.filter(|path| path.extension().is_some_and(|found| found == ending)).collect())
}
