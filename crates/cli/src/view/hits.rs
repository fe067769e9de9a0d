//! The hits of a search: memories, and events under their sessions.

use std::io::{self, Write};

use segue_core::{History, Hit};
use segue_session::paths;
use segue_session::text::one_line;

use crate::table::fit;
use crate::terminal::{ALERT, BOLD, DIM, MATCH, when};

pub(crate) fn write(
    hits: &[Hit],
    with_project: bool,
    history: &History,
    out: &mut impl Write,
) -> io::Result<()> {
    for hits in
        hits.chunk_by(|a, b| a.session == b.session && a.memory.is_none() && b.memory.is_none())
    {
        let first = &hits[0];
        if let Some(memory) = &first.details {
            writeln!(out, "\n{}", super::memories::heading(memory, history))?;
            writeln!(
                out,
                "  {DIM}({}){DIM:#}\n  > {}",
                one_line(&first.reasons.join("; ")),
                highlighted(first)
            )?;
            continue;
        }
        let Some(session) = &first.session else { continue };
        let about = [
            first.time.map(|time| when(time, history.view().invocation.now)),
            with_project
                .then(|| fit(&one_line(paths::name(&first.cwd)), 30))
                .filter(|name| !name.is_empty()),
            first
                .parent
                .as_ref()
                .map(|parent| format!("subagent of {}", history.view().short_name(parent))),
            first
                .machine
                .as_ref()
                .map(|machine| format!("on {machine}"))
                .or(first.transcript_gone.then(|| "archived".to_owned())),
            Some(format!("“{}”", fit(&first.title, 60))),
        ];
        let about = about.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        writeln!(out, "\n{BOLD}{}{BOLD:#} · {about}", history.view().short_name(session))?;
        for (hit, (line, [from, to])) in
            hits.iter().filter_map(|hit| Some((hit, hit.line.zip(hit.range)?)))
        {
            let range =
                if from == to { String::new() } else { format!(" in {}..{}", from.0, to.0) };
            let note =
                hit.note.map(|note| format!(" {ALERT}[{note}]{ALERT:#}")).unwrap_or_default();
            writeln!(
                out,
                "  {line} {}{range}{note} {DIM}({}){DIM:#}",
                hit.kind,
                one_line(&hit.reasons.join("; "))
            )?;
            writeln!(out, "  > {}", highlighted(hit))?;
        }
    }
    out.flush()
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
    let (mut parts, mut done) = (Vec::new(), 0);
    for found in &hit.highlights {
        parts.extend([
            (&hit.snippet[done..found.start], false),
            (&hit.snippet[found.clone()], true),
        ]);
        done = found.end;
    }
    parts.push((&hit.snippet[done..], false));
    parts
}
