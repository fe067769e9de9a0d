use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::{Home, jsonl};

const STORAGE: &str = ".config/Code - Insiders/User/workspaceStorage/9f";

fn request(text: &str, response: Value) -> Value {
    json!({"message": {"text": text}, "response": response, "modelState": {"value": 1}})
}

fn terminal(id: &str, line: &str, confirmed: u8, state: Value) -> Value {
    let details = json!({"kind": "terminal", "commandLine": {"original": "no", "userEdited": line}, "terminalCommandState": state});
    json!({"kind": "toolInvocationSerialized", "toolId": "run_in_terminal", "toolCallId": id, "isComplete": true,
           "isConfirmed": {"type": confirmed}, "toolSpecificData": details})
}

pub(crate) fn chat(requests: &[Value]) -> Value {
    json!({"version": 3, "sessionId": "1", "responderUsername": "Copilot", "requests": requests})
}

/// A request whose answer is one call.
pub(crate) fn called(name: &str, arguments: Value, output: &str) -> Value {
    let rounds =
        json!([{"toolCalls": [{"id": "a", "name": name, "arguments": arguments.to_string()}]}]);
    let metadata = json!({"toolCallRounds": rounds, "toolCallResults": {"a": {"content": [{"value": output}]}}});
    let invocation =
        json!({"kind": "toolInvocationSerialized", "toolId": name, "isComplete": true});
    json!({"message": {"text": "Go."}, "response": [invocation], "result": {"metadata": metadata}})
}

#[test]
fn a_log_gives_the_same_lines_as_the_snapshot_that_replaces_it() {
    let home = Home::new();
    let answer = json!([
        {"value": "See "}, {"kind": "inlineReference", "inlineReference": {"path": "/w/app/a.rs"}}, {"value": "\n```\n"},
        {"kind": "textEditGroup", "uri": {"path": "/c:/app/a.rs"}}, {"kind": "new in 2027"},
        terminal("1", "make", 4, json!({})), terminal("2", "rm -r x", 0, json!({})), terminal("1", "make", 4, json!({"exitCode": 2})),
        {"value": "It fails."},
    ]);
    let retry = json!({"message": "@agent Try Again", "confirmation": "Try Again", "result": {"errorDetails": {"message": "No.", "isQuotaExceeded": true}}});
    let undone = json!({"message": {"text": "Undone."}, "shouldBeRemovedOnSend": {"requestId": "r"}, "isCanceled": true});
    let changes = [
        json!({"kind": 0, "v": {"creationDate": 1_790_000_000_000u64, "requests": [], "inputState": {"inputText": "A draft"}}}),
        json!({"kind": 2, "k": ["requests"], "v": [request("Fix it.", json!([{"value": "Se"}])), request("Removed.", json!([]))]}),
        json!({"kind": 2, "k": ["requests", 0, "response"], "i": 0, "v": answer}),
        json!({"kind": 2, "k": ["requests"], "i": 1, "v": [retry, undone]}),
        json!({"kind": 1, "k": ["customTitle"], "v": "Gone"}),
        json!({"kind": 3, "k": ["customTitle"]}),
    ];
    home.write(
        &format!("{STORAGE}/chatSessions/log.jsonl"),
        jsonl(&changes) + r#"{"kind": 1, "k": ["requ"#,
    );
    let whole = json!({"creationDate": 1, "requests": [request("Fix it.", answer), retry, undone]});
    home.write(
        &format!("{STORAGE}/chatSessions/snapshot.json"),
        format!("\u{feff}{whole:#}").replace('\n', "\r\n"),
    );
    let (events, parsed) = home.read("vscode:log");
    assert_snapshot!(events, @"
    1 human Prompt Fix it.
    2 assistant See `a.rs`
    3 call +c:/app/a.rs
    3 result (ok)
    4 call $ make
    4 result (exit 2)
    5 call $ rm -r x
    5 result (not run)
    6 assistant It fails.
    6 notice (end of turn)
    7 notice (request, not typed) @agent Try Again
    7 notice (limit) No.
    8 [Rewound] human Prompt Undone.
    8 [Rewound] notice (interrupt)
    ");
    assert_eq!((parsed.header.title, parsed.diagnostics.damaged_lines), (None, 0));
    assert_eq!(home.read("vscode:snapshot").0, events);
}

#[test]
fn each_session_is_read_from_its_best_copy_in_its_workspaces_first_folder() {
    let home = Home::new();
    let session =
        |id: &str, text: &str| json!({"sessionId": id, "requests": [request(text, json!([]))]});
    let prompt = json!({"type": "user.message", "data": {"content": "From the hooks."}});
    let uri = format!(
        "file:///{}",
        home.path("w/all.code-workspace")
            .to_string_lossy()
            .replace('\\', "/")
            .trim_start_matches('/')
    );
    home.write("w/all.code-workspace", "// Mine.\n{\"folders\": [{\"path\": \"app\"},]}");
    home.write(&format!("{STORAGE}/workspace.json"), json!({"workspace": uri}));
    home.write(&format!("{STORAGE}/chatSessions/a.json"), session("a", "From the file."));
    let state =
        home.database(&format!("{STORAGE}/state.vscdb"), "CREATE TABLE ItemTable (key, value)");
    let stored = json!([session("a", "Left behind."), session("b", "From the database.")]);
    state
        .execute("INSERT INTO ItemTable VALUES ('interactive.sessions', ?)", [stored.to_string()])
        .unwrap();
    for id in ["a", "c", "d"] {
        home.write(&format!("{STORAGE}/GitHub.copilot-chat/transcripts/{id}.jsonl"), &prompt);
    }
    home.write(".copilot/session-state/d/events.jsonl", &prompt);
    assert_eq!(home.names(), ["copilot:d", "vscode:a", "vscode:b", "vscode:c", "vscode:d"]);
    let run_elsewhere = home.transcript("vscode:d");
    assert_eq!(run_elsewhere.agent.engine_name(&run_elsewhere.name).unwrap().as_str(), "copilot:d");
    for (name, text) in
        [("vscode:a", "the file"), ("vscode:b", "the database"), ("vscode:c", "the hooks")]
    {
        let (events, parsed) = home.read(name);
        assert!(
            events.contains(text) && parsed.header.cwd.is_some_and(|cwd| cwd.ends_with("/w/app")),
            "{events}"
        );
    }
}

#[test]
fn a_whole_change_is_applied_after_a_torn_one() {
    let home = Home::new();
    let start = json!({"kind": 0, "v": {"creationDate": 1, "requests": []}});
    let change = json!({"kind": 2, "k": ["requests"], "v": [request("Fix it.", json!([]))]});
    home.write(
        &format!("{STORAGE}/chatSessions/log.jsonl"),
        format!("{start}\n{{\"kind\":1,\"k\":[\"cu{change}\n"),
    );
    let (events, _) = home.read("vscode:log");
    assert!(events.starts_with("1 human Prompt Fix it.\n"), "{events}");
}
