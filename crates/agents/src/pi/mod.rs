//! Pi. `docs/formats.md` describes its transcripts.

mod reader;
mod wire;

use std::fs;
use std::path::{Path, PathBuf};

use crate::json::Fields;
use crate::{Agent, Environment};

pub(crate) static AGENT: Agent = Agent {
    title: "Pi",
    session_variable: Some("PI_SESSION_ID"),
    stores,
    id_in_name,
    ..Agent::plain("pi", recognises, || Box::<reader::PiReader>::default())
};

fn stores(environment: &Environment) -> Vec<PathBuf> {
    let root = environment
        .folder("PI_CODING_AGENT_DIR")
        .unwrap_or_else(|| environment.home.join(".pi").join("agent"));
    let settings = fs::read_to_string(root.join("settings.json")).unwrap_or_default();
    let configured = Fields::parse(settings.trim_start_matches('\u{feff}')).text("sessionDir");
    let configured = configured
        .map(|folder| environment.expand(Path::new(&*folder)))
        .filter(|folder| folder.is_absolute());
    [Some(root.join("sessions")), configured, environment.folder("PI_CODING_AGENT_SESSION_DIR")]
        .into_iter()
        .flatten()
        .collect()
}

/// The id in `<time>_<id>`.
fn id_in_name(stem: &str) -> Option<&str> {
    stem.split_once("Z_").map(|(_, id)| id)
}

fn recognises(record: &Fields<'_>) -> bool {
    match record.text("type").as_deref() {
        Some("session") => record.has("cwd") && record.has("id") && !record.has("format"),
        Some("message") => {
            record.get::<Fields<'_>>("message").is_some_and(|message| message.has("role"))
        }
        _ => false,
    }
}
