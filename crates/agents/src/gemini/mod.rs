//! Gemini CLI. `docs/formats.md` describes its transcripts.

mod project;
mod reader;
mod steering;
mod tools;
mod wiring;

use std::io;
use std::path::{Path, PathBuf};

use self::reader::GeminiReader;
use crate::format::{Reads, Signature};
use crate::json::Fields;
use crate::output::Output;
use crate::{
    Agent, Checked, Environment, FileRoute, Format, Launch, TextLimits, Transcript, document,
};

pub(crate) static AGENT: Agent = Agent {
    title: "Gemini CLI",
    launch: Some(LAUNCH),
    hooks: Some(wiring::HOOKS),
    wiring: Some(wiring::WIRING),
    variables: &["GEMINI_CLI_HOME"],
    shell_variables: &["GEMINI_CLI"],
    client: Some("gemini"),
    usual_roots: "`~/.gemini`, `~/.cache/.gemini`",
    filing: project::filing,
    roots: |environment| vec![root(environment), environment.home.join(".cache/.gemini")],
    subagent_folder,
    ..Agent::plain("gemini", &[&LOG, &DOCUMENT])
};

const LAUNCH: Launch = Launch {
    file: FileRoute {
        // It asks whether to trust a folder that is added, and can remember the answer for a lasting one.
        arguments: |file| vec![format!("--include-directories={}", file.lasting_folder.display())],
        mention,
        limits: Some(TextLimits { lines: 2000, line_bytes: 2000 }),
        ..FileRoute::PLAIN
    },
    route: "The handoff is an `@` mention of a private file, and is in the first request, with lines of over 2,000 bytes wrapped. It then asks whether to trust that file's folder; any answer will do.",
    ..Launch::new(&["gemini"], &["-i"], &["--resume"])
};

/// A path as its prompts name one. Spaces and most punctuation would end it.
fn mention(path: &str) -> String {
    if cfg!(windows) {
        return format!("@\"{path}\"");
    }
    let mut mention = String::from("@");
    for character in path.chars() {
        if !character.is_alphanumeric() && !"/._-".contains(character) {
            mention.push('\\');
        }
        mention.push(character);
    }
    mention
}

static LOG: Format = Format {
    locations: &["tmp/*/chats/session-*.jsonl", "tmp/*/chats/*/{id}.jsonl"],
    describe: project::describe,
    ..Format::new(
        "Logs of operations",
        Checked::Program("0.72.0"),
        Signature::Line(|record| is_header(record) || record.string("type") == "gemini"),
        Reads::Lines(|| Box::<GeminiReader>::default()),
    )
};

static DOCUMENT: Format = Format {
    locations: &["tmp/*/chats/session-*.json"],
    describe: project::describe,
    ..Format::new(
        "Whole sessions in JSON",
        Checked::Samples,
        Signature::Document(|session| is_header(session) && session.has("messages")),
        Reads::Whole(read_document),
    )
};

fn root(environment: &Environment) -> PathBuf {
    environment.folder_or("GEMINI_CLI_HOME", "").join(".gemini")
}

fn is_header(record: &Fields<'_>) -> bool {
    record.has("sessionId") && record.has("projectHash")
}

/// The folder of a session's subagents. It is named after the session's id, of which the file's
/// name has the start.
fn subagent_folder(transcript: &Path) -> Option<PathBuf> {
    let (_, start) =
        transcript.file_stem()?.to_str()?.strip_prefix("session-")?.rsplit_once('-')?;
    crate::walk::children(transcript.parent()?)
        .find(|(name, _)| name.starts_with(start))
        .map(|(_, folder)| folder)
}

fn read_document(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let text = document::load(&transcript.path)?;
    let session = document::parse(&text)?;
    let mut reader = GeminiReader::default();
    reader::header(&session, out);
    out.needed(&session, "messages", "session");
    for item in session.items("messages") {
        if let Some(message) = out.record(item.get()) {
            reader.message(&message, out);
        }
    }
    Ok(())
}
