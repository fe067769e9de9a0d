//! Memories, each as a line about it and its text below.

use std::io::{self, Write};
use std::path::Path;

use segue_core::View;
use segue_memory::{
    ConflictKind, Conflicts, Curated, Freshness, Journaled, MemoryDetails, Named, Remembered,
    ShownChange, ShownMemory, Status,
};
use segue_session::text::{one_line, shortened};

use super::DOT;
use crate::terminal::{ALERT, BOLD, DIM, age, day, line};

/// The most of a text that a list shows.
const LISTED_BYTES: usize = 500;

pub(crate) fn write(memories: &[ShownMemory], view: &View, out: &mut impl Write) -> io::Result<()> {
    for memory in memories {
        writeln!(out, "{}", heading(memory, view))?;
        write_text(memory, out)?;
    }
    out.flush()
}

/// The line above a memory's text: its id, and what is unusual about it.
pub(crate) fn heading(memory: &ShownMemory, view: &View) -> String {
    let mut about = vec![format!("{BOLD}{}{BOLD:#}", memory.id), kind(memory)];
    if memory.status != Status::Active {
        about.push(format!("{ALERT}{}{ALERT:#}", memory.status.name()));
    }
    if let (Some(name), Some(path)) = (&memory.project, &memory.project_path)
        && Path::new(path) != view.invocation.project_root()
    {
        about.push(format!("about {}", line(name)));
    }
    if memory.scope != "project" {
        about.push(scope(memory));
    }
    about.push(memory.author.describe().to_owned());
    if let Some(branch) = &memory.source.branch {
        about.push(format!("on branch {}", line(branch)));
    }
    if let Some(time) = memory.created {
        about.push(age(time, view.invocation.now));
    }
    if let Some(file) = memory.files.first() {
        let reason = line(&memory.freshness_reason);
        about.push(match memory.freshness {
            Freshness::Current => format!("current: {}", line(file)),
            Freshness::Unknown => format!("freshness unknown: {reason}"),
            stale => format!("{ALERT}{}{ALERT:#}: {reason}", stale.words()),
        });
    }
    about.join(DOT)
}

fn kind(memory: &ShownMemory) -> String {
    let pinned = if memory.pinned { "pinned " } else { "" };
    format!("{pinned}{}", memory.kind.words())
}

/// Where a memory holds, as a phrase.
pub(crate) fn scope(memory: &ShownMemory) -> String {
    match &memory.scope_name {
        Some(name) => format!("for {} {}", memory.scope, line(name)),
        None if memory.scope == "user" => "for every project".into(),
        None => "for the project".into(),
    }
}

/// Writes the text and the reason, each on one line behind `>` so that neither can pass for a heading.
fn write_text(memory: &ShownMemory, out: &mut impl Write) -> io::Result<()> {
    let listed = |text: &str| shortened(&one_line(text), LISTED_BYTES);
    writeln!(out, "  > {}", listed(&memory.text))?;
    if let Some(reason) = &memory.reason {
        writeln!(out, "  > {}: {}", memory.kind.label_of_reason(), listed(reason))?;
    }
    if let Some(change) = proposed_change(memory) {
        writeln!(out, "  > {}", listed(&change))?;
    }
    Ok(())
}

/// What accepting a proposal would do to another memory, as a sentence.
pub(crate) fn proposed_change(memory: &ShownMemory) -> Option<String> {
    let ShownChange { proposed, target_text } = memory.proposes.as_ref()?;
    if memory.status != Status::Proposed {
        return None;
    }
    let effect = format!("Accepting it would {} {}", proposed.change.name(), proposed.target);
    Some(match target_text {
        Some(text) => format!("{effect}: “{text}”"),
        None => format!("{effect}, which is gone."),
    })
}

pub(crate) fn write_details(
    details: &MemoryDetails,
    view: &View,
    out: &mut impl Write,
) -> io::Result<()> {
    let memory = &details.memory;
    writeln!(out, "{BOLD}{}{BOLD:#}{DOT}{}{DOT}{}", memory.id, kind(memory), memory.status.name())?;
    for text in memory.text.lines() {
        writeln!(out, "  > {text}")?;
    }
    if let Some(reason) = &memory.reason {
        for text in format!("{}: {reason}", memory.kind.label_of_reason()).lines() {
            writeln!(out, "  > {text}")?;
        }
    }
    for text in proposed_change(memory).unwrap_or_default().lines() {
        writeln!(out, "  > {text}")?;
    }

    let mut row =
        |label: &str, value: &str| writeln!(out, "{DIM}{label:<10}{DIM:#} {}", line(value));
    row("Freshness", &format!("{}: {}", memory.freshness.words(), memory.freshness_reason))?;
    if details.verdicts.len() > 1 {
        for verdict in &details.verdicts {
            row("File", &format!("{}: {}", verdict.freshness.words(), verdict.reason))?;
        }
    }
    if let Some(commit) = &memory.commit {
        let note = details.commit_note.as_ref().map(|note| format!(", {note}")).unwrap_or_default();
        row("Commit", &format!("{commit:.8}{note}"))?;
    }
    if let (Some(name), Some(path)) = (&memory.project, &memory.project_path) {
        row("About", &format!("{name} ({path})"))?;
    }
    row("Holds", &scope(memory))?;
    let created = memory.created.map(|time| day(time) + " ").unwrap_or_default();
    let author = memory.author.describe();
    row("Recorded", &format!("{created}{author}, confidence {}", memory.confidence))?;
    if let Some(pointer) = pointer_to_source(memory, view) {
        row("Source", &pointer)?;
    }
    if let Some(successor) = &memory.superseded_by {
        row("Successor", successor.as_str())?;
    }
    for text in &details.earlier_texts {
        row("Earlier", &format!("> {text}"))?;
    }
    out.flush()
}

/// The command or the place in the journal that gives the words that a memory came from.
fn pointer_to_source(memory: &ShownMemory, view: &View) -> Option<String> {
    let source = &memory.source;
    let number = source.line.map(|line| line.0.to_string()).unwrap_or_default();
    if let Some(session) = &source.session {
        let arguments = format!("{} {number}", view.short_name(session));
        return Some(format!("`segue show {}`", arguments.trim_end()));
    }
    Some(format!("{}:{number}", source.file.as_ref()?))
}

pub(crate) fn write_remembered(
    remembered: &Remembered,
    view: &View,
    out: &mut impl Write,
) -> io::Result<()> {
    const MAX_SHOWN: usize = 20;
    let count = 1 + remembered.findings.len();
    let added = remembered.added;
    match (count, added) {
        (1, 0) => writeln!(out, "That adds no new memory. The one that says it is now:")?,
        (1, _) => {}
        _ => writeln!(out, "Remembered {count}, of which {added} are new.")?,
    }
    write(std::slice::from_ref(&remembered.memory), view, out)?;
    write(&remembered.findings[..MAX_SHOWN.min(count - 1)], view, out)
}

pub(crate) fn write_curated(
    verb: &str,
    curated: &Curated,
    view: &View,
    out: &mut impl Write,
) -> io::Result<()> {
    match &curated.memories[..] {
        [] if !curated.proposals.is_empty() => {}
        [] => writeln!(out, "{verb} nothing.")?,
        [old, new] if old.superseded_by.as_ref() == Some(&new.id) && verb == "Superseded" => {
            writeln!(out, "{verb} {} by {}.", old.id, new.id)?
        }
        [_] => writeln!(out, "{verb}:")?,
        all => writeln!(out, "{verb} {}:", all.len())?,
    }
    write(&curated.memories, view, out)?;
    if !curated.proposals.is_empty() {
        writeln!(out, "Only proposed, until the user accepts it:")?;
    }
    write(&curated.proposals, view, out)
}

pub(crate) fn write_conflicts(
    found: &Conflicts,
    view: &View,
    out: &mut impl Write,
) -> io::Result<()> {
    for (index, conflict) in found.conflicts.iter().enumerate() {
        let sort = if conflict.kind == ConflictKind::Duplicate {
            "Near-duplicates"
        } else {
            "Contradiction"
        };
        if index > 0 {
            writeln!(out)?;
        }
        writeln!(out, "{ALERT}{sort}{ALERT:#}: {}", conflict.reason)?;
        write(&[conflict.keep.clone(), conflict.supersede.clone()], view, out)?;
        writeln!(
            out,
            "Keep the first, since {}: `segue memory supersede {} {}`",
            conflict.why, conflict.supersede.id, conflict.keep.id
        )?;
    }
    out.flush()
}

/// The line that says what was written to the journal or removed from it.
pub(crate) fn journaled(journaled: &Journaled) -> String {
    let (verb, to) = if journaled.removed { ("Removed", "with") } else { ("Wrote", "to") };
    format!(
        "{verb} {} {} {to} {}\n",
        journaled.entry.kind.words(),
        journaled.entry.id,
        line(&journaled.path)
    )
}
