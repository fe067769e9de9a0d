//! Refreshing from Cursor's one database, at 3 GB and with its writer's connection open.

use std::cell::Cell;
use std::fs;

use anyhow::{Result, ensure};
use rusqlite::{Connection, params};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::peers::Peers;
use super::questions::QUESTIONS;
use super::store::Store;
use crate::measure::{Trial, compare, megabytes, once, print_row};
use crate::product::{Segue, stdout};

const CONVERSATIONS: usize = 2000;
const BUBBLES: usize = 30;
/// Most of a real one is snapshots of files and other state that is no part of a conversation.
const SNAPSHOT_BYTES: usize = 50_000;

pub(super) fn run(segue: &Segue, peers: &Peers, runs: usize) -> Result<()> {
    let home = TempDir::new()?;
    let folder = home.path().join(".config/Cursor/User/globalStorage");
    fs::create_dir_all(&folder)?;
    let editor = Connection::open(folder.join("state.vscdb"))?;
    editor.execute_batch(
        "CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB); BEGIN",
    )?;
    let put = |key: String, value: Value| {
        editor.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", params![key, value.to_string()])
    };
    let add = |conversation: usize, bubble: usize| -> Result<()> {
        let text = QUESTIONS[(conversation + bubble) % QUESTIONS.len()];
        let id = format!("{conversation:08}");
        put(format!("bubbleId:{id}:{bubble}"), json!({"type": 1 + bubble % 2, "text": text}))?;
        put(format!("checkpointId:{id}:{bubble}"), json!("x".repeat(SNAPSHOT_BYTES)))?;
        let headers: Value = (0..=bubble).map(|n| json!({"bubbleId": n.to_string()})).collect();
        let composer = json!({
            "fullConversationHeadersOnly": headers,
            "lastUpdatedAt": 1_790_000_000_000 + conversation * 1000 + bubble,
            "workspaceIdentifier": {"uri": {"fsPath": home.path()}},
        });
        put(format!("composerData:{id}"), composer)?;
        Ok(())
    };
    (0..CONVERSATIONS * BUBBLES).try_for_each(|index| add(index / BUBBLES, index % BUBBLES))?;
    put("last".into(), json!("zqforplainread"))?;
    editor.execute_batch("COMMIT; PRAGMA journal_mode = WAL")?;

    let store = Store::new(segue, home.path(), home.path())?;
    let first = once(&mut store.scan())?;
    let bubbles = Cell::new(BUBBLES);
    let trials = [
        Some(Trial::new("segue scan --all, nothing changed", store.scan())),
        Some(
            Trial::new("segue scan --all, a message in the oldest conversation", store.scan())
                .after(|| add(0, bubbles.replace(bubbles.get() + 1))),
        ),
        peers.plain_read(&folder.join("state.vscdb")),
    ];
    let title = format!("A Cursor database of {:.0} MB", megabytes(&folder)?);
    compare(&title, trials.into_iter().flatten(), runs)?;
    print_row("the first scan, one run", first);

    let shown: Value = serde_json::from_slice(&stdout(&mut store.command(&[
        "show",
        "cursor:00000000",
        "--json",
    ]))?)?;
    let events = shown["events"].as_array().map_or(0, Vec::len);
    ensure!(events == bubbles.get(), "{events} of {} messages were read", bubbles.get());
    Ok(())
}
