use std::fs;

use serde_json::json;

use crate::world::World;

#[test]
fn it_counts_what_is_archived_unread_gone_and_not_understood() {
    let world = World::new();
    assert!(
        world.segue(&["status"]).stdout.contains("(not in use yet)") && !world.store().exists()
    );
    let odd = world.story(1, "").user("Feed the walrus.").save();
    fs::write(&odd.path, odd.text() + "{\"type\":\"hologram\"}\nnot json\n").unwrap();
    let gone = world.story(2, "").user("Wash the walrus.").save();
    world.json(&["scan"]);
    gone.delete();
    let unread = world.story(3, "").user("Draw the walrus.").save();

    let claude = &world.json(&["status"])["agents"][0];
    let counts = [
        "sessions",
        "archived",
        "transcripts_gone",
        "unread",
        "unread_bytes",
        "damaged_lines",
        "unfamiliar",
    ];
    assert_eq!(
        json!(counts.map(|count| &claude[count])),
        json!([3, 2, 1, 1, unread.text().len(), 1, {"hologram": 1}])
    );
    assert!(
        world
            .segue(&["status"])
            .stdout
            .contains("Unrecognised claude records, which were skipped: hologram (1)")
    );
}
