//! The documents that the model wrote for a conversation. Of an encrypted one they are all that can be read.

use std::io;
use std::path::{Path, PathBuf};

use segue_session::{Header, Kind, Phase};

use super::project;
use crate::format::{Reads, Signature};
use crate::json::Fields;
use crate::output::{Output, fill};
use crate::todos::Todos;
use crate::transcript::folder_name;
use crate::walk::children;
use crate::{Checked, Format, Transcript, document, editor};

pub(super) static FORMAT: Format = Format {
    locations: &[
        "conversations/{id}.pb",
        "brain/{id}/task.md.metadata.json",
        "brain/{id}/implementation_plan.md.metadata.json",
    ],
    describe,
    companions: |path| FIRST.map(|name| folder(path).join(name)).into(),
    is_retired: true,
    ..Format::new(
        "Artifacts, as a part of an encrypted conversation",
        Checked::Samples,
        Signature::Path(recognises),
        Reads::Whole(read),
    )
};

/// The standard artifacts. Each has a fixed line whether it exists or not, so that pointers stay
/// valid. Any others follow in order of name.
const FIRST: [&str; 3] = ["implementation_plan.md", "task.md", "walkthrough.md"];

const METADATA: &str = ".metadata.json";

fn recognises(path: &Path) -> bool {
    let name = path.to_string_lossy();
    let is_encrypted = name.ends_with(".pb") && folder_name(path, 1) == Some("conversations");
    let artifact = name.trim_end_matches(METADATA);
    is_encrypted
        || (artifact.ends_with(".md") && Path::new(&format!("{artifact}{METADATA}")).is_file())
}

fn folder(path: &Path) -> PathBuf {
    project::root_and_id(path)
        .map_or_else(|| path.with_file_name(""), |(root, id)| root.join("brain").join(id))
}

fn describe(path: &Path, header: &mut Header) {
    project::describe(path, header);
    fill(&mut header.id, folder_name(&folder(path), 0));
}

fn read(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let folder = folder(&transcript.path);
    let mut others: Vec<String> = children(&folder)
        .map(|(name, _)| name)
        .filter(|name| name.ends_with(".md") && !FIRST.contains(&&**name))
        .collect();
    others.sort();
    let names = FIRST.map(String::from).into_iter().chain(others);
    let artifacts: Vec<(String, String)> =
        names.map(|name| (document::sidecar(&folder.join(&name)), name)).collect();
    out.header().cwd = out
        .header()
        .cwd
        .take()
        .or_else(|| artifacts.iter().find_map(|(text, _)| linked_project(text)));
    if artifacts.iter().all(|(text, _)| text.is_empty()) {
        out.unfamiliar("encrypted conversation with no artifacts");
        return Ok(());
    }
    out.gap("the conversation itself, which is encrypted: this is partial, from the documents that the model wrote");
    for (text, name) in artifacts {
        if !out.begin_record(text.len()) || text.is_empty() {
            continue;
        }
        let metadata = document::sidecar(&folder.join(format!("{name}{METADATA}")));
        let metadata = Fields::parse(&metadata);
        out.set_time(metadata.time("updatedAt"));
        fill(&mut out.header().title, text.lines().find_map(|line| line.strip_prefix("# ")));
        let mut todos = Todos::default();
        todos.merge_boxes(if name == "task.md" { &text } else { "" });
        if todos.is_empty() {
            out.reply(Phase::Final, &text);
        } else {
            out.emit(
                Kind::Assistant(Phase::Final),
                metadata.first(&["summary"]).unwrap_or(text.as_str().into()),
            );
            todos.emit(out);
        }
    }
    Ok(())
}

/// The repository on this machine that a link leads into.
fn linked_project(text: &str) -> Option<String> {
    let links = text
        .match_indices("file://")
        .filter_map(|(at, _)| editor::path_of(text[at..].split([')', '#', '\n', ' ']).next()?));
    links.filter(|path| !path.contains("/.gemini/")).find_map(|path| {
        Some(
            Path::new(&path)
                .ancestors()
                .find(|folder| folder.join(".git").exists())?
                .to_string_lossy()
                .into_owned(),
        )
    })
}
