use std::fs;

use serde_json::json;

use crate::world::{World, each};

const T: &str = "2026-12-01T00:00:00Z";

/// The digit of each session that is listed.
fn listed(world: &World, arguments: &[&str]) -> String {
    let sessions = each(&world.json(&[&["list"], arguments].concat())["sessions"], "session");
    sessions
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|name| name.as_str()?.chars().last())
        .collect()
}

/// A repository `shop` with sessions in it and around it, each an hour newer than the one before.
fn neighbourhood() -> World {
    let world = World::new();
    world.git("shop", T, &["init"]);
    world.git("shop", T, &["commit", "--allow-empty", "-m", "Start"]);
    world.git("shop", T, &["worktree", "add", "../tree"]);
    world.git("shop", T, &["worktree", "add", "../deleted"]);
    fs::remove_dir_all(world.home.join("deleted")).expect("it exists");
    world.git("other/shop", T, &["init"]);
    world.git("shop/nested", T, &["init"]);
    for (hour, cwd) in
        ["shop", "shop/gone/deep", "tree", "deleted", "shopping", "other/shop", "shop/nested"]
            .iter()
            .enumerate()
    {
        world.session(
            char::from(b'1' + hour as u8),
            cwd,
            &format!("2026-12-24T0{hour}:00:00Z"),
            &[],
        );
    }
    world
}

#[test]
fn a_project_is_its_repository_with_its_worktrees_and_subfolders() {
    let world = neighbourhood();
    assert_eq!(listed(&world, &["-C", "shop"]), "4321");
    assert_eq!(listed(&world, &["-C", "tree"]), "4321");
    assert_eq!(listed(&world, &["-C", "other/shop"]), "6");
    assert_eq!(listed(&world, &["--all"]), "7654321");
}

#[test]
fn filters_narrow_the_list() {
    let world = neighbourhood();
    for since in ["28h", "1d 4h ago", "2026-12-24T05:00:00Z", "2026-12-24 05:00"] {
        assert_eq!(listed(&world, &["--all", "--since", since]), "76", "{since}");
    }
    assert_eq!(listed(&world, &["--all", "--since", "Yesterday", "--limit", "2"]), "76");
    assert_eq!(listed(&world, &["--all", "--since", "2026/12/25"]), "");
    assert_eq!(listed(&world, &["--all", "--agent", "Codex"]), "");
    assert_eq!(world.json(&["list", "--all", "--limit", "2"])["more"], json!(true));
}

#[test]
fn the_newest_is_chosen_by_its_records_and_not_by_its_file() {
    let world = World::new();
    let newest = world.session('1', "", "2026-12-24T00:00:00Z", &[]);
    fs::File::options()
        .append(true)
        .open(newest)
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    world.session('2', "", T, &[]);
    assert_eq!(listed(&world, &["--limit", "1"]), "1");
}

#[test]
fn the_default_session_is_a_persons_in_this_worktree_and_not_the_callers() {
    let world = neighbourhood();
    let chosen = |variables: &[(&str, &str)], folder| {
        world.segue_with(variables, &["handoff", "-C", folder]).stdout[..19].to_owned()
    };
    assert_eq!(chosen(&[], "shop"), "# Handoff: claude:2");
    assert_eq!(chosen(&[], "tree"), "# Handoff: claude:3");
    assert_eq!(
        chosen(&[("CLAUDE_CODE_SESSION_ID", "22222222-2222-4222-8222-222222222222")], "shop"),
        "# Handoff: claude:1"
    );
    let scripted = world.session('8', "shop", "2026-12-25T00:00:00Z", &[]);
    fs::write(
        &scripted,
        fs::read_to_string(&scripted)
            .unwrap()
            .replace("\"cwd\"", "\"entrypoint\":\"sdk-cli\",\"cwd\""),
    )
    .unwrap();
    assert_eq!(chosen(&[], "shop"), "# Handoff: claude:2");
}
