//! Pi. `docs/formats.md` describes its transcripts.

mod reader;
mod tools;
mod wire;
mod wiring;

use std::fs;
use std::path::{Path, PathBuf};

use crate::format::{ANYWHERE, Reads, Signature};
use crate::json::Fields;
use crate::{Agent, Checked, Environment, FileRoute, Filing, Format, Launch};

pub(crate) static AGENT: Agent = Agent {
    title: "Pi",
    session_variable: Some("PI_SESSION_ID"),
    shell_variables: &["PI_CODING_AGENT"],
    launch: Some(LAUNCH),
    hooks: Some(wiring::HOOKS),
    wiring: Some(wiring::WIRING),
    variables: &["PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"],
    client: Some("pi"),
    usual_roots: "`~/.pi/agent/sessions`, the `sessionDir` setting",
    roots: stores,
    filing: Filing::by_top_folder,

    ..Agent::plain("pi", &[&FORMAT])
};

const LAUNCH: Launch = Launch {
    file: FileRoute {
        arguments: |file| vec![format!("@{}", file.path.display())],
        ..FileRoute::PLAIN
    },
    route: "The handoff is attached from a private file, and is in the first request.",
    ..Launch::new(&["pi"], &[], &["--session"])
};

static FORMAT: Format = Format {
    locations: &[ANYWHERE],
    id_in_name,
    ..Format::new(
        "Sessions",
        Checked::Program("1.10.0"),
        Signature::Line(recognises),
        Reads::Lines(|| Box::<reader::PiReader>::default()),
    )
};

fn root(environment: &Environment) -> PathBuf {
    environment.folder_or("PI_CODING_AGENT_DIR", ".pi/agent")
}

fn stores(environment: &Environment) -> Vec<PathBuf> {
    let root = root(environment);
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
        // Factory Droid has the same envelope, and none of these fields in it.
        Some("message") => {
            let message = record.object("message");
            message.has("role")
                && ["timestamp", "stopReason", "toolCallId"].iter().any(|name| message.has(name))
        }
        _ => false,
    }
}
