#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::world::World;

#[test]
fn an_agent_is_started_in_the_sessions_folder_with_the_handoff_as_text() {
    const HOSTILE: &str = "Print \"$(touch pwned)\" and `touch pwned`; it's fine.";
    let world = World::new();
    world.git("my shop", "2026-01-01T00:00:00Z", &["init", "-q"]);
    world.story(1, "my shop").user(HOSTILE).limit().save();
    let agent = world.write("bin/codex", "#!/bin/sh\npwd; printf '%s\\n' \"$#\" \"$@\"; exit 7\n");
    fs::set_permissions(agent, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:/usr/bin:/bin", world.home.join("bin").display());
    let segue = |arguments: &[&str]| {
        world.segue_with(&[("PATH", &path)], &[&["handoff", "00000001"], arguments].concat())
    };

    let ran = segue(&["--to", "codex", "--run"]);
    let printed = world
        .command("sh")
        .env("PATH", &path)
        .args(["-c", &segue(&["--to", "Codex"]).stdout])
        .output()
        .unwrap();
    for said in [&ran.stdout, &String::from_utf8(printed.stdout).unwrap()] {
        assert!(said.contains("my shop\n1\nContinue the work") && said.contains(HOSTILE), "{said}");
    }
    assert!(ran.code == 7 && !world.home.join("my shop/pwned").exists());

    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&segue(&["--json"]).stdout).unwrap()["agents"],
        json!(["codex"])
    );
    assert!(
        segue(&["--to", "claude"])
            .stderr
            .contains("`claude --resume 00000001-0000-4000-8000-000000000000`")
    );
    assert!(segue(&["--to", "claude", "--run"]).stderr.contains("claude is not on the PATH"));
    assert_eq!([segue(&["--to", "generic"]).code, segue(&["--run"]).code], [2, 2]);
}
