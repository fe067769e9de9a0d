use std::fs;

use serde_json::json;

use crate::world::{NOW, World};

fn changes(world: &World) -> String {
    String::from_utf8(
        world.command("git").args(["-C", "shop", "status", "--porcelain"]).output().unwrap().stdout,
    )
    .unwrap()
}

#[test]
fn branches_merge_without_conflict_and_a_clone_reads_the_repositorys_word() {
    let world = World::with_shop();
    let id = world.remember("shop", &["Never round twice.", "--kind", "rule", "--pin"]);
    world.at("shop", &["note", "On main."]);
    world.commit("shop");
    for branch in ["a", "b"] {
        world.git("shop", NOW, &["checkout", "-b", branch, "main"]);
        world.at(
            "shop",
            &["note", &format!("On {branch}."), "-d", &format!("Key: ghp_{}", "a1B2".repeat(9))],
        );
        world.at("shop", &["checkpoint", &format!("Half of {branch}."), "--next", "The rest."]);
        world.at("shop", &["memory", "share", &id]);
        world.commit("shop");
    }
    world.git("shop", NOW, &["merge", "a"]);
    assert_eq!(world.remembered("shop", &[]), ["Never round twice."]);

    world.git("", NOW, &["clone", "shop", "clone"]);
    fs::remove_dir_all(world.store()).unwrap();
    assert_eq!(world.remembered("clone", &["--kind", "note"]), ["On a.", "On b.", "On main."]);
    let shared = world.at("clone", &["memory", "show", &id]);
    assert_eq!((&shared["author"], &shared["pinned"]), (&json!("repository"), &json!(false)));
    let brief = world.brief_at("clone");
    let (_, journal) = brief.split_once("## Journal (the repository's word").unwrap();
    assert!(
        ["Never round twice.", "“Half of b.” Next: “The rest.”", "[REDACTED]"]
            .iter()
            .all(|text| journal.contains(text)),
        "{brief}"
    );
    assert!(
        !brief.contains("by the user")
            && brief.contains("Half of a") == brief.contains("on branch a")
    );

    world.at("clone", &["memory", "reject", &id]);
    assert!(!world.brief_at("clone").contains("Never round"));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let world = World::with_shop();
    world.at("shop", &["note", "First."]);
    let path = world.at("shop", &["note", "Zweite Größe.", "-d", "More."])["path"]
        .as_str()
        .unwrap()
        .to_owned();
    let text = fs::read_to_string(&path).unwrap();
    let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let conflicted =
        format!("<<<<<<< HEAD{}>>>>>>> side", text.replacen("First.", "First.\n=======", 1));
    for bytes in [
        format!("\u{feff}{}", text.trim().replace('\n', "\r\n")).into_bytes(),
        conflicted.into_bytes(),
        wide,
    ] {
        fs::write(&path, bytes).unwrap();
        world.at("shop", &["note", "Third."]);
        assert_eq!(
            world.remembered("shop", &["--kind", "note"]),
            ["First.", "Third.", "Zweite Größe."]
        );
    }
    assert_eq!(
        world.at("shop", &["search", "zweite"])["hits"][0]["snippet"],
        "Zweite Größe.\nDetail: More."
    );
}

#[test]
fn with_no_transcript_a_handoff_comes_from_the_journal_and_git() {
    let world = World::with_shop();
    assert_eq!(world.segue(&["-C", "shop", "handoff"]).code, 3);
    (0..12).for_each(|number| {
        _ = world
            .at("shop", &["note", &format!("Step {number} was to look at the ledger once more.")])
    });
    world.at("shop", &["checkpoint", "Half done.", "--next", "Cover refunds."]);
    world.write("shop/new.rs", "");
    for budget in [300, 4000] {
        let handoff = world.at("shop", &["handoff", "--budget", &budget.to_string()]);
        let markdown = handoff["markdown"].as_str().unwrap();
        assert!(
            ["Half done.", "Cover refunds.", "On main", "new.rs", "Step 11"]
                .iter()
                .all(|text| markdown.contains(text)),
            "{markdown}"
        );
        assert!(
            handoff["tokens"].as_u64().unwrap() <= budget
                && markdown.contains("Left out") == (budget == 300)
        );
    }
    let status = world.at("shop", &["status"]);
    assert!(
        status["journal"]["entries"] == 13
            && status["journal"]["tokens"].as_u64() > status["brief_tokens"].as_u64()
    );
    assert_eq!(status["brief_tokens"], world.at("shop", &["brief"])["tokens"]);

    world.story(1, "shop").user("Do something.").agent("Done.").save();
    assert!(world.segue(&["-C", "shop", "handoff"]).stdout.contains("segue handoff journal"));
}

#[cfg(unix)]
#[test]
fn a_link_in_a_cloned_journal_leads_nowhere() {
    let world = World::with_shop();
    world.write("private/diary.md", "The walrus.");
    fs::create_dir_all(world.home.join("shop/.segue/memories")).unwrap();
    for (target, link) in [("private", "notes"), ("private/diary.md", "memories/a.md")] {
        std::os::unix::fs::symlink(
            world.home.join(target),
            world.home.join("shop/.segue").join(link),
        )
        .unwrap();
    }
    assert_eq!(world.brief_at("shop"), "");
    assert!(world.segue(&["-C", "shop", "note", "Hello."]).stderr.contains("is a link"));
}

#[cfg(unix)]
#[test]
fn gits_hook_logs_commits_beside_another() {
    use std::os::unix::fs::PermissionsExt;
    const THEIRS: &str = "#!/usr/bin/env bash\nexec touch ../ran\n";
    for (folder, theirs) in
        [(None, None), (Some("../hooks"), Some(THEIRS)), (Some(".githooks"), None)]
    {
        let world = World::with_shop();
        folder
            .iter()
            .for_each(|folder| world.git("shop", NOW, &["config", "core.hooksPath", folder]));
        let hook = format!("shop/{}/post-commit", folder.unwrap_or(".git/hooks"));
        theirs.iter().for_each(|text| {
            fs::set_permissions(world.write(&hook, text), fs::Permissions::from_mode(0o755))
                .unwrap()
        });
        world.at("shop", &["setup", "--git-hook", "--yes"]);
        for subject in ["One", "Two"] {
            world.git("shop", NOW, &["commit", "--allow-empty", "-m", subject]);
            world.git("shop", NOW, &["commit", "--allow-empty", "--amend", "--no-edit"]);
        }
        world.git("shop", NOW, &["commit", "--allow-empty", "-m", "Slip"]);
        world.git("shop", NOW, &["commit", "--allow-empty", "--amend", "-m", "Two"]);
        assert_eq!(
            (changes(&world), world.home.join("ran").exists()),
            (
                if folder == Some(".githooks") { "?? .githooks/\n" } else { "" }.to_owned(),
                theirs.is_some()
            )
        );
        assert_eq!(world.remembered("shop", &["--kind", "commit"]), ["One", "Two"]);

        let path = world.at("shop", &["note", "Three"])["path"].take();
        assert!(fs::read_to_string(path.as_str().unwrap()).unwrap().contains("Two"));
        assert_eq!(world.remembered("shop", &["--kind", "commit"]), ["One", "Two"]);
        world.at("shop", &["disconnect", "--all"]);
        assert_eq!(fs::read_to_string(world.home.join(&hook)).ok().as_deref(), theirs);
    }
}

#[test]
fn a_committed_file_is_not_added_to_and_files_made_by_hand_hide_nothing() {
    let world = World::with_shop();
    let first = world.at("shop", &["note", "First."])["path"].take();
    (0..12).for_each(|number| {
        _ = world.write(&format!("shop/.segue/notes/topic{number}.md"), "Undated.")
    });
    world.write(
        "shop/.segue/checkpoints/all.md",
        "## Checkpoint, 2026-01-01\nOld.\n".repeat(10_000) + "## Checkpoint\nThe last.\n",
    );
    world.commit("shop");
    assert_ne!(world.at("shop", &["note", "Second."])["path"], first);
    assert!(["“Second.”", "“The last.”"].iter().all(|text| world.brief_at("shop").contains(text)));
}

#[test]
fn a_teammates_edit_is_seen_and_not_written_over() {
    let world = World::with_shop();
    let id = world.remember("shop", &["Use cents.", "--reason", "Floats round."]);
    let path = world.at("shop", &["memory", "share", &id])["path"].as_str().unwrap().to_owned();
    let shared = fs::read_to_string(&path).unwrap();
    fs::write(&path, shared.replace("Floats round.", "Reversed in March.")).unwrap();
    assert!(world.brief_at("shop").contains("Reversed in March."));
    assert!(world.segue(&["-C", "shop", "memory", "share", &id]).stderr.contains("was edited"));

    fs::write(&path, shared).unwrap();
    world.at("shop", &["memory", "supersede", &id, "Use decimals."]);
    world.at("shop", &["memory", "share", &id, "--remove"]);
    assert!(!std::path::Path::new(&path).exists());
}

#[test]
fn a_handoff_that_names_a_later_checkpoint_passes_its_own_check() {
    let world = World::with_shop();
    world.story(1, "shop").ago(600).user("Feed the walrus.").agent("Fed.").save();
    world.at("shop", &["checkpoint", "It is fed."]);
    let handoff = world.at("shop", &["handoff", "--out", "../saved"]);
    assert!(handoff["markdown"].as_str().unwrap().contains("later checkpoint"));
    assert_eq!(world.at("shop", &["verify", "../saved"])["findings"], json!([]));
}

#[test]
fn pasted_spaces_are_spaces_and_another_encoding_is_named() {
    let world = World::with_shop();
    world.write(
        "shop/.segue/memories/a.md",
        "##\u{a0}Decision\nTotals are gross.\n\n-\u{a0}Reason:\u{a0}The law.\n",
    );
    assert_eq!(world.at("shop", &["search", "gross"])["hits"][0]["details"]["reason"], "The law.");
    world.write("shop/.segue/rules/b.md", b"Keep the caf\xe9 table.\n");
    assert!(
        world
            .segue(&["-C", "shop", "memory", "list"])
            .stderr
            .contains("rules/b.md has letters that are not UTF-8")
    );
}
