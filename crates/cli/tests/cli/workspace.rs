use serde_json::{Value, json};

use crate::world::{NOW, World, each};

/// `ui` uses `sdk`, which calls `api`. `blog` has nothing to do with them.
fn studio() -> World {
    let world = World::new();
    for name in ["ui", "sdk", "api", "blog"] {
        world.repository(name, &[("up.ts", "export function uploadSessionImage() {}\n")]);
    }
    world.json(&["workspace", "create", "studio", "ui", "sdk"]);
    world.at("api", &["workspace", "add", "studio"]);
    world.at("ui", &["workspace", "relate", "ui", "uses", "../sdk"]);
    world.json(&["workspace", "relate", "SDK", "Calls", "api"]);
    world
}

#[test]
fn search_follows_relations_both_ways_and_no_further() {
    let world = studio();
    world.remember("ui", &["Big files are dropped.", "--file", "../sdk/up.ts#uploadSessionImage"]);
    world.remember("ui", &["Big files get a spinner."]);
    world.remember("blog", &["Big files are dropped.", "--file", "up.ts#uploadSessionImage"]);
    world.story(1, "api").user("Why are big files dropped?").save();
    world.story(2, "blog").user("Why are big files dropped?").save();
    let hits = |folder, arguments: &[&str]| {
        world.at(folder, &[&["search"], arguments].concat())["hits"].take()
    };
    assert_eq!(
        each(&hits("ui", &["uploadSessionImage"]), "reasons"),
        json!([["matches symbol uploadSessionImage", "ui uses sdk"]])
    );

    let places = |hits: Value| {
        hits.as_array()
            .unwrap()
            .iter()
            .map(|hit| hit["cwd"].as_str().unwrap().rsplit(['/', '\\']).next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(places(hits("api", &["big files"])), ["sdk", "ui", "api"]);
    assert_eq!(
        hits("ui", &["big files"])[2]["reasons"].as_array().unwrap().last().unwrap(),
        "ui uses sdk, sdk calls api"
    );
    assert_eq!(places(hits("ui", &["--mode", "literal", "dropped"])), ["sdk", "api"]);
    assert_eq!(places(hits("blog", &["big files"])), ["blog", "blog"]);
    assert_eq!(places(hits("blog", &["--all", "big files"])).len(), 5);

    world.at("ui", &["workspace", "remove", "sdk"]);
    assert_eq!(hits("ui", &["uploadSessionImage"]), json!([]));
}

#[test]
fn a_workspace_orients_a_newcomer_and_outlasts_a_move() {
    let world = studio();
    world.remember("ui", &["Tokens expire early.", "--project", "api", "--kind", "pitfall"]);
    world.remember("ui", &["Dates are UTC.", "--scope", "workspace"]);
    world.story(1, "sdk").user("Speed up the uploads.").agent("Done.").save();
    std::fs::rename(world.home.join("api"), world.home.join("server")).unwrap();
    let shown = world.segue(&["-C", "server", "workspace", "show"]).stdout;
    assert!(
        ["ui uses sdk", "Tokens expire early.", "Speed up the uploads.", "server (here)"]
            .iter()
            .all(|text| shown.contains(text)),
        "{shown}"
    );
    assert!(
        world.brief_at("sdk").contains("about ui, by the user, just now: “Dates are UTC.”")
            && !world.brief_at("sdk").contains("Tokens")
    );
    world.json(&["workspace", "delete", "studio"]);
    world.at("blog", &["workspace", "create", "studio"]);
    assert!(world.brief_at("blog").is_empty() && world.brief_at("ui").contains("Dates are UTC."));
}

#[test]
fn a_moved_neighbour_is_found_among_many_projects() {
    let world = studio();
    world.remember("sdk", &["Big files are dropped.", "--file", "up.ts#uploadSessionImage"]);
    for number in 10..110 {
        world.story(number, &format!("other{number}")).user("Tidy up.").save();
    }
    std::fs::rename(world.home.join("sdk"), world.home.join("client")).unwrap();
    world.story(1, "client").user("Tidy up.").save();
    world.json(&["scan", "--all"]);
    assert_eq!(world.at("ui", &["search", "big files"])["hits"][0]["freshness"], "current");
}

#[test]
fn relations_are_suggested_from_manifests_and_sessions() {
    let world = World::new();
    world.repository(
        "ui",
        &[
            ("web/package.json", "\u{feff}{\"dependencies\": {\"@a/sdk\": \"1\"}}"),
            (".gitmodules", "url = https://a.io/b/theme.git"),
        ],
    );
    world.repository("sdk", &[("package.json", "{\"name\": \"@a/sdk\"}")]);
    world.repository("theme", &[]);
    world.git("theme", NOW, &["remote", "add", "origin", "git@a.io:b/theme"]);
    world.repository("tools", &[("Cargo.toml", "[dependencies]\nui = { path = '../ui' }")]);
    world.repository("docs", &[]);
    world.repository("blog", &[("package.json", "{oops")]);
    world.story(1, "ui").user("Document it.").edit("../docs/a.md", "a", "b").save();
    let found = world.at("ui", &["workspace", "suggest", "--apply"])["suggestions"].take();
    let found: Vec<String> = found
        .as_array()
        .unwrap()
        .iter()
        .map(|each| format!("{} {} {}", each["from"], each["type"], each["to"]).replace('"', ""))
        .collect();
    assert_eq!(
        found,
        ["ui related docs", "ui depends_on sdk", "ui depends_on theme", "tools depends_on ui"]
    );
    assert_eq!(
        world.at("sdk", &["workspace", "show"])["workspaces"][0]["relations"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
    assert_eq!(world.at("ui", &["workspace", "suggest"])["suggestions"], json!([]));
}

#[test]
fn deleting_a_workspace_gives_the_commands_that_bring_it_back() {
    let world = World::with_shop();
    world.repository("my sdk", &[]);
    world.json(&["workspace", "create", "the studio", "shop", "my sdk"]);
    world.at("shop", &["workspace", "relate", "shop", "uses", "my sdk"]);
    let before = world.at("shop", &["workspace", "show"]);
    let said = world.segue(&["workspace", "delete", "the studio"]).stderr;
    let commands = said.lines().find_map(|line| line.strip_prefix("To bring it back: ")).unwrap();
    for command in commands.split(" && ") {
        let words = shlex::split(command).unwrap();
        world.json(&Vec::from_iter(words.iter().skip(1).map(String::as_str)));
    }
    assert_eq!(world.at("shop", &["workspace", "show"]), before);
}
