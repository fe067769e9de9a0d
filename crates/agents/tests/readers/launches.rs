//! What a launch leaves in a transcript: one handoff, and no words of the user's.

use segue_agents::pointing_prompt;
use serde_json::{Value, json};

use crate::{events, pi};

const HANDOFF: &str = "# Handoff: claude:7c1e\n- L1 “Never push.”\nEnd of handoff.";

fn prompt() -> String {
    pointing_prompt("claude:7c1e8f82", "\"/store/handoff.md\"")
}

#[track_caller]
fn check_has_the_handoff_alone(records: &[Value]) {
    let events = events(records);
    let handoffs = Vec::from_iter(events.lines().filter(|line| line.contains("(handoff)")));
    assert!(matches!(handoffs[..], [handoff] if handoff.contains("Never push.")), "{events}");
    assert!(!events.contains("human"), "{events}");
}

#[test]
fn a_handoff_beside_the_prompt_or_in_an_attached_file_is_segues() {
    for text in [
        format!("{HANDOFF}\n\n{}", prompt()),
        format!("<file name=\"/store/handoff.md\">\n{HANDOFF}\n</file>\n{}", prompt()),
    ] {
        check_has_the_handoff_alone(&[pi::entry("a", None, pi::user(&text))]);
    }
}

#[test]
fn what_gemini_says_of_the_files_folder_is_not_the_users() {
    let user =
        |id: &str, text: &str| json!({"id": id, "type": "user", "content": [{"text": text}]});
    let files = "--- Content from referenced files ---\nContent from @handoff.md:";
    check_has_the_handoff_alone(&[
        json!({"sessionId": "abc", "projectHash": "0"}),
        user("1", &format!("{}\n{files}\n{HANDOFF}", prompt())),
        user("2", "- **Workspace Directories:**\n  - /w/shop\n  - /store"),
    ]);
}

#[test]
fn words_beside_the_prompt_stay_the_users() {
    let events = events(&[pi::entry("a", None, pi::user(&format!("{} Be brief.", prompt())))]);
    assert!(
        events.contains("# Handoff: claude:7c1e8f82") && events.contains("Prompt Be brief."),
        "{events}"
    );
}
