//! A text is redacted before it is split or cut, whether it comes from a transcript or from the archive.

use super::MARK;
use crate::story::{Story, filler};
use crate::world::World;

/// Sessions in which a secret is known only by what a split or a cut would part it from.
const STORIES: [fn(Story) -> Story; 4] = [
    |story| {
        story
            .user("Start it.")
            .fail(&format!("$env:API_KEY = \"{MARK}\"; python app.py"), "error: no")
    },
    |story| {
        story
            .user("Log in.")
            .fail(&format!("echo {MARK} | docker login --password-stdin && cargo test"), "FAILED")
    },
    |story| story.user("Run the tests.").fail("cargo test", &format!("password:\n  {MARK}")),
    |story| {
        let key = format!("Zm9v{MARK}QUJD{MARK}\n").repeat(2000);
        let pasted = format!(
            "-----BEGIN PRIVATE KEY-----\n{key}-----END PRIVATE KEY-----\n{}",
            filler(1, 50)
        );
        story.user(&format!("Install this key.\n{pasted}")).run("cat key.txt", &pasted)
    },
];

#[test]
fn a_handoff_hides_the_same_from_a_transcript_as_from_the_archive() {
    for (index, tell) in STORIES.into_iter().enumerate() {
        let world = World::with_shop();
        world.write(".segue/config.toml", "refresh_seconds = 0");
        let story = tell(world.story(1, "shop")).save();
        let printed = || {
            let commands: [&[&str]; 3] =
                [&["handoff", "00000001"], &["handoff", "00000001", "--json"], &["list"]];
            commands.map(|arguments| world.segue(&[&["-C", "shop"], arguments].concat()).stdout)
        };
        let direct = printed();
        assert!(
            !world.store().join("segue.db").exists()
                || world.count("SELECT count(*) FROM sessions") == 0
        );
        world.json(&["scan", "--all"]);
        assert_eq!(printed(), direct, "story {index}");
        assert!(
            direct[0].contains("[REDACTED]") && !direct.concat().contains(MARK),
            "{}",
            direct[0]
        );
        story.delete();
        assert!(!printed().concat().contains(MARK), "story {index}");
    }
}
