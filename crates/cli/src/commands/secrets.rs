use std::io::{self, Write};

use anstyle::Style;
use segue_core::{FoundSecret, History, View};
use segue_session::text::counted;

use crate::failure::Failure;
use crate::progress::Bar;
use crate::table::{self, Row};
use crate::terminal::{ALERT, DIM, Terminal, when};

/// List the secrets that are lying in your agents' transcripts
///
/// segue redacts its own copy, but each agent keeps what it saw, and has sent it to its model. Rotate
/// those that are real. Each secret is listed once and masked, with where it first appeared. No
/// transcript is changed, and neither a secret nor a hash of one is stored.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Search the transcripts of every project
    #[arg(long)]
    all: bool,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let found = segue_core::secrets(history, arguments.all, &Bar::new())?;
    if terminal.wants_json {
        return Ok(terminal.json(&found)?);
    }
    let searched = counted(found.transcripts, "transcript");
    if found.secrets.is_empty() {
        let advice = if arguments.all { "" } else { " Add --all for every project." };
        terminal.note(&format!("No secret was found in {searched}.{advice}"));
        return Ok(());
    }
    write(&found.secrets, history.view(), &mut terminal.styled())?;
    terminal.note(&format!(
        "Found {} in {searched}. `segue show SESSION LINE` shows what stands around one.",
        counted(found.secrets.len(), "secret")
    ));
    Ok(())
}

fn write(secrets: &[FoundSecret], view: &View, out: &mut impl Write) -> io::Result<()> {
    let plain = Style::new();
    let seen = |time: Option<_>| time.map_or("-".into(), |time| when(time, view.invocation.now));
    let mut rows: Vec<Row> = vec![table::headings(&[
        "SESSION",
        "LINE",
        "KIND",
        "MASKED",
        "FIRST SEEN",
        "LAST SEEN",
        "SESSIONS",
    ])];
    for secret in secrets {
        let first = &secret.sightings[0];
        rows.push(vec![
            (plain, view.short_name(&first.session)),
            (plain, first.line.to_string()),
            (if secret.certain { ALERT } else { plain }, secret.kind.into()),
            (plain, secret.masked.clone()),
            (DIM, seen(first.time)),
            (DIM, seen(secret.last_seen)),
            (DIM, secret.sightings.len().to_string()),
        ]);
    }
    table::write(&rows, out)
}
