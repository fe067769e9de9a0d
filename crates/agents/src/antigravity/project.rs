//! Finds a conversation's folder, title and parent, none of which its steps name.

use std::path::Path;

use prost::Message;
use segue_session::Header;

use super::AGENT;
use crate::database::{Database, text};
use crate::json::Fields;
use crate::output::{fill, update};
use crate::{document, editor};

#[derive(Message)]
struct Trajectory {
    #[prost(message, repeated, tag = "1")]
    workspaces: Vec<Workspace>,
    #[prost(string, tag = "5")]
    parent: String,
    #[prost(string, repeated, tag = "7")]
    folders: Vec<String>,
}

#[derive(Message)]
struct Workspace {
    #[prost(string, tag = "1")]
    folder: String,
    #[prost(string, tag = "4")]
    branch: String,
}

/// The top of the store that a file is in, and the id of its conversation.
pub(super) fn root_and_id(path: &Path) -> Option<(&Path, &str)> {
    let id = AGENT.formats.iter().find_map(|format| format.id_in_path(path))?;
    let folder = path
        .ancestors()
        .find(|folder| folder.ends_with("brain") || folder.ends_with("conversations"))?;
    Some((folder.parent()?, id))
}

pub(super) fn describe(path: &Path, header: &mut Header) {
    let Some((root, id)) = root_and_id(path) else { return };
    let folder = |uri: &str| {
        editor::path_of(uri)
            .filter(|folder| !Path::new(folder).starts_with(root) && !folder.contains("/.gemini/"))
    };
    if let Some(Trajectory { workspaces, parent, folders }) =
        trajectory(&root.join("conversations").join(format!("{id}.db")))
    {
        let uri = workspaces
            .first()
            .map(|workspace| &workspace.folder)
            .filter(|uri| !uri.is_empty())
            .or(folders.first());
        fill(&mut header.cwd, uri.and_then(|uri| folder(uri)).as_deref());
        fill(&mut header.parent, Some(&parent));
        let branch = workspaces
            .into_iter()
            .next()
            .map(|workspace| workspace.branch)
            .filter(|name| !name.is_empty());
        header.git_branch = branch.map(|name| (name, segue_session::Line(1)));
    }
    if let Some([title, uris, parent]) = summary(&root.join("conversation_summaries.db"), id) {
        let uris: Vec<String> = serde_json::from_str(&uris).unwrap_or_default();
        update(&mut header.title, Some(&title));
        fill(&mut header.cwd, uris.first().and_then(|uri| folder(uri)).as_deref());
        fill(&mut header.parent, Some(&parent));
    }
    header.cwd = header
        .cwd
        .take()
        .or_else(|| typed_in(root, id).filter(|folder| !Path::new(folder).starts_with(root)));
}

fn trajectory(file: &Path) -> Option<Trajectory> {
    let bytes = Database::open(file)
        .ok()?
        .bytes("SELECT data FROM trajectory_metadata_blob WHERE id = 'main'", []);
    Trajectory::decode(&*bytes.ok()??).ok()
}

fn summary(file: &Path, id: &str) -> Option<[String; 3]> {
    let query = "SELECT title, workspace_uris, parent_conversation_id FROM conversation_summaries WHERE conversation_id = ?";
    Database::open(file)
        .ok()?
        .rows(query, [id], |row| Ok([text(row, 0)?, text(row, 1)?, text(row, 2)?]))
        .ok()?
        .pop()
}

/// The folder in which `agy` was given its prompts.
fn typed_in(root: &Path, id: &str) -> Option<String> {
    let [history, latest] = ["history.jsonl", "cache/last_conversations.json"]
        .map(|name| document::sidecar(&root.join(name)));
    let mut prompts = history.lines().filter(|line| line.contains(id)).map(Fields::parse);
    let typed = prompts
        .find(|prompt| prompt.string("conversationId") == id)
        .and_then(|prompt| prompt.first(&["workspace"]));
    let latest = Fields::parse(&latest);
    typed.map(String::from).or_else(|| {
        Some(latest.0.iter().find(|(folder, _)| latest.string(folder) == id)?.0.to_string())
    })
}
