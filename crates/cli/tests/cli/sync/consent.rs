//! Nothing leaves without a yes, or for a place where it does not belong.

use std::fs;

use segue_transfer::{Consent, FirstPush, SyncRequest};
use serde_json::json;

use crate::story::folder_holds;
use crate::world::{NOW, World};

/// A home with a memory, and an empty folder `drive`.
fn world() -> World {
    let world = World::with_shop();
    world.remember("shop", &["The walrus bites."]);
    fs::create_dir(world.home.join("drive")).unwrap();
    world
}

fn is_empty(world: &World, folder: &str) -> bool {
    world.home.join(folder).read_dir().unwrap().next().is_none()
}

#[test]
fn a_first_push_without_a_terminal_is_refused_and_leaves_nothing() {
    let world = world();
    let refused = world.segue(&["sync", "drive", "--new-key", "key"]);
    let question =
        format!("Send 1 memory to {}, redacted and encrypted", world.home.join("drive").display());
    assert!(
        refused.stderr.contains(&question) && refused.stderr.contains("--yes"),
        "{}",
        refused.stderr
    );
    assert_eq!(refused.code, 2);
    assert!(is_empty(&world, "drive") && !world.home.join("key").exists());
    assert_eq!(world.json(&["status"])["sync"], json!(null));

    world.json(&["sync", "drive", "--yes"]);
    world.remember("shop", &["The narwhal is tame."]);
    assert_eq!(world.json(&["sync", "drive"])["sent"]["memories"], 1);
}

#[test]
fn an_agent_is_told_to_ask_the_user_before_a_first_push() {
    let world = world();
    let as_agent =
        |arguments: &[&str]| world.segue_with(&[("CLAUDE_CODE_SESSION_ID", "1")], arguments);
    let refused = as_agent(&["sync", "drive"]);
    assert!(refused.stderr.contains("if the user has agreed"), "{}", refused.stderr);
    assert!(refused.code == 2 && is_empty(&world, "drive"));

    assert_eq!(as_agent(&["sync", "drive", "--yes"]).code, 0);
    assert!(!is_empty(&world, "drive"));
}

#[test]
fn a_first_push_names_the_exclusions_that_match_nothing() {
    let world = world();
    world.write(".segue/config.toml", "exclude = ['~/clints', '~/clients', 'vault', '~/taxes']");
    world.story(1, "clients/acme").user("Feed the narwhal.").agent("Fed.").save();
    world.story(2, "old/vault").user("Feed the otter.").agent("Fed.").save();
    world.write("taxes/return.txt", "");
    assert_eq!(world.json(&["sync", "drive", "--dry-run"])["idle_exclusions"], json!(["~/clints"]));
    let asked = world.segue(&["sync", "drive"]).stderr;
    assert!(asked.contains("Nothing here matches ~/clints in `exclude`."), "{asked}");
}

#[test]
fn a_machine_that_has_only_received_is_asked_before_it_sends_or_forgets() {
    let (first, second) = (world(), World::with_shop());
    let drive = first.home.join("drive");
    let sync = ["sync", drive.to_str().unwrap()];
    first.json(&["sync", "drive", "--yes"]);
    assert_eq!(second.json(&sync)["received"]["memories"], 1);
    let id = second.json(&["memory", "list", "--all"])["memories"][0]["id"].take();
    second.json(&["memory", "forget", id.as_str().unwrap(), "--yes"]);
    assert_eq!(second.segue(&sync).code, 2);
    assert!(folder_holds(&drive, "walrus"));
}

#[test]
fn a_machine_that_synced_in_format_1_is_not_asked_again() {
    let world = world();
    world.json(&["sync", "drive", "--yes"]);
    // Format 1 had the same mark of consent, no record of the remote, and only a name in this file.
    let writer = world.store().join("sync/writer");
    fs::write(&writer, &fs::read_to_string(&writer).unwrap()[..16]).unwrap();
    fs::remove_file(world.store().join("remote.json")).unwrap();
    world.remember("shop", &["The narwhal is tame."]);
    assert_eq!(world.json(&["sync", "drive"])["sent"]["memories"], 1);
    assert_eq!(world.home.join("drive/segue-sync").read_dir().unwrap().count(), 1);
}

#[test]
fn a_folder_must_exist_and_be_outside_the_worktree() {
    let world = world();
    let refusal = |remote: &str| {
        let output = world.segue(&["-C", "shop", "sync", remote, "--yes"]);
        assert_eq!(output.code, 1, "{remote}");
        output.stderr
    };
    let typo = refusal("status");
    assert!(typo.contains("there is no folder") && typo.contains("`segue status`"), "{typo}");
    assert!(!world.home.join("shop/status").exists());

    fs::create_dir(world.home.join("shop/backup")).unwrap();
    let mut inside = vec![".", "backup"];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(world.home.join("shop/backup"), world.home.join("link"))
            .unwrap();
        inside.push("../link");
    }
    for remote in inside {
        assert!(refusal(remote).contains("is inside the repository"), "{remote}");
    }
    assert!(is_empty(&world, "shop/backup") && !world.home.join("shop/segue-sync").exists());

    world.git("", NOW, &["init"]);
    assert_eq!(world.json(&["sync", "drive", "--yes"])["sent"]["memories"], 1);
}

#[test]
fn a_folder_must_be_outside_the_other_worktrees_and_the_repositories_around_them() {
    let world = world();
    world.git("shop", NOW, &["worktree", "add", "../fix"]);
    world.git("shop", NOW, &["init", "nested"]);
    world.git("shop/nested", NOW, &["commit", "--allow-empty", "-m", "Begin"]);
    world.git("shop/nested", NOW, &["worktree", "add", "../../outside"]);
    world.write("shop/docs/index.md", "");
    world.git("", NOW, &["init"]);
    for (folder, remote) in [
        ("fix", "../shop/docs"),
        ("shop", "../fix"),
        ("shop/nested", ".."),
        ("shop/nested", "../../fix"),
        ("outside", "../shop/docs"),
    ] {
        let refusal = world.segue(&["-C", folder, "sync", remote, "--yes"]).stderr;
        assert!(refusal.contains("is inside the repository"), "{remote} from {folder}: {refusal}");
    }
    assert_eq!(world.at("shop/nested", &["sync", "../../drive", "--yes"])["sent"]["memories"], 1);
}

#[test]
fn a_key_is_not_written_into_its_remote_and_starts_none_from_there() {
    let world = world();
    let refusal = |flag: &str| world.segue(&["sync", "drive", flag, "drive/key", "--yes"]).stderr;
    assert!(refusal("--new-key").contains("is inside the remote") && is_empty(&world, "drive"));
    world.json(&["sync", "drive", "--new-key", "key", "--yes"]);
    fs::rename(world.home.join("key"), world.home.join("drive/key")).unwrap();
    let later = world.segue(&["sync", "drive", "--key", "drive/key"]);
    assert!(later.code == 0 && later.stderr.contains("is inside the remote"), "{}", later.stderr);

    fs::create_dir(world.home.join("other")).unwrap();
    fs::copy(world.home.join("drive/key"), world.home.join("other/key")).unwrap();
    let first = world.segue(&["sync", "other", "--key", "other/key", "--yes"]);
    assert!(first.code != 0 && !world.home.join("other/segue-sync").exists());
}

#[test]
fn a_push_that_fails_leaves_no_key_and_no_folder() {
    let world = world();
    assert_eq!(world.segue(&["sync", "drive", "--new-key", "no/such/key", "--yes"]).code, 1);
    assert!(is_empty(&world, "drive"));

    // The drive goes while the question is open.
    let key = world.home.join(".segue/sync.key");
    let unmount = |_: &FirstPush<'_>| {
        fs::remove_dir(world.home.join("drive")).unwrap();
        Consent::GivenWithOfferedKey
    };
    assert!(segue_transfer::sync(&world.core(), &request(&unmount)).is_err());
    assert!(!key.exists() && !world.home.join("drive").exists());
}

#[test]
fn the_first_push_offers_a_key_that_later_syncs_find() {
    let world = world();
    let key = world.home.join(".segue/sync.key");
    let accept = |push: &FirstPush<'_>| {
        assert_eq!(push.offered_key, Some(&*key));
        Consent::GivenWithOfferedKey
    };
    assert!(segue_transfer::sync(&world.core(), &request(&accept)).unwrap().encrypted);
    assert!(key.exists() && !folder_holds(&world.home.join("drive"), "walrus"));
    for (arguments, text) in
        [(&["sync"][..], "Narwhals dive."), (&["sync", "drive"], "Otters float.")]
    {
        world.remember("shop", &[text]);
        let synced = world.json(arguments);
        assert_eq!(json!([synced["encrypted"], synced["sent"]["memories"]]), json!([true, 1]));
    }
}

#[test]
fn the_remote_that_worked_is_remembered_unless_one_is_configured() {
    let world = world();
    let [drive, key, other] = ["drive", "key", "other"].map(|name| world.home.join(name));
    world.json(&["sync", "drive", "--new-key", "key", "--yes"]);
    fs::create_dir(&other).unwrap();
    world.json(&["sync", "other", "--dry-run"]);
    assert_eq!(world.at("shop", &["sync"])["remote"], json!(drive));
    assert_eq!(world.json(&["status"])["sync"], json!({"remote": drive, "key": key}));
    let line = format!("Sync: {}, with the key in {}\n", drive.display(), key.display());
    assert!(world.segue(&["status"]).stdout.contains(&line));

    world.write(".segue/config.toml", format!("[sync]\nremote = '{}'", other.display()));
    assert_eq!(world.json(&["status"])["sync"], json!({"remote": other, "key": null}));
    assert_eq!(world.json(&["sync", "--yes"])["remote"], json!(other));
}

fn request<'a>(consent: &'a dyn Fn(&FirstPush<'_>) -> Consent) -> SyncRequest<'a> {
    SyncRequest {
        remote: Some("drive"),
        key: None,
        is_key_new: false,
        dry_run: false,
        was_emptied: false,
        consent,
        progress: &(),
    }
}
