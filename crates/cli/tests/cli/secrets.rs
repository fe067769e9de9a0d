//! A made-up secret in every kind of event and of input, and then a search of all that segue writes, prints or sends.

mod cutting;
mod listing;
mod upgrade;

use std::fs;

use serde_json::json;

use crate::endpoint::Endpoint;
use crate::llm::saying;
use crate::mcp::Client;
use crate::story::folder_holds;
use crate::world::{NOW, World};

/// Each has the mark, which is also a term by itself in an index.
const MARK: &str = "q7xk29mzp4vw8rtb3nhc";

#[test]
fn a_secret_is_in_nothing_that_segue_leaves_behind() {
    for secret in [
        format!("ghp_{MARK}{}", "a1B2".repeat(4)),
        format!("DB_PASSWORD={MARK}"),
        format!("https://dev:{MARK}@example.com/a"),
    ] {
        plant(&secret);
    }
}

fn plant(secret: &str) {
    let (world, saying_it) = (World::with_shop(), |text: &str| format!("{text} {secret} today."));
    world.enable("shop", "");
    let story = world.story(1, "shop").ago(60).told(&saying_it("A hook gave"));
    let story = story
        .user(&saying_it("From now on, always deploy with"))
        .agent(&saying_it("We decided on SQLite because of"))
        .fail(&format!("deploy {secret}"), &saying_it("error: cannot log in with"))
        .run(&format!("cargo test {secret}"), &saying_it("test result: ok. 1 passed with"))
        .run(&format!("git commit -m 'Use {secret} now'"), &saying_it("[main 3f9c2ab] Use"))
        .call(
            "TodoWrite",
            json!({"todos": [{"content": saying_it("Rotate"), "status": "pending"}]}),
            "",
        )
        .call("mcp__vault__read", json!({"key": secret}), secret)
        .call("Task", json!({"prompt": saying_it("Try")}), &saying_it("It took"))
        .call(
            "AskUserQuestion",
            json!({"questions": [{"question": saying_it("Use")}]}),
            &saying_it("Yes,"),
        )
        .edit("cart.rs", secret, &saying_it("Now"))
        .compacted(&saying_it("The summary has"))
        .user(&saying_it("Forget about"))
        .rewind_to(20)
        .user(&format!("<bash-input>echo {secret} </bash-input>"))
        .user(&saying_it("Go on with"))
        .limit()
        .save();
    let title =
        json!({"type": "custom-title", "customTitle": saying_it("About"), "sessionId": story.id});
    fs::write(&story.path, format!("{}{title}\n{{\"torn\": \"{secret}\n", story.text())).unwrap();

    let model = Endpoint::new(|request| match request["input"].as_array() {
        Some(texts) => Some(
            json!({"data": Vec::from_iter((0..texts.len()).map(|index| json!({"index": index, "embedding": [1.0, 0.5]})))}),
        ),
        None => saying(json!({"items": []})),
    });
    world.enable("shop", &format!("[embeddings]\nurl = '{}'\nmodel = 'any'", model.address));
    let (mut printed, own) = (String::new(), world.story(2, "shop"));
    for (event, fields) in [
        ("SessionStart", json!({"source": "startup"})),
        ("UserPromptSubmit", json!({"prompt": saying_it("Why can it not log in and deploy with")})),
        (
            "PostToolUseFailure",
            json!({"tool_name": "Bash", "tool_input": {"command": secret}, "error": saying_it("error: cannot log in with")}),
        ),
    ] {
        printed += &crate::hooks::hook(&world, &own, event, fields);
    }
    for event in ["PreCompact", "SessionEnd"] {
        printed += &crate::hooks::hook(&world, &story, event, json!({}));
    }
    world.fed(&[], &["hook", "claude", secret], secret.as_bytes());
    let (fact, note) = (saying_it("The login is"), saying_it("Moved"));
    let id = world.remember("shop", &[&fact, "--reason", &note]);
    if secret.starts_with("ghp_") {
        let file = world.write(&format!("shop/{secret}.rs"), "");
        for naming in [
            &["remember", "It is empty.", "--file", &format!("{secret}.rs")][..],
            &["workspace", "create", secret],
        ] {
            let refusal = world.segue(&[&["-C", "shop"], naming].concat());
            assert!(refusal.code == 2 && refusal.stderr.contains("seems to hold a secret"));
            printed += &refusal.stderr;
        }
        fs::remove_file(file).unwrap();
        world.git("shop", NOW, &["checkout", "-b", secret]);
    }
    for arguments in [
        &["scan", "--check", "--embed"][..],
        &["list"],
        &["status"],
        &["brief"],
        &["show", "00000001", "1..24"],
        &["search", "deploy", "today"],
        &["search", "--mode=literal", "today"],
        &["search", "--mode=semantic", &fact],
        &["blame", "cart.rs"],
        &["secrets"],
        &["handoff", "00000001", "--out", "../out/saved", "--llm", &model.address],
        &["distill", "00000001", "--llm", &model.address],
        &["bench", "00000001"],
        &["memory", "edit", &id, &note],
        &["memory", "list", "--status=all"],
        &["memory", "share", &id],
        &["note", &note, "-d", &fact],
        &["checkpoint", &note, "--next", &fact],
        &["pack", "00000001", "--out", "../out/work.pack"],
        &["sync", "../out", "--yes"],
    ] {
        for flags in [&[][..], &["--json"]] {
            let output = world.segue(&[&["-C", "shop"], arguments, flags].concat());
            assert_eq!(output.code, 0, "{arguments:?}: {}", output.stderr);
            printed += &(output.stdout + &output.stderr);
        }
    }
    let mut client = Client::new(&world, &[]);
    for (tool, arguments) in [
        ("sessions", json!({})),
        ("handoff", json!({})),
        ("search", json!({"query": "today"})),
        ("remember", json!({"text": fact})),
    ] {
        printed += &client.call(tool, arguments).unwrap();
    }
    drop(client);

    let sent = model.requests().concat();
    assert!(
        printed.contains("[REDACTED]")
            && sent.contains("[REDACTED]")
            && folder_holds(&world.home.join(".claude"), MARK)
    );
    for text in [printed, sent] {
        assert_eq!(
            text.find(MARK).map(|at| &text[text.floor_char_boundary(at.saturating_sub(200))..at]),
            None,
            "{secret}"
        );
    }
    for folder in [".segue", "shop/.segue", "out"] {
        assert!(!folder_holds(&world.home.join(folder), MARK), "{secret} is in {folder}");
    }
}
