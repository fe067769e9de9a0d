//! The binary, linked to where each installer puts it.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::world::World;

const IN_NPM: &str = "node_modules/segue-cli/node_modules/segue-cli-linux-x64/segue";

/// On the binary's own disk, since a copy of a debug build takes seconds.
fn prefix() -> tempfile::TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

fn install(prefix: &Path, path: &str) -> PathBuf {
    let program = prefix.join(path);
    fs::create_dir_all(program.parent().unwrap()).unwrap();
    fs::hard_link(env!("CARGO_BIN_EXE_segue"), &program).unwrap();
    program
}

#[test]
fn the_command_fits_the_installer() {
    let listed =
        |source: &str| (".crates.toml", format!("[v1]\n'segue-cli 0.1.0 ({source})' = ['segue']"));
    let registry = "registry+https://example.com/crates.io-index";
    let cuda =
        format!(r#"{{"installs": {{"segue-cli 0.1.0 ({registry})": {{"features": ["cuda"]}}}}}}"#);
    let world = World::new();
    for (path, files, expected) in [
        (
            "bin/segue",
            vec![listed(registry), (".crates2.json", cuda)],
            "cargo install --locked --root ~ segue-cli '--features=cuda'",
        ),
        (
            "bin/segue",
            vec![listed("git+https://example.com/segue?branch=a%2Fb#3f9c")],
            "cargo install --locked --root ~ --git https://example.com/segue '--branch=a/b' segue-cli",
        ),
        (
            "bin/segue",
            vec![listed("path+file:///my%20code/cli")],
            "cargo install --locked --root ~ --path '/my code/cli'",
        ),
        (
            "bin/segue",
            vec![
                listed(registry),
                ("binstall/crates-v1.json", r#"{"name":"a"}{"name":"segue-cli"}"#.into()),
            ],
            "cargo binstall --root ~ segue-cli",
        ),
        (&format!("lib/{IN_NPM}"), vec![], "npm install --global --prefix ~ segue-cli@latest"),
        (IN_NPM, vec![("package.json", "{}".into())], "npm install --prefix ~ segue-cli@latest"),
        (
            &format!("pnpm/global/5/.pnpm/a@1/{IN_NPM}"),
            vec![],
            "pnpm add --global segue-cli@latest",
        ),
        (&format!(".bun/install/global/{IN_NPM}"), vec![], "bun add --global segue-cli@latest"),
        (&format!("_npx/1f/{IN_NPM}"), vec![], ""),
    ] {
        let prefix = prefix();
        for (name, text) in files {
            fs::create_dir_all(prefix.path().join(name).parent().unwrap()).unwrap();
            fs::write(prefix.path().join(name), text).unwrap();
        }
        let output = world
            .command(install(prefix.path(), path))
            .args(["update", "--json"])
            .output()
            .unwrap();
        let update: Value = serde_json::from_slice(&output.stdout).unwrap();
        let words: Vec<String> = serde_json::from_value(update["command"].clone()).unwrap();
        let root = prefix.path().canonicalize().unwrap();
        let words =
            Vec::from_iter(words.iter().map(|word| word.replace(root.to_str().unwrap(), "~")));
        assert_eq!((words, &update["done"]), (shlex::split(expected).unwrap(), &false.into()));
    }
}

#[test]
fn it_runs_the_command_only_when_told_to_and_reports_its_failure() {
    let (world, prefix) = (World::new(), prefix());
    let program = install(prefix.path(), &format!("lib/{IN_NPM}"));
    let npm = world.write("bin/npm", "#!/bin/sh\necho \"$@\" >called\ntest ! -e broken\n");
    fs::set_permissions(&npm, fs::Permissions::from_mode(0o755)).unwrap();
    let update = |flags: &[&str]| {
        world
            .command(&program)
            .env("PATH", world.home.join("bin"))
            .arg("update")
            .args(flags)
            .output()
            .unwrap()
    };
    assert!(
        update(&[]).stdout.starts_with(b"npm install --global")
            && !world.home.join("called").exists()
    );
    assert!(update(&["--yes"]).status.success());
    assert!(fs::read_to_string(world.home.join("called")).unwrap().ends_with("segue-cli@latest\n"));
    world.write("broken", "");
    assert_eq!(update(&["--yes"]).status.code(), Some(1));
}

#[test]
fn hooks_outlast_a_path_that_holds_a_version() {
    let (world, prefix) = (World::with_shop(), prefix());
    let [old, new] = [1, 2]
        .map(|version| install(prefix.path(), &format!(".pnpm/segue-cli@{version}/{IN_NPM}")));
    let run = |program: &Path, arguments: &[&str]| {
        world.command(program).args(["-C", "shop"]).args(arguments).output().unwrap()
    };
    let copy = world.store().join("bin/segue");
    assert!(run(&old, &["setup", "claude", "--dry-run"]).status.success() && !copy.exists());
    assert!(run(&old, &["setup", "claude", "--yes"]).status.success());
    fs::remove_file(old).unwrap();
    let settings = fs::read_to_string(world.home.join("shop/.claude/settings.local.json")).unwrap();
    assert!(
        settings.contains(copy.to_str().unwrap()) && !settings.contains("node_modules"),
        "{settings}"
    );
    fs::write(&copy, "an older one").unwrap();
    run(&new, &["list"]);
    assert_eq!(copy.metadata().unwrap().len(), new.metadata().unwrap().len());
    assert!(copy.metadata().unwrap().permissions().mode() & 0o100 > 0);
}

#[test]
fn whatever_raises_the_stores_format_renews_the_copy_that_hooks_call() {
    let program = Path::new(env!("CARGO_BIN_EXE_segue"));
    for command in ["list", "mcp"] {
        let world = World::new();
        world.json(&["scan"]);
        let copy = world.write(".segue/store/bin/segue", "an older one");
        world.json(&["list"]);
        assert_eq!(fs::read(&copy).unwrap(), b"an older one");

        world.database().pragma_update(None, "user_version", 1).unwrap();
        if command == "mcp" {
            world.enable("shop", "");
            crate::mcp::Client::new(&world, &[]).call("sessions", serde_json::json!({})).unwrap();
        } else {
            world.json(&[command]);
        }
        assert_eq!(copy.metadata().unwrap().len(), program.metadata().unwrap().len(), "{command}");
    }
}

#[test]
fn the_copy_is_renewed_before_a_store_is_created_that_it_might_refuse() {
    let world = World::new();
    let copy = world.write(".segue/store/bin/segue", "an older one");
    world.json(&["scan"]);
    let program = Path::new(env!("CARGO_BIN_EXE_segue"));
    assert_eq!(copy.metadata().unwrap().len(), program.metadata().unwrap().len());
}

#[test]
fn a_segue_that_refuses_the_store_leaves_the_newer_copy_alone() {
    let (world, prefix) = (World::new(), prefix());
    let cached = install(prefix.path(), &format!("_npx/1f/{IN_NPM}"));
    world.json(&["scan"]);
    world.database().pragma_update(None, "user_version", 99).unwrap();
    let copy = world.write(".segue/store/bin/segue", "a newer one");
    world.command(cached).arg("list").output().unwrap();
    assert_eq!(fs::read(&copy).unwrap(), b"a newer one");
}

#[test]
fn after_an_upgrade_the_copy_reads_the_migrated_store() {
    let world = crate::formats::with_store_of_format_1();
    let copy = world.write(".segue/store/bin/segue", "an older one");
    world.json(&["list"]);
    let shown = world.command(&copy).args(["show", "claude:aaaaaaaa"]).output().unwrap();
    assert!(String::from_utf8_lossy(&shown.stdout).contains("Never touch migrations/"));
}
