//! Machines with one name, and projects with one first commit, are told apart.

use std::fs;

use serde_json::json;

use super::Pair;
use crate::story::number;
use crate::world::{NOW, World, each};

/// Syncs under the name that every test's machine has.
fn sync_as_namesake(pair: &Pair, world: &World) {
    world.json(&["sync", pair.remote.path().to_str().unwrap(), "--yes"]);
}

/// The numbers of the sessions that `forget --before` would take.
fn old_sessions(world: &World, flags: &[&str]) -> Vec<u32> {
    let plan = world.json(&[&["forget", "--before", "90d", "--dry-run"], flags].concat());
    plan["sessions"].as_array().unwrap().iter().map(number).collect()
}

#[test]
fn a_namesakes_sessions_are_not_this_machines() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    laptop.story(1, "shop").user("Feed the walrus.").agent("Fed.").save();
    desk.story(2, "shop").user("Feed the narwhal.").agent("Fed.").save();
    let third = &World::new();
    for world in [laptop, desk, third] {
        sync_as_namesake(pair, world);
    }
    for flags in [&[][..], &["--machine", "here"], &["--machine", "desk"]] {
        assert_eq!(old_sessions(desk, flags), [2]);
    }
    assert_eq!(desk.hits(&["--all", "feed", "--machine", "here"]), ["2:1"]);

    let labels = each(&third.json(&["list", "--all"])["sessions"], "machine");
    let labels = [0, 1].map(|index| labels[index].as_str().unwrap());
    assert!(labels.iter().all(|label| label.starts_with("desk-")), "{labels:?}");
    assert_eq!(labels.map(|label| old_sessions(third, &["--machine", label])), [[2], [1]]);
}

#[test]
fn a_copied_store_leaves_the_originals_sessions_to_it() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let story = laptop.story(1, "shop").user("Feed the walrus.").agent("Fed.").save();
    sync_as_namesake(pair, laptop);
    // The copy would find the transcript by its path, since both homes are on one disk.
    story.delete();
    desk.copy(&laptop.store(), ".segue/store");
    desk.story(2, "shop").user("Feed the narwhal.").agent("Fed.").save();
    assert_eq!([laptop, desk].map(|world| old_sessions(world, &[])), [[1], [2]]);
    sync_as_namesake(pair, desk);
    assert_eq!(pair.remote.path().join("segue-sync").read_dir().unwrap().count(), 2);
}

/// Makes a project of the laptop's `shop`, which plays the template.
type Scaffold = fn(&Pair, &World, &str);

#[test]
fn projects_from_one_template_stay_apart_until_they_are_linked() {
    let cloned: Scaffold = |pair, world, name| {
        world.git("", NOW, &["clone", pair.laptop.home.join("shop").to_str().unwrap(), name]);
    };
    let copied: Scaffold = |pair, world, name| {
        world.copy(&pair.laptop.home.join("shop"), name);
    };
    for scaffold in [cloned, copied] {
        let pair @ Pair { laptop, desk, .. } = &Pair::new();
        scaffold(pair, laptop, "blog");
        scaffold(pair, desk, "wiki");
        laptop.story(1, "blog").user("Feed the walrus.").agent("Fed.").save();
        laptop.remember("blog", &["The walrus bites."]);
        desk.story(2, "wiki").user("Feed the narwhal.").agent("Fed.").save();
        pair.sync(laptop);
        // Both homes are on one disk, where the desk would see the laptop's folder.
        let blog = laptop.home.join("blog");
        fs::remove_dir_all(&blog).unwrap();

        let hint = pair.run(desk, &[]).stderr;
        assert!(hint.contains("sync --link") && hint.contains(blog.to_str().unwrap()), "{hint}");
        let in_wiki = || (desk.listed("wiki"), desk.remembered("wiki", &[]).len());
        assert_eq!(in_wiki(), (vec![2], 0));
        let doubt = json!([{"project": desk.home.join("wiki"), "other": blog}]);
        assert_eq!(desk.at("wiki", &["sync"])["doubts"], doubt);

        assert_eq!(desk.at("wiki", &["sync", "--link", blog.to_str().unwrap()])["linked"], true);
        assert_eq!(in_wiki(), (vec![2, 1], 1));
        assert_eq!(desk.at("wiki", &["sync", "--unlink", "blog"])["linked"], false);
        assert_eq!(in_wiki(), (vec![2], 0));
        assert_eq!(desk.at("wiki", &["sync"])["doubts"], json!([]));
    }
}

/// Clones the laptop's `shop`, and gives the clone an origin on a network.
fn clone_from_network(pair: &Pair, world: &World, name: &str) {
    world.git("", NOW, &["clone", pair.laptop.home.join("shop").to_str().unwrap(), name]);
    world.git(name, NOW, &["remote", "set-url", "origin", "https://example.com/acme/shop.git"]);
}

fn commit(world: &World, folder: &str, subject: &str) {
    world.git(folder, NOW, &["commit", "--allow-empty", "-m", subject]);
}

/// Sends a session and a memory of the laptop's `blog`, and takes that folder out of the desk's sight.
fn send_blog(pair @ Pair { laptop, .. }: &Pair) {
    laptop.story(1, "blog").user("Feed the walrus.").agent("Fed.").save();
    laptop.remember("blog", &["The walrus bites."]);
    pair.sync(laptop);
    fs::remove_dir_all(laptop.home.join("blog")).unwrap();
}

#[test]
fn projects_that_kept_their_templates_origin_stay_apart_until_they_are_linked() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    for (world, name) in [(laptop, "blog"), (desk, "wiki")] {
        clone_from_network(pair, world, name);
        commit(world, name, &format!("Begin the {name}"));
    }
    desk.story(2, "wiki").user("Feed the narwhal.").agent("Fed.").save();
    send_blog(pair);

    let doubt = json!([{"project": desk.home.join("wiki"), "other": laptop.home.join("blog")}]);
    assert_eq!(pair.sync(desk)["doubts"], doubt);
    let in_wiki = || (desk.listed("wiki"), desk.remembered("wiki", &[]).len());
    assert_eq!(in_wiki(), (vec![2], 0));
    desk.at("wiki", &["sync", "--link", "blog"]);
    assert_eq!(in_wiki(), (vec![2, 1], 1));
}

#[test]
fn one_origin_is_one_project_given_one_name_or_a_shared_commit_or_no_commit() {
    for (name, has_commits, is_pulled) in
        [("blog", true, false), ("wiki", true, true), ("wiki", false, false)]
    {
        let pair @ Pair { laptop, desk, .. } = &Pair::new();
        clone_from_network(pair, laptop, "blog");
        clone_from_network(pair, desk, name);
        if has_commits {
            commit(laptop, "blog", "Begin the blog");
            if is_pulled {
                desk.git(name, NOW, &["pull", laptop.home.join("blog").to_str().unwrap()]);
            }
            commit(laptop, "blog", "Add what is not pushed");
        }
        send_blog(pair);
        pair.sync(desk);
        assert_eq!((desk.listed(name), desk.remembered(name, &[]).len()), (vec![1], 1));
        assert_eq!(desk.at(name, &["sync"])["doubts"], json!([]));
    }
}

#[test]
fn a_project_in_doubt_is_excluded_with_the_one_that_it_may_be() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    laptop.story(1, "shop").user("Feed the walrus.").agent("Fed.").save();
    desk.copy(&laptop.home.join("shop"), "clients/acme");
    desk.write(".segue/config.toml", "exclude = ['~/clients']");
    pair.settle();
    assert!(!desk.store_holds("walrus"));
}

#[test]
fn a_plain_folder_can_be_linked_and_an_unknown_one_cannot() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    // With many projects, the store finds a project's checkouts by their keys.
    for number in 1..=80 {
        laptop
            .story(number, &format!("notes{number}"))
            .user("Feed the walrus.")
            .agent("Fed.")
            .save();
    }
    pair.settle();
    desk.write("drafts/todo.txt", "");
    desk.at("drafts", &["sync", "--link", "notes7"]);
    assert_eq!(desk.listed("drafts"), [7]);
    assert_eq!(desk.segue(&["-C", "drafts", "sync", "--link", "nothing"]).code, 3);
}

#[test]
fn a_clone_that_is_named_after_its_origin_is_not_taken_for_a_templates() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    clone_from_network(pair, laptop, "blog");
    clone_from_network(pair, desk, "work/shop");
    commit(laptop, "blog", "Add what is not pushed");
    send_blog(pair);
    pair.sync(desk);
    assert_eq!(desk.listed("work/shop"), [1]);
}
