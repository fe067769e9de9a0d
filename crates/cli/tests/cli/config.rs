use crate::endpoint::Endpoint;
use crate::world::World;

fn world() -> World {
    let world = World::new();
    world.git("secret", "2026-01-01T00:00:00Z", &["init", "-q"]);
    world.story(1, "shop").user("Feed the walrus.").save();
    world.story(2, "secret/src").user("Hide the walrus.").save();
    world.story(3, "").user("Hide another walrus.").edit("secret/a.py", "", "x").save();
    world
}

#[test]
fn an_excluded_project_is_neither_stored_nor_searched_however_the_file_was_saved() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let spellings = [
        b"exclude = ['~/secret']".to_vec(),
        "\u{feff}# private\r\n\r\nExclude = [\r\n  \"~/Secret/\", # work\r\n]\r\n".into(),
        utf16("\u{feff}exclude = 'secret'\r\n"),
    ];
    for config in spellings {
        let world = world();
        world.write(".segue/config.toml", config);
        assert_eq!(world.json(&["scan", "--all"])["sessions"], 1);
        assert!(!world.store_holds("Hide"));
        for mode in ["keyword", "literal"] {
            assert_eq!(world.hits(&["--all", "walrus", "--mode", mode]), ["1:1"]);
        }
        assert!(world.segue(&["-C", "secret", "list"]).stderr.contains("this project is excluded"));
        assert_eq!(world.json(&["status"])["agents"][0]["excluded"], 2);
    }
}

#[test]
fn an_exclusion_hides_what_was_archived_and_lifting_it_brings_all_back() {
    let world = world();
    world.json(&["-C", "secret", "scan"]);
    world.write(".segue/config.toml", "exclude = ['secret', 'shop']");
    assert!(world.hits(&["--all", "walrus"]).is_empty());
    assert_eq!(world.json(&["status"])["agents"][0]["excluded_but_archived"], 2);
    world.write(".segue/config.toml", "");
    assert_eq!(world.hits(&["--all", "walrus"]).len(), 3);
}

#[test]
fn a_file_that_cannot_be_understood_stops_everything_and_says_why() {
    let world = world();
    for (config, cause) in [
        ("\nexclude = [\"C:\\Users\"]", "line 2"),
        ("exclude = 3", "a list of paths"),
        ("refresh_seconds = -1", "from 0"),
        ("excludes = ['secret']", "meant as \"exclude\""),
        ("[llm.openai]\nexcludes = 'secret'", "meant as \"exclude\""),
        ("Exlcude = 'secret'", "meant as \"exclude\""),
        ("[exclusions]\npaths = ['secret']", "meant as \"exclude\""),
        ("[projects.secret]\nexcluded = true", "meant as \"exclude\""),
    ] {
        world.write(".segue/config.toml", config);
        let output = world.segue(&["scan", "--all"]);
        assert!(output.code == 1 && output.stderr.contains(cause), "{}", output.stderr);
    }
    assert!(!world.store().exists());
}

#[test]
fn a_session_that_changed_an_excluded_file_is_hidden_however_much_of_it_was_read() {
    for (scanned_at, refresh) in [(None, 0), (Some(1), 2), (Some(3), 2)] {
        let world = World::new();
        let begun = world.story(1, "").user("Hide the walrus.").save();
        let whole = begun.clone().edit("clients/a.txt", "", "x");
        if let Some(lines) = scanned_at {
            (if lines == 1 { begun } else { whole.clone() }).save();
            world.json(&["scan"]);
        }
        let whole = whole.save();
        world.write(
            ".segue/config.toml",
            format!("exclude = '~/clients'\nrefresh_seconds = {refresh}"),
        );
        assert!(world.hits(&["walrus", "--mode", "literal"]).is_empty());
        assert!(world.hits(&["walrus"]).is_empty());
        whole.delete();
        assert!(world.hits(&["walrus"]).is_empty());
    }
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_nowhere_is_not_taken_for_no_configuration() {
    for link in [".segue/config.toml", ".segue"] {
        let world = world();
        let link = world.home.join(link);
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(world.home.join("dotfiles/gone"), link).unwrap();
        let output = world.segue(&["scan", "--all"]);
        assert!(output.code == 1 && output.stderr.contains("leads nowhere"), "{}", output.stderr);
        assert!(!world.store().exists());
    }
}

#[test]
fn with_an_unknown_setting_history_is_read_but_none_leaves() {
    let (world, model) = (world(), Endpoint::new(|_| None));
    let config = format!("private = ['secret']\n[embeddings]\nurl = '{}'", model.address);
    world.write(".segue/config.toml", config);
    let remote = world.home.join("remote");
    std::fs::create_dir(&remote).unwrap();
    assert_eq!(world.listed("shop"), [1]);
    for arguments in [
        &["sync", "--yes", remote.to_str().unwrap()][..],
        &["scan", "--all", "--embed"],
        &["handoff", "00000002", "--llm", &model.address],
        &["distill", "00000002", "--llm", &model.address],
    ] {
        let output = world.segue(arguments);
        assert!(
            output.code == 1 && output.stderr.contains("\"private\" is no setting"),
            "{arguments:?}: {}",
            output.stderr
        );
    }
    assert!(model.requests().is_empty() && remote.read_dir().unwrap().next().is_none());
}
