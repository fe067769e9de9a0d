use std::io::{self, Write};

use anstyle::Style;
use segue_core::{AgentStatus, History, Status};
use segue_session::text::counted;

use crate::failure::Failure;
use crate::render;
use crate::surroundings::program;
use crate::table::{self, Row};
use crate::terminal::{ALERT, DIM, Terminal, line, size};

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
    write_agents(&status, out)?;
    write_store(&status, out)?;
    writeln!(out)?;
    render::wiring::write(&status.wiring, out)?;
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
    writeln!(out, "Embeddings: {}", line(&render::embeddings::state(&status.embeddings)))?;
    if !workspaces.is_empty() {
        writeln!(out, "Workspaces: {}", line(&workspaces.join(", ")))?;
    }
    Ok(out.flush()?)
}

/// Writes a table of the agents that were found, and the names of the others.
fn write_agents(status: &Status, out: &mut impl Write) -> io::Result<()> {
    let mut rows =
        vec![table::headings(&["AGENT", "SESSIONS", "ARCHIVED", "GONE", "UNREAD", "FOUND IN"])];
    let mut missing = Vec::new();
    for agent in &status.agents {
        let is_installed =
            match status.wiring.agents.iter().find(|wiring| wiring.agent == agent.agent) {
                Some(wiring) => wiring.installed,
                None => !agent.stores.is_empty(),
            };
        if agent.sessions > 0 || !agent.skipped.is_empty() || is_installed {
            rows.push(row(agent));
        } else if segue_core::agent(agent.agent).is_some_and(|agent| !agent.usual_roots.is_empty())
        {
            missing.push(agent.agent);
        }
    }
    table::write(&rows, out)?;
    if !missing.is_empty() {
        writeln!(out, "{DIM}Not found: {}{DIM:#}", missing.join(", "))?;
    }
    Ok(())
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

fn write_store(status: &Status, out: &mut impl Write) -> io::Result<()> {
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
    if let Some(target) = &status.sync {
        let key = match &target.key {
            Some(key) => format!("with the key in {}", key.display()),
            None => "with no key".into(),
        };
        writeln!(out, "Sync: {}, {}", line(&target.remote), line(&key))?;
    }
    for note in notes(status) {
        writeln!(out, "{}", line(&note))?;
    }
    out.flush()
}

/// What is unusual about the store and the transcripts, a line for each thing.
fn notes(status: &Status) -> Vec<String> {
    let total = |of: fn(&AgentStatus) -> usize| status.agents.iter().map(of).sum::<usize>();
    let mut notes = Vec::new();
    let excluded = total(|agent| agent.excluded);
    if excluded > 0 {
        let patterns = status.exclude.join(", ");
        notes.push(format!("Excluded: {}, by {patterns}", counted(excluded, "transcript")));
    }
    let hidden = total(|agent| agent.excluded_but_archived);
    if hidden > 0 {
        notes.push(format!("{hidden} of them had been archived, and are hidden; `segue forget --project` removes them."));
    }
    let synced = total(|agent| agent.synced);
    if synced > 0 {
        notes.push(format!("By sync: {}", counted(synced, "session")));
    }
    if status.store.forgotten > 0 {
        notes.push(format!("Forgotten: {}", counted(status.store.forgotten, "session")));
    }
    if total(|agent| agent.unread) > 0 {
        notes.push("`segue scan --all` reads what is unread.".to_owned());
    }
    for folder in &status.store.set_aside {
        notes.push(format!("A damaged store was set aside in {folder}"));
    }
    for agent in &status.agents {
        let name = agent.agent;
        for reason in &agent.skipped {
            notes.push(format!("Skipped for {name}: {reason}"));
        }
        if !agent.unfamiliar.is_empty() {
            let types = agent.unfamiliar.iter().map(|(name, count)| format!("{name} ({count})"));
            let types = Vec::from_iter(types).join(", ");
            notes.push(format!("Unrecognised {name} records, which were skipped: {types}"));
        }
        if agent.damaged_lines > 0 {
            notes.push(format!(
                "Damaged {name} lines, skipped or repaired: {}",
                agent.damaged_lines
            ));
        }
    }
    notes
}
