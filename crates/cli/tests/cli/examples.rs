//! Every `segue` command in a shell block of the docs, run in a home that has what it names.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::endpoint::Endpoint;
use crate::world::{NOW, World, project_file};

/// The first stays until it is stopped, and `cargo xtask faces` runs it. The others need a second machine, which the
/// tests of sync have.
const NOT_RUN: [&str; 3] = ["segue serve --open", "segue sync --link", "segue sync --unlink"];

#[test]
fn every_command_in_the_docs_succeeds() {
    let model = Endpoint::new(|request| {
        let each = |index| json!({"index": index, "embedding": [1.0, 0.5]});
        Some(json!({"data": Vec::from_iter((0..request["input"].as_array()?.len()).map(each))}))
    });
    let pages = project_file("docs").read_dir().unwrap().map(|file| file.unwrap().path());
    let mut count = 0;
    for page in pages
        .chain([project_file("README.md")])
        .filter(|page| page.extension().is_some_and(|ending| ending == "md"))
    {
        let text = fs::read_to_string(&page).unwrap();
        for block in text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next()) {
            let (world, memory) = prepared(&model);
            let is_run = |line: &&str| {
                line.starts_with("segue") && !NOT_RUN.iter().any(|start| line.starts_with(start))
            };
            for line in block.lines().filter(is_run) {
                // A person answers these commands' questions, and `.ci/s3` has the bucket.
                let line = line
                    .replace("m7k2x9qp4ab", &memory)
                    .replace("segue setup", "segue setup --yes")
                    .replace("segue forget", "segue forget --yes")
                    .replace("segue sync", "segue sync --yes")
                    .replace("s3://my-bucket/", "~/");
                let mut shell = world.command("sh");
                let path = format!(
                    "{}:{}",
                    world.home.join("bin").display(),
                    std::env::var("PATH").unwrap()
                );
                let output = shell
                    .env("PATH", path)
                    .current_dir(world.home.join("ui"))
                    .args(["-c", &line])
                    .output()
                    .unwrap();
                assert!(
                    output.status.success(),
                    "{}: {line}: {}",
                    page.display(),
                    String::from_utf8_lossy(&output.stderr)
                );
                count += 1;
            }
            world.wait_for_background();
        }
    }
    assert!(count > 30, "only {count} were found");
}

/// With the id of a memory.
fn prepared(model: &Endpoint) -> (World, String) {
    let world = World::new();
    let cart = format!("{}fn total() {{}}\n", "\n".repeat(41));
    world.repository(
        "ui",
        &[("src/cart.rs", &cart), ("src/upload.ts", "function uploadSessionImage() {}\n")],
    );
    for project in ["sdk", "old/shop", ".config/segue"] {
        world.git(project, NOW, &["init"]);
    }
    for untracked in ["package-lock.json", "tests/fake.pem"] {
        world.write(&format!("ui/{untracked}"), "{}");
    }
    for remote in ["Dropbox", "history"] {
        fs::create_dir(world.home.join(remote)).unwrap();
    }
    let story = world.story(1, "ui").ago(60).user("Drop the cache.").edit(
        "src/cart.rs",
        "",
        "fn total() {}",
    );
    let text = "\n".repeat(994) + &story.text().replace("00000001", "7c1e8f82");
    world.write(".claude/projects/ui/7c1e8f82-0000-4000-8000-000000000000.jsonl", text);
    world.write(
        ".segue/config.toml",
        format!("[embeddings]\nurl = '{}'\nmodel = 'any'", model.address),
    );
    fs::set_permissions(world.write("bin/codex", "#!/bin/sh\n"), fs::Permissions::from_mode(0o755))
        .unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_segue"), world.home.join("bin/segue")).unwrap();
    let memory = world.remember("ui", &["Totals are net."]);
    (world, memory)
}
