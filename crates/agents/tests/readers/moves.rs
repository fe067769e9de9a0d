//! Sessions that end in another folder than they began in.

use serde_json::{Value, json};

use crate::claude::{call, chain, result, user, with};
use crate::{Home, codex, copilot, jsonl, opencode, read_bytes};

fn moved_to(records: &[Value]) -> Option<String> {
    let header = read_bytes(jsonl(records)).1.header;
    assert_eq!(header.cwd.as_deref(), Some("/shop"));
    header.moved_to
}

#[test]
fn claude_code_moves_by_cd_and_worktrees_but_not_with_its_shell() {
    let relocated = json!({"type": "relocated", "relocatedCwd": "/billing"});
    let state = |session: Value| json!({"type": "worktree-state", "worktreeSession": session});
    let records = chain([
        user("Start."),
        with(call("a", "Bash", json!({"command": "ls"})), json!({"cwd": "/shop/src"})),
        relocated.clone(),
        state(Value::Null),
        call("b", "EnterWorktree", json!({})),
        with(result("b", false, "Created"), json!({"toolUseResult": {"worktreePath": "/trees/a"}})),
        relocated,
        state(Value::Null),
        state(json!({"worktreePath": "/trees/b", "originalCwd": "/shop"})),
        call("c", "ExitWorktree", json!({})),
        result("c", false, "Exited worktree."),
    ]);
    let expected = [
        (2, None),
        (4, Some("/billing")),
        (7, Some("/trees/a")),
        (8, Some("/billing")),
        (9, Some("/trees/b")),
        (11, None),
    ];
    for (lines, folder) in expected {
        assert_eq!(moved_to(&records[..lines]).as_deref(), folder, "after {lines} lines");
    }
}

#[test]
fn paths_and_the_branch_do_not_outlast_a_move() {
    let patch = "*** Begin Patch\n*** Add File: a.rs\n*** End Patch";
    let (events, parsed) = read_bytes(jsonl(&[
        codex::header(json!({"id": "1", "cwd": "/shop", "git": {"branch": "main"}})),
        json!({"type": "turn_context", "payload": {"cwd": "/billing"}}),
        codex::call("a", "apply_patch", json!({"input": patch})),
    ]));
    assert_eq!(events, "3 call +/billing/a.rs\n");
    assert_eq!((parsed.header.last_folder(), &parsed.header.git_branch), (Some("/billing"), &None));
}

#[test]
fn copilot_moves_when_its_context_changes() {
    let records = [
        copilot::event("session.start", json!({"context": {"cwd": "/shop", "branch": "main"}})),
        copilot::event("session.context_changed", json!({"cwd": "/billing", "branch": "invoices"})),
    ];
    assert_eq!(moved_to(&records).as_deref(), Some("/billing"));
    assert_eq!(read_bytes(jsonl(&records)).1.header.git_branch.unwrap().0, "invoices");
}

#[test]
fn opencode_began_where_its_first_move_left() {
    let write = |path| opencode::called("write", json!({"path": path}), "", json!({}));
    let moved = |from, to| json!({"type": "location-switched", "location": {"directory": to}, "previous": {"location": {"directory": from}}});
    let entries =
        [write("a.rs"), moved("/shop", "/trees/a"), moved("/trees/a", "/billing"), write("b.rs")];
    let exported = [opencode::export("/billing", &entries)];
    assert_eq!(moved_to(&exported).as_deref(), Some("/billing"));

    let home = Home::new();
    let store = home.database(
        ".local/share/opencode/opencode.db",
        "CREATE TABLE session_v2 (id, parent_id, directory, title, revert, time_created, time_updated);
         CREATE TABLE session_message (id, session_id, type, seq, time_updated, data);
         INSERT INTO session_v2 VALUES ('ses_a', NULL, '/billing', '', NULL, 0, 0)",
    );
    for (number, entry) in entries.iter().enumerate() {
        let row = (number.to_string(), entry["type"].as_str(), entry.to_string());
        store
            .execute("INSERT INTO session_message VALUES (?1, 'ses_a', ?2, ?1, 0, ?3)", row)
            .unwrap();
    }
    let (events, parsed) = home.read("opencode:ses_a");
    assert_eq!(events, "1 call +a.rs\n1 result (ok)\n4 call +/billing/b.rs\n4 result (ok)\n");
    assert_eq!(parsed.header.cwd.as_deref(), Some("/shop"));
    assert_eq!(parsed.header.moved_to.as_deref(), Some("/billing"));
}

#[test]
fn a_projects_folders_are_not_the_agents() {
    let write = |path| call("a", "Write", json!({"file_path": path}));
    let records = chain([
        write("/src/claude/projects/shop/memory/a.py"),
        write("/conf/projects/-shop/memory/a.md"),
    ]);
    assert_eq!(
        read_bytes(jsonl(&records)).0,
        "1 call +/src/claude/projects/shop/memory/a.py\n2 call Write\n"
    );

    let start = copilot::event("session.start", json!({"context": {"cwd": "/shop"}}));
    let [create, _] =
        copilot::call("create", json!({"path": "/shop/session-state/a.ts"}), json!({}));
    assert_eq!(read_bytes(jsonl(&[start, create])).0, "2 call +/shop/session-state/a.ts\n");
}
