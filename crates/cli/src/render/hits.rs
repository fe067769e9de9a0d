//! The hits of a search: memories, and events under their sessions.

use std::io::{self, Write};

use segue_core::{Hit, View};
use segue_session::paths;
use segue_session::text::one_line;

use super::DOT;
use crate::table::fit;
use crate::terminal::{ALERT, BOLD, DIM, MATCH, when};

pub(crate) fn write(
    hits: &[Hit],
    with_project: bool,
    view: &View,
    out: &mut impl Write,
) -> io::Result<()> {
    for group in groups(hits) {
        let first = &group[0];
        if let Some(memory) = &first.details {
            writeln!(out, "\n{}", super::memories::heading(memory, view))?;
            writeln!(out, "  {DIM}({}){DIM:#}", one_line(&first.reasons.join("; ")))?;
            writeln!(out, "  > {}", highlighted(first))?;
        } else if let Some(session) = &first.session {
            let about = about_session(first, with_project, view);
            writeln!(out, "\n{BOLD}{}{BOLD:#}{DOT}{about}", view.short_name(session))?;
            for hit in group {
                write_event(hit, out)?;
            }
        }
    }
    out.flush()
}

/// The hits in runs, each of them one memory or events of one session.
pub(crate) fn groups(hits: &[Hit]) -> impl Iterator<Item = &[Hit]> {
    hits.chunk_by(|a, b| a.session == b.session && a.memory.is_none() && b.memory.is_none())
}

fn about_session(hit: &Hit, with_project: bool, view: &View) -> String {
    let mut about = Vec::new();
    if let Some(time) = hit.time {
        about.push(when(time, view.invocation.now));
    }
    let project = one_line(paths::name(&hit.cwd));
    if with_project && !project.is_empty() {
        about.push(fit(&project, 30));
    }
    if let Some(parent) = &hit.parent {
        about.push(format!("subagent of {}", view.short_name(parent)));
    }
    if let Some(machine) = &hit.machine {
        about.push(format!("on {machine}"));
    } else if hit.transcript_gone {
        about.push("archived".to_owned());
    }
    about.push(format!("“{}”", fit(&hit.title, 60)));
    about.join(DOT)
}

fn write_event(hit: &Hit, out: &mut impl Write) -> io::Result<()> {
    let (Some(line), Some([first, last])) = (hit.line, hit.range) else { return Ok(()) };
    write!(out, "  {line} {}", hit.kind)?;
    if first != last {
        write!(out, " in {}..{}", first.0, last.0)?;
    }
    if let Some(note) = hit.note {
        write!(out, " {ALERT}[{note}]{ALERT:#}")?;
    }
    writeln!(out, " {DIM}({}){DIM:#}", one_line(&hit.reasons.join("; ")))?;
    writeln!(out, "  > {}", highlighted(hit))
}

/// The snippet on one line, so that none of it can pass for a heading.
fn highlighted(hit: &Hit) -> String {
    let styled = |(part, is_match): (&str, bool)| {
        if is_match { format!("{MATCH}{part}{MATCH:#}") } else { part.into() }
    };
    let text: String = parts(hit).into_iter().map(styled).collect();
    text.split(['\n', '\t'])
        .map(str::trim)
        .filter(|row| !row.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// The snippet in parts, each with whether it is a match.
pub(crate) fn parts(hit: &Hit) -> Vec<(&str, bool)> {
    let mut parts = Vec::new();
    let mut done = 0;
    for found in &hit.highlights {
        parts.push((&hit.snippet[done..found.start], false));
        parts.push((&hit.snippet[found.clone()], true));
        done = found.end;
    }
    parts.push((&hit.snippet[done..], false));
    parts
}
