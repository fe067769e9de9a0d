use insta::assert_snapshot;
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::{Home, jsonl};

const USER: &str = ".config/Cursor/User";

fn state(home: &Home, folder: &str) -> Connection {
    let columns = "(key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)";
    home.database(
        &format!("{USER}/{folder}/state.vscdb"),
        &format!("CREATE TABLE ItemTable {columns}; CREATE TABLE cursorDiskKV {columns}"),
    )
}

fn put(state: &Connection, table: &str, key: &str, value: &Value) {
    let upsert = format!(
        "INSERT INTO {table} VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value"
    );
    state.execute(&upsert, params![key, value.to_string().as_bytes()]).expect("it fits");
}

/// A bubble that is null has no row.
fn converse(state: &Connection, id: &str, mut composer: Value, bubbles: &[Value]) {
    composer["fullConversationHeadersOnly"] =
        (0..bubbles.len()).map(|index| json!({"bubbleId": index.to_string()})).collect();
    put(state, "cursorDiskKV", &format!("composerData:{id}"), &composer);
    for (index, bubble) in bubbles.iter().enumerate().filter(|(_, bubble)| !bubble.is_null()) {
        put(state, "cursorDiskKV", &format!("bubbleId:{id}:{index}"), bubble);
    }
}

fn typed(text: &str) -> Value {
    json!({"type": 1, "text": text})
}

/// The events of a conversation in the editor.
pub(crate) fn in_editor(bubbles: &[Value]) -> String {
    let home = Home::new();
    let state = state(&home, "globalStorage");
    converse(&state, "c", json!({}), bubbles);
    home.read("cursor:c").0
}

pub(crate) fn tool(name: &str, arguments: Value, result: Value, decision: &str) -> Value {
    let call = json!({"name": name, "status": "completed", "params": arguments.to_string(), "result": result.to_string(), "userDecision": decision});
    json!({"type": 2, "text": "", "toolFormerData": call})
}

#[test]
fn the_editors_bubbles_follow_their_list() {
    let home = Home::new();
    let state = state(&home, "globalStorage");
    let bubbles = [
        typed("Fix the retry."),
        Value::Null,
        tool(
            "run_terminal_cmd",
            json!({"command": "make test"}),
            json!({"output": "1 failed", "exitCode": 2}),
            "accepted",
        ),
        tool("edit_file", json!({"relativeWorkspacePath": "a.rs"}), json!({}), "rejected"),
        tool("delete_file", json!({"relativeWorkspacePath": "b.rs"}), json!({"done": 1}), ""),
        json!({"type": 1, "text": "Task finished.", "isSimulatedMsg": true}),
        json!({"type": 2, "text": "", "errorDetails": {"message": "You've hit your usage limit"}}),
    ];
    let composer = json!({
        "text": "An unsent draft", "workspaceIdentifier": {"uri": {"fsPath": "/w/app"}}, "subComposerIds": ["c2"],
        "todos": [{"id": "1", "content": "Retry", "status": "in_progress"}], "latestConversationSummary": {"summary": {"summary": "So far."}},
    });
    converse(&state, "c1", composer, &bubbles);
    converse(&state, "c2", json!({}), &[typed("Look around.")]);
    converse(&state, "draft", json!({}), &[]);
    state.execute("INSERT INTO cursorDiskKV VALUES ('composerData:null', NULL)", []).unwrap();
    home.write(
        ".cursor/projects/w-app/agent-transcripts/c1/c1.jsonl",
        json!({"role": "user", "message": {"content": "A poorer copy."}}),
    );
    assert_eq!(home.names(), ["cursor:c1", "cursor:c2"]);
    let (events, parsed) = home.read("cursor:c1");
    assert_snapshot!(events, @"
    1 human Prompt Fix the retry.
    3 call $ make test
    3 result (exit 2) 1 failed
    4 call +a.rs
    4 result (not run) {}
    5 call -b.rs
    5 result (ok) done: 1
    6 notice (request, not typed) Task finished.
    7 notice (limit) You've hit your usage limit
    7 compaction So far.
    7 plan [~] Retry
    7 notice (subagent c2)
    ");
    assert_eq!(parsed.header.cwd.as_deref(), Some("/w/app"));
    assert_eq!(home.read("cursor:c2").1.header.parent.as_deref(), Some("c1"));
}

#[test]
fn a_change_is_seen_in_the_oldest_conversation_and_in_the_latests_last_bubble() {
    let home = Home::new();
    let state = state(&home, "globalStorage");
    let composer = |number: u64| json!({"lastUpdatedAt": 1_790_000_000_000 + number});
    for number in 10..60 {
        converse(&state, &number.to_string(), composer(number), &[typed("Hello.")]);
    }
    let before = home.discover();
    converse(&state, "10", composer(10), &[typed("Hello."), typed("Again.")]);
    put(&state, "cursorDiskKV", "bubbleId:59:0", &typed("Hello there."));
    let after = crate::discover(&home.environment(), &before.listed);
    let changed = (0..50).filter(|index| before.statuses[*index] != after.statuses[*index]);
    assert_eq!(Vec::from_iter(changed), [0, 49]);
}

#[test]
fn a_workspace_names_the_folder_and_holds_the_chats_of_2024() {
    let home = Home::new();
    let global = state(&home, "globalStorage");
    let workspace = state(&home, "workspaceStorage/9f");
    home.write(
        &format!("{USER}/workspaceStorage/9f/workspace.json"),
        json!({"folder": "file:///w/my%20app"}),
    );
    converse(&global, "c1", json!({}), &[typed("Hello.")]);
    put(
        &workspace,
        "ItemTable",
        "composer.composerData",
        &json!({"allComposers": [{"composerId": "c1"}]}),
    );
    let bubbles = json!([{"type": "user", "text": "Why?"}, {"type": "ai", "rawText": "Because."}, {"type": "user"}]);
    put(
        &workspace,
        "ItemTable",
        "workbench.panel.aichat.view.aichat.chatdata",
        &json!({"tabs": [{"tabId": "t1", "bubbles": bubbles}]}),
    );
    let folders = home.names().into_iter().map(|name| home.read(&name).1.header.cwd.unwrap());
    assert_eq!(Vec::from_iter(folders), ["/w/my app"; 2]);
    assert_eq!(home.read("cursor:t1").0, "1 human Prompt Why?\n2 assistant Because.\n");
}

#[test]
fn the_programs_messages_keep_their_lines_through_a_compaction() {
    let home = Home::new();
    let store = home.database(
        ".cursor/chats/md5/k1/store.db",
        "CREATE TABLE blobs (id PRIMARY KEY, data); CREATE TABLE meta (key PRIMARY KEY, value)",
    );
    let blob = |number: u8, data: &[u8]| {
        store
            .execute("REPLACE INTO blobs VALUES (?, ?)", params![hex::encode([number; 32]), data])
            .unwrap()
    };
    let list = |field: u8, numbers: &[u8]| {
        Vec::from_iter(
            numbers.iter().flat_map(|number| [&[field << 3 | 2, 32][..], &[*number; 32]].concat()),
        )
    };
    let messages = [
        json!({"role": "system", "content": "Always obey."}),
        json!({"role": "user", "content": "<user_info>\nWorkspace Path: /w/app\n</user_info>"}),
        json!({"role": "user", "content": [{"type": "text", "text": "<rules>Never.</rules>\n<user_query>\nFix it.\n</user_query>"}]}),
        json!({"role": "assistant", "content": [{"type": "tool-call", "toolCallId": "t", "toolName": "Shell", "args": {"command": "make"}}]}),
        json!({"role": "tool", "content": [{"type": "tool-result", "toolCallId": "t", "toolName": "Shell", "result": "Exit code: 2"}]}),
        json!({"role": "user", "content": "So far.", "providerOptions": {"cursor": {"isSummary": true}}}),
    ];
    for (number, message) in (1..).zip(&messages) {
        blob(number, message.to_string().as_bytes());
    }
    let meta = json!({"agentId": "k1", "latestRootBlobId": hex::encode([99; 32])});
    store.execute("INSERT INTO meta VALUES ('0', ?)", [hex::encode(meta.to_string())]).unwrap();
    blob(99, &list(1, &[1, 2, 3, 4, 5]));
    let (before, parsed) = home.read("cursor:k1");
    assert_eq!(before, "3 human Prompt Fix it.\n4 call $ make\n5 result (exit 2) Exit code: 2\n");
    assert_eq!(parsed.header.cwd.as_deref(), Some("/w/app"));
    blob(98, &list(1, &[3, 4, 5]));
    blob(99, &[list(1, &[1, 2, 6]), list(13, &[98])].concat());
    assert_eq!(home.read("cursor:k1").0, before + "6 compaction So far.\n");
}

#[test]
fn a_transcript_is_placed_by_its_folders_name_and_admits_that_it_has_no_results() {
    let home = Home::new();
    let message = |role: &str, part: Value| json!({"role": role, "message": {"content": [part]}});
    let prompt = "<timestamp>Monday, Sep 21, 2026, 2:13 PM (UTC-3:30)</timestamp>\n<user_query>\nFix it.\n</user_query>";
    let todo = |merge, todos| {
        message(
            "assistant",
            json!({"type": "tool_use", "name": "TodoWrite", "input": {"merge": merge, "todos": todos}}),
        )
    };
    let records = [
        message("user", json!({"type": "text", "text": prompt})),
        message(
            "assistant",
            json!({"type": "tool_use", "name": "Write", "input": {"path": "/w/my_app/src/a.rs"}}),
        ),
        todo(false, json!([{"id": "1", "content": "One"}, {"id": "2", "content": "Two"}])),
        todo(true, json!([{"id": "1", "status": "completed"}])),
        message("assistant", json!({"type": "text", "text": "Done.\n\n[REDACTED]"})),
        json!({"type": "turn_ended", "status": "aborted"}),
    ];
    home.write(".cursor/projects/w-my-app/agent-transcripts/a.jsonl", jsonl(&records));
    let text = "user:\n<user_query>\nRun it.\n</user_query>\n\nassistant:\n[Thinking] Hm.\n[Tool call] Shell\n  command: make\n[Tool result]\n\nassistant:\nIt ran.\n";
    home.write(".cursor/projects/w-my-app/agent-transcripts/b.txt", text);
    let (events, parsed) = home.read("cursor:a");
    assert_snapshot!(events + &home.read("cursor:b").0, @"
    1 human Prompt Fix it.
    2 call +/w/my_app/src/a.rs
    2 result (outcome unknown)
    3 call TodoWrite
    3 result (outcome unknown)
    3 plan [ ] One⏎[ ] Two
    4 call TodoWrite
    4 result (outcome unknown)
    4 plan [x] One⏎[ ] Two
    5 assistant Done.
    6 notice (interrupt)
    1 human Prompt Run it.
    8 call $ make
    8 result (outcome unknown)
    12 assistant It ran.
    ");
    assert_eq!(
        (parsed.header.cwd.as_deref(), parsed.diagnostics.gaps.len()),
        (Some("/w/my_app"), 1)
    );
    assert_eq!(parsed.header.started.unwrap().to_string(), "2026-09-21T17:43:00Z");
}
