use std::io::{self, Write};

use anstyle::Style;
use segue_core::{AgentStatus, History, Status};
use segue_session::text::counted;

use crate::failure::Failure;
use crate::surroundings::program;
use crate::table::{self, Row};
use crate::terminal::{ALERT, DIM, Terminal, line, size};
use crate::view;

/// Show what segue has found and archived, and how each agent is wired here
///
/// The counts cover every project. It reads nothing new.
#[derive(clap::Args)]
pub(crate) struct Arguments {}

pub(super) fn run(_: Arguments, history: &History, terminal: &mut Terminal) -> Result<(), Failure> {
    let status = segue_core::status(history, &program())?;
    if terminal.wants_json {
        return Ok(terminal.json(&status)?);
    }
    let out = &mut terminal.styled();
    let headings = ["AGENT", "SESSIONS", "ARCHIVED", "GONE", "UNREAD", "FOUND IN"]
        .map(|heading| (DIM, heading.to_owned()));
    let is_installed = |agent: &AgentStatus| {
        let wiring = status.wiring.agents.iter().find(|wiring| wiring.agent == agent.agent);
        wiring.map_or(!agent.stores.is_empty(), |wiring| wiring.installed)
    };
    let is_found = |agent: &&AgentStatus| {
        agent.sessions > 0 || !agent.skipped.is_empty() || is_installed(agent)
    };
    let shown = status.agents.iter().filter(is_found);
    table::write(&[headings.into()].into_iter().chain(shown.map(row)).collect::<Vec<Row>>(), out)?;
    let missing = status.agents.iter().filter(|agent| {
        !is_found(agent)
            && segue_core::agent(agent.agent).is_some_and(|agent| !agent.usual_roots.is_empty())
    });
    let missing: Vec<&str> = missing.map(|agent| agent.agent).collect();
    if !missing.is_empty() {
        writeln!(out, "{DIM}Not found: {}{DIM:#}", missing.join(", "))?;
    }
    write_notes(&status, out)?;
    writeln!(out)?;
    view::wiring::write(&status.wiring, out)?;
    let Status { memories, proposed, journal, brief_tokens, workspaces, .. } = &status;
    let review = if *proposed > 0 {
        format!(", {proposed} to review (`segue memory review`)")
    } else {
        String::new()
    };
    writeln!(out, "Memories: {memories} active{review}")?;
    writeln!(
        out,
        "Journal: {} tokens in {}; the brief has {brief_tokens} tokens",
        journal.tokens,
        counted(journal.entries, "item")
    )?;
    writeln!(out, "Embeddings: {}", line(&view::embeddings::state(&status.embeddings)))?;
    if !workspaces.is_empty() {
        writeln!(out, "Workspaces: {}", line(&workspaces.join(", ")))?;
    }
    Ok(out.flush()?)
}

fn row(agent: &AgentStatus) -> Row {
    let plain = |text: String| (Style::new(), text);
    let unread = match agent.unread {
        0 => plain("0".into()),
        count => (ALERT, format!("{count} ({})", size(agent.unread_bytes))),
    };
    let stores = if agent.stores.is_empty() {
        (DIM, "-".into())
    } else {
        plain(line(&agent.stores.join(", ")))
    };
    let counts = [agent.sessions, agent.archived, agent.transcripts_gone]
        .map(|count| plain(count.to_string()));
    [plain(agent.agent.into())].into_iter().chain(counts).chain([unread, stores]).collect()
}

fn write_notes(status: &Status, out: &mut impl Write) -> io::Result<()> {
    let store = &status.store;
    let state = match store.format {
        None => "not in use yet".to_owned(),
        Some(_) => format!(
            "{} archive, {} index{}",
            size(store.archive_bytes),
            size(store.index_bytes),
            if store.writable { "" } else { ", read-only here" }
        ),
    };
    writeln!(out, "\nStore: {} ({state})", line(&store.path))?;
    writeln!(out, "Configuration: {}", line(&status.config))?;
    let total = |of: fn(&AgentStatus) -> usize| status.agents.iter().map(of).sum::<usize>();
    let (excluded, kept) =
        (total(|agent| agent.excluded), total(|agent| agent.excluded_but_archived));
    let mut notes = vec![
        (excluded > 0).then(|| format!("Excluded: {}, by {}", counted(excluded, "transcript"), status.exclude.join(", "))),
        (kept > 0).then(|| format!("{kept} of them had been archived, and are hidden; `segue forget --project` removes them.")),
        Some(total(|agent| agent.synced)).filter(|count| *count > 0).map(|count| format!("By sync: {}", counted(count, "session"))),
        (store.forgotten > 0).then(|| format!("Forgotten: {}", counted(store.forgotten, "session"))),
        (total(|agent| agent.unread) > 0).then(|| "`segue scan --all` reads what is unread.".to_owned()),
    ];
    notes.extend(
        store
            .set_aside
            .iter()
            .map(|folder| Some(format!("A damaged store was set aside in {folder}"))),
    );
    for agent in &status.agents {
        let types: Vec<String> =
            agent.unfamiliar.iter().map(|(name, count)| format!("{name} ({count})")).collect();
        let (name, damaged) = (agent.agent, agent.damaged_lines);
        notes.extend(agent.skipped.iter().map(|why| Some(format!("Skipped for {name}: {why}"))));
        notes.push((!types.is_empty()).then(|| {
            format!("Unrecognised {name} records, which were skipped: {}", types.join(", "))
        }));
        notes.push(
            (damaged > 0).then(|| format!("Damaged {name} lines, skipped or mended: {damaged}")),
        );
    }
    notes.into_iter().flatten().try_for_each(|note| writeln!(out, "{}", line(&note)))?;
    out.flush()
}
