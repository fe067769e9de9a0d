//! The chats and composers of 2024, which each workspace kept in a database of its own.

use std::io;

use super::bubbles;
use crate::database::Database;
use crate::format::{Reads, Signature};
use crate::json::Fields;
use crate::listing::{Asked, Held};
use crate::output::Output;
use crate::{Checked, Format, Transcript, editor};

pub(super) static FORMAT: Format = Format {
    locations: &["workspaceStorage/*/state.vscdb"],
    sessions: Some(sessions),
    is_retired: true,
    is_resumable: false,
    ..Format::new(
        "Workspaces' databases, 2024",
        Checked::Samples,
        Signature::Tables(|database| {
            sessions(database, &Asked::default()).is_ok_and(|held| !held.is_empty())
        }),
        Reads::Whole(read),
    )
};

pub(super) const COMPOSERS: &str = "composer.composerData";

/// The keys that hold conversations, each with the name of the list in its value.
const LISTS: [(&str, &str); 2] =
    [("workbench.panel.aichat.view.aichat.chatdata", "tabs"), (COMPOSERS, "allComposers")];

fn each<T>(
    database: &Database,
    only: Option<&str>,
    mut visit: impl FnMut(String, &Fields<'_>) -> T,
) -> io::Result<Vec<T>> {
    let mut all = Vec::new();
    for (key, list) in LISTS {
        let json = editor::item(database, key)?.unwrap_or_default();
        for chat in Fields::parse(&json).list(list) {
            let id = chat
                .first(&["tabId", "composerId"])
                .filter(|id| only.is_none_or(|only| only == id));
            all.extend(id.map(|id| visit(id.into_owned(), &chat)));
        }
    }
    Ok(all)
}

fn sessions(database: &Database, asked: &Asked<'_>) -> io::Result<Vec<Held>> {
    let mut all = each(database, asked.only, |id, chat| bubbles::held(chat, id))?;
    // Later versions list their conversations here, and keep them elsewhere.
    all.retain(|held| held.records > 0);
    Ok(all)
}

fn read(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    out.header().cwd = editor::workspace_of(&transcript.path);
    let mut read =
        each(&Database::open(&transcript.path)?, Some(transcript.name.id()), |_, chat| {
            let bubbles = [chat.items("bubbles"), chat.items("conversation")].concat();
            bubbles::read(chat, bubbles.iter().map(|bubble| Ok(Some(bubble.get().to_owned()))), out)
        })?;
    read.pop().unwrap_or(Err(io::ErrorKind::NotFound.into()))
}
