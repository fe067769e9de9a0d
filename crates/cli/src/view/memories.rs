//! Memories, each as a line about it and its text below.

use std::io::{self, Write};

use segue_core::History;
use segue_memory::Sort;
use segue_memory::{Conflicts, Curated, Journaled, MemoryDetails, Remembered, ShownMemory};
use segue_memory::{Freshness, Named, Status};
use segue_session::text::{one_line, shortened};

use crate::terminal::{ALERT, BOLD, DIM, age, day, line};

/// In a list, a text is cut to this.
const LISTED_BYTES: usize = 500;

pub(crate) fn write(
    memories: &[ShownMemory],
    history: &History,
    out: &mut impl Write,
) -> io::Result<()> {
    for memory in memories {
        writeln!(out, "{}", heading(memory, history))?;
        write_text(memory, LISTED_BYTES, out)?;
    }
    out.flush()
}

/// Its id, and what is not the usual about it.
pub(crate) fn heading(memory: &ShownMemory, history: &History) -> String {
    let is_elsewhere = memory
        .project_path
        .as_deref()
        .is_some_and(|path| std::path::Path::new(path) != history.view().invocation.project_root());
    let freshness = match (memory.freshness, memory.files.first()) {
        (_, None) => None,
        (Freshness::Current, Some(file)) => Some(format!("current: {}", line(file))),
        (Freshness::Unknown, _) => {
            Some(format!("freshness unknown: {}", line(&memory.freshness_reason)))
        }
        (freshness, _) => Some(format!(
            "{ALERT}{}{ALERT:#}: {}",
            freshness.words(),
            line(&memory.freshness_reason)
        )),
    };
    let about = [
        Some(format!("{}{}", if memory.pinned { "pinned " } else { "" }, memory.kind.words())),
        (memory.status != Status::Active)
            .then(|| format!("{ALERT}{}{ALERT:#}", memory.status.name())),
        memory
            .project
            .as_deref()
            .filter(|_| is_elsewhere)
            .map(|name| format!("about {}", line(name))),
        (memory.scope != "project").then(|| scope(memory)),
        Some(memory.author.describe().to_owned()),
        memory.source.branch.as_deref().map(|branch| format!("on branch {}", line(branch))),
        memory.created.map(|time| age(time, history.view().invocation.now)),
        freshness,
    ];
    format!(
        "{BOLD}{}{BOLD:#} · {}",
        memory.id,
        about.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    )
}

pub(crate) fn scope(memory: &ShownMemory) -> String {
    match &memory.scope_name {
        Some(name) => format!("for {} {}", memory.scope, line(name)),
        None if memory.scope == "user" => "for every project".into(),
        None => "for the project".into(),
    }
}

/// Each on one line behind `>`, so that none of it can pass for a heading.
fn write_text(memory: &ShownMemory, limit: usize, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "  > {}", shortened(&one_line(&memory.text), limit))?;
    let label = memory.kind.label_of_reason();
    memory.reason.iter().try_for_each(|reason| {
        writeln!(out, "  > {label}: {}", shortened(&one_line(reason), limit))
    })
}

pub(crate) fn write_details(
    details: &MemoryDetails,
    history: &History,
    out: &mut impl Write,
) -> io::Result<()> {
    let memory = &details.memory;
    let pinned = if memory.pinned { "pinned " } else { "" };
    writeln!(
        out,
        "{BOLD}{}{BOLD:#} · {pinned}{} · {}",
        memory.id,
        memory.kind.words(),
        memory.status.name()
    )?;
    let reason =
        memory.reason.as_ref().map(|reason| format!("{}: {reason}", memory.kind.label_of_reason()));
    memory
        .text
        .lines()
        .chain(reason.iter().flat_map(|reason| reason.lines()))
        .try_for_each(|text| writeln!(out, "  > {text}"))?;

    let (source, files) =
        (&memory.source, details.verdicts.iter().filter(|_| details.verdicts.len() > 1));
    let number = source.line.map(|line| line.0.to_string()).unwrap_or_default();
    let pointer = match (&source.session, &source.file) {
        (Some(session), _) => Some(format!(
            "`segue show {}`",
            format!("{} {number}", history.view().short_name(session)).trim_end()
        )),
        (None, file) => file.as_ref().map(|file| format!("{file}:{number}")),
    };
    let note = details.commit_note.as_ref().map(|note| format!(", {note}")).unwrap_or_default();
    let rows =
        [("Freshness", Some(format!("{}: {}", memory.freshness.words(), memory.freshness_reason)))]
            .into_iter()
            .chain(files.map(|verdict| {
                ("File", Some(format!("{}: {}", verdict.freshness.words(), verdict.reason)))
            }))
            .chain([
                ("Commit", memory.commit.as_ref().map(|commit| format!("{commit:.8}{note}"))),
                (
                    "About",
                    memory
                        .project
                        .as_ref()
                        .zip(memory.project_path.as_ref())
                        .map(|(name, path)| format!("{name} ({path})")),
                ),
                ("Holds", Some(scope(memory))),
                (
                    "Recorded",
                    Some(format!(
                        "{}{}, confidence {}",
                        memory.created.map(|time| day(time) + " ").unwrap_or_default(),
                        memory.author.describe(),
                        memory.confidence
                    )),
                ),
                ("Source", pointer),
                ("Successor", memory.superseded_by.as_ref().map(ToString::to_string)),
            ])
            .chain(details.earlier_texts.iter().map(|text| ("Earlier", Some(format!("> {text}")))));
    for (label, value) in rows.filter_map(|(label, value)| Some((label, value?))) {
        writeln!(out, "{DIM}{label:<10}{DIM:#} {}", line(&value))?;
    }
    out.flush()
}

pub(crate) fn write_remembered(
    remembered: &Remembered,
    history: &History,
    out: &mut impl Write,
) -> io::Result<()> {
    const MAX_SHOWN: usize = 20;
    let (count, added) = (1 + remembered.findings.len(), remembered.added);
    match (count, added) {
        (1, 0) => writeln!(out, "That adds no new memory. The one that says it is now:")?,
        (1, _) => {}
        _ => writeln!(out, "Remembered {count}, of which {added} are new.")?,
    }
    write(std::slice::from_ref(&remembered.memory), history, out)?;
    write(&remembered.findings[..MAX_SHOWN.min(count - 1)], history, out)
}

pub(crate) fn write_curated(
    verb: &str,
    curated: &Curated,
    history: &History,
    out: &mut impl Write,
) -> io::Result<()> {
    match &curated.memories[..] {
        [] => writeln!(out, "{verb} nothing.")?,
        [old, new] if old.superseded_by.as_ref() == Some(&new.id) && verb == "Superseded" => {
            writeln!(out, "{verb} {} by {}.", old.id, new.id)?
        }
        [_] => writeln!(out, "{verb}:")?,
        all => writeln!(out, "{verb} {}:", all.len())?,
    }
    write(&curated.memories, history, out)
}

pub(crate) fn write_conflicts(
    found: &Conflicts,
    history: &History,
    out: &mut impl Write,
) -> io::Result<()> {
    for (index, conflict) in found.conflicts.iter().enumerate() {
        let sort =
            if conflict.sort == Sort::Duplicate { "Near-duplicates" } else { "Contradiction" };
        writeln!(
            out,
            "{}{ALERT}{sort}{ALERT:#}: {}",
            if index > 0 { "\n" } else { "" },
            conflict.reason
        )?;
        write(&[conflict.keep.clone(), conflict.supersede.clone()], history, out)?;
        writeln!(
            out,
            "Keep the first, since {}: `segue memory supersede {} {}`",
            conflict.why, conflict.supersede.id, conflict.keep.id
        )?;
    }
    out.flush()
}

pub(crate) fn journaled(journaled: &Journaled) -> String {
    let (verb, to) = if journaled.removed { ("Removed", "with") } else { ("Wrote", "to") };
    format!(
        "{verb} {} {} {to} {}\n",
        journaled.entry.kind.words(),
        journaled.entry.id,
        line(&journaled.path)
    )
}
