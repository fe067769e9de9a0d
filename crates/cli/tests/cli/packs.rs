mod selection;

use std::fs::{self, File};

use segue_session::Redacted;
use segue_transfer::{PackManifest, PackReader, PackWriter, PackedEvent};
use serde_json::{Value, json};

use crate::endpoint::secret;
use crate::hooks::start;
use crate::mcp::Client;
use crate::story::Story;
use crate::world::{NOW, World, each, project_file};

const RULE: &str = "Never touch the migrations.";

/// Work in one home, and a clone of its last commit at another path in a second.
struct Move {
    from: World,
    to: World,
    story: Story,
}

impl Move {
    fn new() -> Self {
        let (from, to) = (World::new(), World::new());
        for (path, text) in [
            (".gitignore", ".env\n"),
            ("src/cart.txt", "net\n"),
            ("old.txt", "old\n"),
            (".env", "private\n"),
        ] {
            from.write(&format!("shop/{path}"), text);
        }
        for arguments in [&["init"][..], &["add", "."], &["commit", "-m", "Start"]] {
            from.git("shop", "2026-01-01T00:00:00Z", arguments);
        }
        to.git("", NOW, &["clone", from.home.join("shop").to_str().unwrap(), "work/store"]);
        from.write("shop/src/cart.txt", "gross\n");
        from.write("shop/new ü.bin", [0, 159, 146, 150]);
        fs::remove_file(from.home.join("shop/old.txt")).unwrap();
        let story = from
            .story(1, "shop/src")
            .user(&format!("Make totals gross, with {}. {RULE}", secret()))
            .edit("cart.txt", "net", "gross")
            .run("printf '\\0\\237\\222\\226' > '../new ü.bin'", "")
            .limit()
            .save();
        Self { from, to, story }
    }

    fn pack(&self) -> Value {
        self.pack_with(&[])
    }

    fn pack_with(&self, flags: &[&str]) -> Value {
        let out = self.to.home.join("work.pack");
        self.from.json(&[&["-C", "shop", "pack", "--out", out.to_str().unwrap()], flags].concat())
    }

    fn unpack(&self, flags: &[&str]) -> (i32, Value) {
        let output = self
            .to
            .segue(&[&["-C", "work/store", "unpack", "../../work.pack", "--json"], flags].concat());
        (output.code, serde_json::from_str(&output.stdout).expect(&output.stderr))
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        fs::read(self.to.home.join("work/store").join(path)).ok()
    }

    /// Writes the pack again, as anyone could.
    fn forge(&self, change: impl FnOnce(&mut PackManifest)) {
        let path = self.to.home.join("work.pack");
        let (mut reader, mut manifest) = PackReader::new(File::open(&path).unwrap()).unwrap();
        change(&mut manifest);
        let mut writer = PackWriter::new(Vec::new(), manifest).unwrap();
        while let Some(name) = reader.next_session().unwrap() {
            writer.begin(&name).unwrap();
            let parsed = reader.events(|event| match event {
                PackedEvent::Current(event) => writer.event(&Redacted::new(event)).unwrap(),
                PackedEvent::Superseded(event) => writer.superseded(&Redacted::new(event)).unwrap(),
            });
            writer.end(Redacted::new(parsed.unwrap())).unwrap();
        }
        fs::write(path, writer.finish().unwrap()).unwrap();
    }
}

#[test]
fn work_goes_on_in_a_clone_at_another_path() {
    let work = Move::new();
    let objects = || walkdir::WalkDir::new(work.from.home.join("shop/.git")).into_iter().count();
    let before = objects();
    assert_eq!(
        each(&work.pack()["files"], "path"),
        json!(["new ü.bin", "old.txt", "src/cart.txt"])
    );
    assert_eq!(objects(), before);
    let text = String::from_utf8(
        zstd::decode_all(File::open(work.to.home.join("work.pack")).unwrap()).unwrap(),
    )
    .unwrap();
    assert!(text.contains(RULE) && !text.contains(&secret()));

    let (_, looked) = work.unpack(&[]);
    assert_eq!(
        (&looked["changes"], &looked["findings"], work.read("src/cart.txt")),
        (&json!("ready"), &json!([]), Some("net\n".into()))
    );
    for _ in 0..2 {
        let (code, applied) = work.unpack(&["--apply"]);
        assert_eq!(
            (code, &applied["changes"], &applied["imported"]),
            (0, &json!("applied"), &json!([]))
        );
    }
    assert_eq!(
        ["src/cart.txt", "new ü.bin", "old.txt", ".env"].map(|path| work.read(path)),
        [Some("gross\n".into()), Some(vec![0, 159, 146, 150]), None, None]
    );
    let handoff = work.to.json(&["-C", "work/store", "handoff"]);
    assert!(
        handoff["rules"][0]["text"] == RULE
            && handoff["repository"]["files"]["cart.txt"].is_string(),
        "{handoff}"
    );
    assert_eq!(work.to.hits(&["-C", "work/store", "migrations"]), ["1:1"]);
}

#[test]
fn a_later_pack_adds_to_a_session_and_an_earlier_one_takes_nothing_away() {
    let work = Move::new();
    let events = || work.to.json(&["show", "00000001"])["events"].as_array().unwrap().len();
    work.pack();
    work.unpack(&[]);
    let count = events();
    work.story.clone().user("And the refunds.").save();
    for story in [None, Some(&work.story)] {
        story.cloned().map(Story::save);
        work.pack();
        work.unpack(&[]);
        assert_eq!(events(), count + 1);
    }
}

#[test]
fn local_work_is_never_overwritten_and_a_missing_base_is_named() {
    let work = Move::new();
    work.pack();
    work.to.write("work/store/src/cart.txt", "net\nmine\n");
    let (code, refused) = work.unpack(&["--apply"]);
    assert!(
        code == 1
            && refused["obstacle"].as_str().unwrap().starts_with("src/cart.txt has local changes"),
        "{refused}"
    );
    assert!(work.read("old.txt").is_some() && work.read("new ü.bin").is_none());

    work.from.git("shop", NOW, &["commit", "--allow-empty", "-m", "More"]);
    let base = work.pack()["base"].take();
    let (code, refused) = work.unpack(&["--apply"]);
    assert!(
        code == 1 && refused["obstacle"].as_str().unwrap().contains(base.as_str().unwrap()),
        "{refused}"
    );
}

#[test]
fn a_forged_pack_writes_nothing_that_it_should_not() {
    let work = Move::new();
    work.pack();
    work.to.write("work/store/.env", "mine\n");
    let new = |path: &str, mode: &str, text: &str| {
        format!(
            "diff --git a/{path} b/{path}\nnew file mode {mode}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{text}\n"
        )
    };
    for (patch, cause) in [
        (new("../planted", "100644", "x"), "outside"),
        (new(".Git/hooks/planted", "100755", "x"), "outside"),
        (new("src/.env", "100644", "x"), "ignores"),
        (
            "diff --git a/.env b/planted\nrename from .env\nrename to planted\n".into(),
            "ignores .env",
        ),
        (
            new("link", "120000", "..\n\\ No newline at end of file")
                + &new("link/planted", "100644", "x"),
            "do not fit",
        ),
    ] {
        work.forge(|manifest| manifest.patch = patch.into());
        let (code, refused) = work.unpack(&["--apply"]);
        assert!(code == 1 && refused["obstacle"].as_str().unwrap().contains(cause), "{refused}");
    }
    assert!(
        walkdir::WalkDir::new(&work.to.home)
            .into_iter()
            .flatten()
            .all(|entry| entry.file_name() != "planted")
    );

    work.forge(|manifest| manifest.handoff = manifest.handoff.replace("Never", "Always"));
    assert_eq!(work.unpack(&[]).1["findings"][0]["about"], "quotation");
}

#[test]
fn a_file_that_was_taken_out_of_git_stays_behind_and_a_folder_can_replace_one() {
    let work = Move::new();
    work.from.git("shop", NOW, &["rm", "--cached", "src/cart.txt"]);
    work.from.write("shop/.git/info/exclude", "cart.txt\n");
    work.from.write("shop/old.txt/inner", "say \u{1b}]0;unseen\u{7}\n");
    assert_eq!(
        each(&work.pack_with(&["--include", "old.txt"])["files"], "path"),
        json!(["new ü.bin", "old.txt", "old.txt/inner"])
    );
    let output = work.to.segue(&["-C", "work/store", "unpack", "../../work.pack", "--apply"]);
    assert!(
        output.stdout.contains("+say \\u{1b}]0;unseen") && work.read("old.txt/inner").is_some(),
        "{}",
        output.stderr
    );
}

#[test]
fn nothing_is_deleted_where_a_folder_cannot_give_way() {
    let work = Move::new();
    work.from.story(2, "shop").user("Flatten it.").agent("Done.").save();
    fs::remove_dir_all(work.from.home.join("shop/src")).unwrap();
    work.from.write("shop/src", "flat\n");
    work.pack_with(&["--include", "src"]);
    work.to.write("work/store/src/.env", "mine\n");
    assert!(work.unpack(&["--apply"]).0 == 1 && work.read("src/cart.txt").is_some());
}

#[test]
fn work_that_began_above_the_repository_is_packed_with_it() {
    let work = Move::new();
    work.from
        .story(2, "")
        .user("Mend the cart.")
        .edit("shop/src/cart.txt", "net", "gross")
        .agent("Done.")
        .save();
    work.pack();
    work.unpack(&["--apply"]);
    let handoff = work.to.json(&["-C", "work/store", "handoff"]);
    assert!(
        handoff["repository"]["files"]["src/cart.txt"]
            .as_str()
            .is_some_and(|state| state.starts_with("dirty")),
        "{handoff}"
    );
}

#[test]
fn a_pack_holds_no_pack_and_replaces_no_other_file() {
    let work = Move::new();
    work.from.write("shop/keys.txt", "Mine.");
    for _ in 0..2 {
        let packed =
            work.from.json(&["-C", "shop", "pack", "--out", "here.pack", "--include", "."]);
        assert_eq!(
            each(&packed["files"], "path"),
            json!(["keys.txt", "new ü.bin", "old.txt", "src/cart.txt"])
        );
    }
    assert!(
        work.from
            .segue(&["-C", "shop", "pack", "--out", "keys.txt"])
            .stderr
            .contains("is not a pack")
    );
}

#[test]
fn a_pack_of_the_first_format_opens() {
    let world = World::new();
    world.git("shop", NOW, &["init"]);
    let unpacked = world.json(&[
        "-C",
        "shop",
        "unpack",
        project_file("crates/cli/tests/fixtures/packs/1.pack").to_str().unwrap(),
    ]);
    assert_eq!(
        (unpacked["imported"].as_array().unwrap().len(), each(&unpacked["files"], "path")),
        (2, json!(["src/export.ts"]))
    );
    let findings = each(&unpacked["findings"], "about");
    assert!(!findings.as_array().unwrap().contains(&json!("quotation")), "{unpacked}");
    let lines = zstd::decode_all(
        File::open(project_file("crates/cli/tests/fixtures/packs/1.pack")).unwrap(),
    );
    let packed = String::from_utf8(lines.unwrap()).unwrap().matches("\n{\"event\":").count();
    let stored = world.opened().sessions().unwrap();
    assert_eq!(stored.iter().map(|session| session.extent.events as usize).sum::<usize>(), packed);
    assert!(world.segue(&["-C", "shop", "handoff"]).stdout.contains("Never touch migrations/"));
}

#[test]
fn a_dismissed_rule_stays_dismissed() {
    let work = Move::new();
    work.from.json(&["dismiss", "00000001", "1"]);
    work.pack();
    work.unpack(&[]);
    assert_eq!(work.to.json(&["handoff", "00000001"])["rules"], json!([]));
}

/// A word that only the linked session has.
const MARKER: &str = "walrus";

impl Move {
    /// Has the work go on from session 2, in another folder of the first home, and packs both.
    fn pack_with_linked(&self, folder: &str) {
        let linked = self
            .from
            .story(2, folder)
            .ago(90)
            .user("Move the walrus ledger. Never rename the walrus.");
        linked.edit("ledger.py", "a", "b").limit().save();
        let handoff = self.from.segue(&["handoff", "00000002"]).stdout;
        let ends = [handoff.lines().next().unwrap(), handoff.lines().last().unwrap()].join("\n");
        let story = self.from.story(1, "shop").ago(60).user("Go on.");
        story.run("segue handoff 00000002 | sed -n '1p;$p'", &ends).limit().save();
        let out = self.to.home.join("work.pack");
        let packed = self.from.json(&["pack", "00000001", "--out", out.to_str().unwrap()]);
        assert_eq!(packed["sessions"].as_array().unwrap().len(), 2);
    }
}

/// All that hooks and tools say in the project `shop`, when asked for session 2 in every way.
pub(crate) fn told_to_agents(world: &World) -> String {
    world.enable("shop", "");
    let mut told = start(world, &world.story(9, "shop"), "startup");
    let mut client = Client::new(world, &[]);
    for (tool, arguments) in [
        ("sessions", json!({})),
        ("handoff", json!({})),
        ("handoff", json!({"session": "00000002"})),
        ("search", json!({"query": "ledger"})),
    ] {
        told += &client.call(tool, arguments).unwrap_or_else(|refusal| refusal);
    }
    told
}

#[test]
fn a_linked_session_of_another_project_does_not_become_this_ones() {
    for (folder, is_of_format_1) in [("vault", false), ("vault", true), ("shop/vendored", false)] {
        let work = Move::new();
        work.from.repository(folder, &[("ledger.py", "")]);
        work.pack_with_linked(folder);
        if is_of_format_1 {
            work.forge(|manifest| manifest.foreign_sessions = None);
        }
        work.to.git("", NOW, &["clone", "work/store", "shop"]);
        let unpacked = work.to.segue(&["-C", "shop", "unpack", "../work.pack", "--json"]);
        assert!(unpacked.stderr.contains("another project's session"), "{}", unpacked.stderr);
        assert!(unpacked.stdout.contains(r#""findings":[]"#), "{}", unpacked.stdout);

        let told = told_to_agents(&work.to);
        assert!(told.contains("Go on.") && !told.contains(MARKER), "{folder}: {told}");
        assert_eq!(work.to.listed("shop"), [1]);
        assert!(work.to.segue(&["show", "00000002"]).stdout.contains(MARKER));
        assert!(work.to.segue(&["-C", "shop", "handoff"]).stdout.contains(MARKER));
    }
}

#[test]
fn a_linked_session_belongs_to_nothing_that_stands_at_its_old_path() {
    let work = Move::new();
    work.from.repository("vault", &[("ledger.py", "")]);
    work.pack_with_linked("vault");
    // The other machine has the same paths, and its clone of the shop is where the vault was.
    for gone in [".claude", ".segue", "vault"] {
        fs::remove_dir_all(work.from.home.join(gone)).unwrap();
    }
    work.from.git("", NOW, &["clone", "shop", "vault"]);
    work.from.at("vault", &["unpack", work.to.home.join("work.pack").to_str().unwrap()]);
    assert_eq!(work.from.listed("vault"), [1]);
}

#[test]
fn a_linked_session_of_another_worktree_comes_along() {
    let work = Move::new();
    work.from.git("shop", NOW, &["worktree", "add", "../refunds"]);
    work.pack_with_linked("refunds");
    work.to.git("", NOW, &["clone", "work/store", "shop"]);
    work.to.at("shop", &["unpack", "../work.pack"]);
    assert_eq!(work.to.listed("shop"), [1, 2]);
    assert!(told_to_agents(&work.to).contains(MARKER));
}

#[test]
fn a_linked_session_stays_in_the_project_that_the_user_gives_it() {
    let work = Move::new();
    work.from.repository("vault", &[("ledger.py", "")]);
    work.pack_with_linked("vault");
    work.from.json(&[
        "pack",
        "00000002",
        "--out",
        work.to.home.join("vault.pack").to_str().unwrap(),
    ]);
    work.to.git("", NOW, &["clone", work.from.home.join("vault").to_str().unwrap(), "vault"]);
    work.unpack(&[]);
    assert!(work.to.listed("vault").is_empty());
    work.to.at("vault", &["unpack", "../vault.pack"]);
    work.unpack(&[]);
    assert_eq!([work.to.listed("vault"), work.to.listed("work/store")], [[2], [1]]);
}
