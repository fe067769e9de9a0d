//! Which files a pack takes, and that it names the rest.

use std::fs::{self, File};

use jiff::{SignedDuration, Timestamp};
use segue_transfer::PackReader;
use serde_json::{Value, json};

use super::Move;
use crate::endpoint::secret;
use crate::world::{NOW, World, each};

/// The paths that a pack left out for this reason.
fn left_out(packed: &Value, reason: &str) -> Value {
    let all = packed["left_out"].as_array().unwrap().iter();
    all.filter(|file| file["reason"] == reason).map(|file| file["path"].clone()).collect()
}

/// All the text in a pack, with its patch decoded.
fn text_of(world: &World, path: &str) -> String {
    let open = || File::open(world.home.join(path)).unwrap();
    let (_, manifest) = PackReader::new(open()).unwrap();
    String::from_utf8_lossy(&[zstd::decode_all(open()).unwrap(), manifest.patch].concat()).into()
}

/// A home folder that is a repository of dotfiles, with changes of every kind in it.
fn dotfiles() -> World {
    let world = World::new();
    world.write(".bashrc", "set -u\n");
    world.write(".vimrc", "set number\n");
    world.write("blog/index.md", "Posts\n");
    for arguments in [&["init"][..], &["add", "."], &["commit", "-m", "Start"]] {
        world.git("", "2026-01-01T00:00:00Z", arguments);
    }
    world.write(".bashrc", "alias client='ssh heron'\n");
    world.write(".vimrc", "set spell\n");
    world.write(".ssh/id_ed25519", "b3BlbnNzaC1rZXktdjEAAAAA\n");
    world.write("blog/index.md", "Posts\n- Tides\n");
    world.write("blog/tides.md", "High water.\n");
    world.write("blog/diary.md", "Dear diary.\n");
    world.story(1, "vault").user("Move the walrus ledger.").agent("Done.").save();
    world
}

#[test]
fn a_repository_of_dotfiles_gives_up_nothing_but_the_work() {
    let world = dotfiles();
    let story = world.story(2, "blog").user("Write about tides.").edit("tides.md", "", "High");
    story.edit("../.vimrc", "number", "spell").limit().save();

    let packed = world.json(&["-C", "blog", "pack", "00000002", "--out", "../blog.pack"]);
    assert_eq!(each(&packed["files"], "path"), json!([".vimrc", "blog/index.md", "blog/tides.md"]));
    assert_eq!(left_out(&packed, "unrelated"), json!([".bashrc"]));
    let untracked = left_out(&packed, "untracked").to_string();
    for path in [".ssh/id_ed25519", "blog/diary.md", ".claude/projects/any/00000001"] {
        assert!(untracked.contains(path), "{untracked}");
    }
    let text = text_of(&world, "blog.pack");
    assert!(text.contains("High water."));
    for private in ["walrus", "00000001", "id_ed25519", "b3BlbnNz", "heron", "Dear diary"] {
        assert!(!text.contains(private), "{private}");
    }
}

#[test]
fn work_in_the_home_folder_itself_takes_only_what_it_touched() {
    let world = dotfiles();
    world.story(2, "").user("Check my spelling.").edit(".vimrc", "number", "spell").limit().save();
    let packed = world.json(&["pack", "00000002", "--out", "home.pack"]);
    assert_eq!(each(&packed["files"], "path"), json!([".vimrc"]));
    assert_eq!(left_out(&packed, "unrelated"), json!([".bashrc", "blog/index.md"]));
    assert!(!text_of(&world, "home.pack").contains("00000001"));
}

#[test]
fn a_secret_stays_behind_unless_that_very_file_is_asked_for() {
    let work = Move::new();
    let utf16 = Vec::from_iter(secret().bytes().flat_map(|byte| [byte, 0]));
    work.from.write("shop/src/cart.txt", secret());
    work.from.write("shop/src/staged.txt", secret());
    work.from.write("shop/src/tls.key", "made up\n");
    work.from.write("shop/src/wide.txt", utf16);
    work.from.git("shop", NOW, &["add", "src/staged.txt"]);
    work.story.clone().edit("tls.key", "", "x").edit("wide.txt", "", "x").save();

    let secrets = json!(["src/cart.txt", "src/staged.txt", "src/tls.key", "src/wide.txt"]);
    for flags in [&[][..], &["--include", "src"]] {
        let packed = work.pack_with(flags);
        assert_eq!(each(&packed["files"], "path"), json!(["new ü.bin", "old.txt"]));
        assert_eq!(
            (&left_out(&packed, "secret"), &packed["suspect_files"]),
            (&secrets, &json!([]))
        );
        assert!(!text_of(&work.to, "work.pack").contains(&secret()));
    }

    let packed = work.pack_with(&["--include", "src/cart.txt"]);
    assert_eq!(packed["suspect_files"], json!(["src/cart.txt"]));
    work.unpack(&["--apply"]);
    assert_eq!(
        (work.read("src/cart.txt"), work.read("src/tls.key")),
        (Some(secret().into()), None)
    );
}

#[test]
fn a_path_with_nothing_to_pack_is_refused() {
    let work = Move::new();
    for path in ["typo.txt", ".env", ".gitignore", "../elsewhere"] {
        let refused = work.from.segue(&["-C", "shop", "pack", "--out", "../p", "--include", path]);
        assert!(refused.code == 2 && refused.stderr.contains(path), "{}", refused.stderr);
    }
    assert!(!work.from.home.join("p").exists());
}

#[test]
fn a_file_is_a_commands_if_it_appeared_while_that_ran_and_named_it() {
    let work = Move::new();
    for path in ["copy.txt", "app/lib/main.rs", "db/001.sql", "src/mine.txt", "read.txt"] {
        work.from.write(&format!("shop/{path}"), "text\n");
    }
    // A call is ten seconds after the record before it, and its result ten more.
    let file = fs::metadata(work.from.home.join("shop/app/lib/main.rs")).unwrap();
    let written = Timestamp::try_from(file.modified().unwrap()).unwrap();
    let during = (written - SignedDuration::from_secs(15)).to_string();
    let story = work.story.clone().run("cat ../read.txt", "text").at(&during);
    story.run("cp old.txt copy.txt && generate app", "create db/001.sql").save();

    let packed = work.pack();
    assert_eq!(
        each(&packed["files"], "path"),
        json!([
            "app/lib/main.rs",
            "copy.txt",
            "db/001.sql",
            "new ü.bin",
            "old.txt",
            "src/cart.txt"
        ])
    );
    assert_eq!(left_out(&packed, "untracked"), json!(["read.txt", "src/mine.txt"]));
}

#[test]
fn the_files_of_the_sessions_that_it_continues_are_the_works_too() {
    let work = Move::new();
    let handoff = work.from.segue(&["handoff", "00000001"]).stdout;
    work.from.story(2, "shop").user(&handoff).limit().save();
    let packed = work.pack_with(&["00000002"]);
    assert_eq!(each(&packed["files"], "path"), json!(["new ü.bin", "old.txt", "src/cart.txt"]));
}

#[test]
fn what_is_left_out_is_named_and_a_crowd_by_its_folder() {
    let work = Move::new();
    work.from.write("shop/notes.txt", "Mine.");
    work.from.write("shop/src/cart.txt", secret());
    for number in 0..60 {
        work.from.write(&format!("shop/build/{number}.o"), "");
    }
    let output = work.from.segue(&["-C", "shop", "pack", "--out", "../work.pack"]);
    let expected = "Left out 1 file (may hold a secret):\n  src/cart.txt\n\
        Left out 61 files (untracked, and not known to come from this work):\n  \
        build/ 60 files, which --json lists\n  notes.txt\n";
    assert!(output.stdout.ends_with(expected), "{}", output.stdout);
    assert!(output.stderr.contains("--include PATH"));
    assert_eq!(left_out(&work.pack(), "untracked").as_array().unwrap().len(), 61);
}
