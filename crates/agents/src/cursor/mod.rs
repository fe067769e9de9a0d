//! Cursor, the editor and its `agent` program. `docs/formats.md` describes its stores.

mod bubbles;
mod chats;
mod global;
mod messages;
mod project;
mod transcripts;
mod wiring;
mod workspace;

use std::path::PathBuf;

use crate::tools::Tools;
use crate::{Agent, Environment, Filing, Launch, editor};

pub(crate) static AGENT: Agent = Agent {
    title: "Cursor",
    launch: Some(
        Launch::new(&["cursor-agent", "agent"], &[], &["--resume"])
            .or_paste_into("a new chat in Cursor"),
    ),
    hooks: Some(wiring::HOOKS),
    wiring: Some(wiring::WIRING),
    variables: &["CURSOR_CONFIG_DIR"],
    // The editor sets CURSOR_TRACE_ID in its user's terminal too.
    shell_variables: &["CURSOR_AGENT"],
    client: Some("cursor"),
    usual_roots: "The editor's `User` folder, `~/.cursor`, `~/.config/cursor`",
    roots: |environment| {
        [editor::user_folders(environment, &["Cursor"], &[".cursor-server"]), homes(environment)]
            .concat()
    },
    filing: |folder, relative| match relative.strip_prefix("projects") {
        Ok(below) => Filing::by_top_folder(folder, below),
        Err(_) => Filing::by_workspace(folder, relative),
    },
    subagent_folder: |transcript| Some(transcript.with_file_name("subagents")),
    ..Agent::plain(
        "cursor",
        &[
            &global::FORMAT,
            &chats::FORMAT,
            &transcripts::LINES,
            &workspace::FORMAT,
            &transcripts::TEXT,
        ],
    )
};

/// Cursor's tools: the editor's names, and then the program's.
const TOOLS: Tools = Tools {
    shells: &["run_terminal_cmd", "run_terminal_command", "run_terminal_command_v2", "Shell"],
    writes: &[
        "edit_file",
        "edit_file_v2",
        "search_replace",
        "write",
        "Write",
        "StrReplace",
        "MultiEdit",
    ],
    deletes: &["delete_file", "Delete"],
    patches: &["apply_patch", "ApplyPatch"],
    questions: &["ask_question", "AskQuestion"],
    delegates: &["task", "task_v2", "Task"],
    gateways: &["CallMcpTool", "CallDynamicTool"],
    folder: &["working_directory", "cwd"],
    path: &["path", "file_path", "relativeWorkspacePath", "target_file", "targetFile"],
    own_folders: &["/.cursor/plans/", "/.cursor/projects/"],
    ..Tools::NONE
};

fn homes(environment: &Environment) -> Vec<PathBuf> {
    let usual = [
        environment.home.join(".cursor"),
        environment.folder_or("XDG_CONFIG_HOME", ".config").join("cursor"),
    ];
    environment.folder("CURSOR_CONFIG_DIR").into_iter().chain(usual).collect()
}
