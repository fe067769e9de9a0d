//! Input past each limit of `docs/limits.md`, under a cap on memory and on CPU time.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::path::Path;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::world::World;

/// Its exit code, and what it printed. The data segment may have 400 MiB.
fn capped(world: &World, arguments: &str) -> (Option<i32>, String) {
    let script = format!("ulimit -d 409600; ulimit -t 20; exec \"$0\" -C shop {arguments} 2>&1");
    let output =
        world.command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_segue")]).output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stdout).into())
}

/// With a hole, which takes no room on the disk.
fn lengthen(path: &Path, mebibytes: u64) {
    File::options().write(true).open(path).unwrap().set_len(mebibytes << 20).unwrap();
}

#[test]
fn what_is_too_large_is_refused_with_its_limit() {
    let bundle = format!("remote/segue-sync/{}/{}.bundle", "0".repeat(16), "0".repeat(32));
    for (path, start, arguments, code, said) in [
        (".segue/config.toml", "", "list", 1, "1 MiB"),
        ("shop/.claude/settings.local.json", "{", "setup claude --yes", 1, "64 MiB"),
        ("shop/.segue/notes/2026-01-01.md", "", "memory list", 0, "16 MiB"),
        ("saved.md", "# Handoff", "verify ../saved.md", 1, "64 MiB"),
        ("chat.json", "{", "handoff ../chat.json", 1, "512 MiB"),
        ("shop/large.bin", "", "pack 00000001 --out ../work.pack --include large.bin", 1, "48 MiB"),
        ("shop/large.rs", "", "remember Large. --file large.rs#main", 2, "4 MiB"),
        ("batch.json", "", "remember --batch ../batch.json", 2, "16 MiB"),
        (&bundle, "", "sync ../remote --yes", 0, "larger than a bundle may be"),
    ] {
        let world = World::with_shop();
        world.story(1, "shop").user("Go on.").agent("Done.").save();
        lengthen(&world.write(path, start), 600);
        let (found, printed) = capped(&world, arguments);
        assert!(
            found == Some(code) && printed.contains(said),
            "{arguments} ended with {found:?}: {printed}"
        );
    }
}

#[test]
fn what_unpacks_to_too_much_is_refused() {
    let world = World::with_shop();
    let frame = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    let gigabyte = frame(&vec![b' '; 1 << 20]).repeat(1024);

    world.write("work.pack", [frame(b"\"segue.pack/1\"\n"), gigabyte.clone()].concat());
    let (code, printed) = capped(&world, "unpack ../work.pack");
    assert!(code == Some(1) && printed.contains("larger than a pack may be"), "{printed}");

    let length = (gigabyte.len() as u32).to_le_bytes();
    let bundle = [&b"segue.bundle/1\n"[..], &length, &gigabyte].concat();
    let sum = hex::encode(&Sha256::digest(&bundle)[..16]);
    world.write(&format!("remote/segue-sync/{}/{sum}.bundle", "0".repeat(16)), bundle);
    let (code, printed) = capped(&world, "sync ../remote");
    assert!(code == Some(0) && printed.contains("larger than a bundle may be"), "{printed}");
}

#[test]
fn a_pack_with_too_many_sessions_or_changes_is_refused_with_its_limit() {
    let world = World::with_shop();
    let reading = json!({"reading": segue_session::ParseResult::default()});
    let session = |number| format!("{}\n{reading}\n", json!({"session": format!("pi:{number}")}));
    for (sessions, patch, said) in [(1001, 0, "1000 sessions"), (1, (64 << 20) + 4, "48 MiB")] {
        let manifest = format!(
            r#"{{"manifest":{{"session":"pi:0","handoff":"","root":"","patch":"{}"}}}}"#,
            "A".repeat(patch)
        );
        let sessions = String::from_iter((0..sessions).map(session));
        let pack = format!("\"segue.pack/1\"\n{manifest}\n{sessions}");
        world.write("work.pack", zstd::encode_all(pack.as_bytes(), 1).unwrap());
        let (code, printed) = capped(&world, "unpack ../work.pack");
        assert!(
            code == Some(1) && printed.contains(said) && printed.contains("segue sync"),
            "{printed}"
        );
    }
}

#[test]
fn folders_are_looked_into_as_deep_as_the_limit() {
    let world = World::with_shop();
    for (number, depth) in [(1, 6), (2, 7)] {
        let story = world.story(number, "shop").user("Feed the walrus.").agent("Fed.");
        let path = format!(".claude/projects/{}{}.jsonl", "a/".repeat(depth), story.id);
        world.write(&path, story.text());
    }
    let (_, printed) = capped(&world, "list");
    assert!(printed.contains("00000001") && !printed.contains("00000002"), "{printed}");
}

#[test]
fn a_hook_says_nothing_to_too_much_input() {
    let world = World::with_shop();
    world.enable("shop", "");
    world.story(1, "shop").ago(5).user("Feed the walrus.").limit().save();
    let start = |padding: usize| {
        let input = serde_json::json!({
            "hook_event_name": "SessionStart", "source": "startup", "session_id": format!("new-{padding}"), "cwd": world.home.join("shop"),
        });
        world.write("input", " ".repeat(padding) + &input.to_string());
        let answer = capped(&world, "hook claude <input");
        world.wait_for_background();
        answer
    };
    assert_eq!(start(32 << 20), (Some(0), String::new()));
    assert!(start(0).1.contains("walrus"));
}

#[test]
fn a_text_that_is_too_long_is_refused_and_a_query_says_that_it_was_cut() {
    let world = World::with_shop();
    world.story(1, "shop").user("Feed the walrus.").agent("Fed.").save();
    let (code, printed) = capped(&world, &format!("remember {}", "a".repeat(17 << 10)));
    assert!(code == Some(2) && printed.contains("16 KiB"), "{printed:.300}");
    let words =
        |count: u32| String::from_iter((0..count).map(|number| format!("{} ", 5000 + number)));
    for (start, is_cut) in [(words(63), false), (words(64), true), ("seal ".repeat(2000), true)] {
        let (_, printed) = capped(&world, &format!("search '{start}walrus'"));
        assert_eq!(
            (printed.contains("only the start"), printed.contains("Feed")),
            (is_cut, !is_cut),
            "{printed:.300}"
        );
    }
}

#[test]
fn an_overlong_line_costs_only_itself() {
    let world = World::with_shop();
    let story = world.story(1, "shop").user("Feed the walrus.").save();
    lengthen(&story.path, 600);
    let rest = story.clone().agent("Fed it.").text().replace(&story.text(), "\n");
    std::io::Write::write_all(
        &mut File::options().append(true).open(&story.path).unwrap(),
        rest.as_bytes(),
    )
    .unwrap();
    let (code, printed) = capped(&world, "handoff");
    assert!(
        code == Some(0) && printed.contains("1 damaged line") && printed.contains("Fed it."),
        "{printed}"
    );
}

#[test]
fn deep_nesting_is_refused_or_passed_over() {
    let nested = |open: &str, close: &str| open.repeat(100_000) + &close.repeat(100_000);
    let (world, list) = (World::with_shop(), nested("[", "]"));
    let story = world
        .story(1, "shop")
        .user(&nested("(`", "`)"))
        .run(&nested("$(", ")"), &list)
        .call("Other", "DEEP".into(), "");
    fs::write(
        &story.clone().save().path,
        story.agent(&nested("> ", "")).text().replace("\"DEEP\"", &list),
    )
    .unwrap();
    world.write("shop/deep.py", format!("def total():\n    return {list}\n"));
    world.write("shop/package.json", &list);
    world.write("shop/catalog-info.yaml", &list);
    world.write("shop/.segue/notes/2026-01-01.md", nested("#", " - "));
    world.write("input", format!("{{\"hook_event_name\": {list}}}"));
    for arguments in [
        "handoff",
        "scan",
        "distill last",
        "memory list",
        "remember Deep. --file deep.py#total",
        "workspace suggest",
        "hook claude <input",
    ] {
        let (code, printed) = capped(&world, arguments);
        assert_eq!(code, Some(0), "{arguments}: {printed:.300}");
    }
    for (path, text) in [
        (".claude/settings.json", format!("{{\"a\": {list}}}")),
        (".codex/config.toml", format!("a = {list}")),
        (".segue/config.toml", format!("a = {list}")),
    ] {
        let file = world.write(path, &text);
        let (code, printed) = capped(&world, "setup claude codex --user --yes");
        assert!(
            code == Some(1) && printed.contains("line 1"),
            "{path} gave {code:?}: {printed:.300}"
        );
        assert!(fs::read_to_string(&file).unwrap() == text && fs::remove_file(file).is_ok());
    }
}
