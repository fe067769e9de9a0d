use std::path::PathBuf;

use segue_core::History;
use segue_session::text::counted;
use segue_transfer::{Exchanged, SyncRequest, Synced};

use crate::failure::Failure;
use crate::progress::Bar;
use crate::terminal::{Terminal, line, size};

/// Exchange sessions, memories and workspaces with your other machines
///
/// They meet in a folder that you already share, or in an S3 bucket. Every project is sent, redacted, unless
/// `leave_out` under [sync] in config.toml names it. What was forgotten on one machine leaves the others and the
/// remote. It can be interrupted, and on an empty machine it restores everything.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A folder, or s3://BUCKET/PREFIX with the AWS_ variables set [default: `remote` under [sync]]
    remote: Option<String>,

    /// Encrypt with the age identity in this file [default: `key` under [sync]]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,

    /// Write a new identity to this file, and encrypt with it
    #[arg(long, value_name = "FILE", conflicts_with_all = ["key", "dry_run"], requires = "remote")]
    new_key: Option<PathBuf>,

    /// Only say what would be sent and received
    #[arg(long)]
    dry_run: bool,

    /// Fill a remote that you have emptied
    #[arg(long)]
    afresh: bool,

    /// Do not ask before the first push, as it does in a terminal
    #[arg(long, short)]
    yes: bool,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let bar = Bar::new();
    let consent = |plan: &Synced| {
        bar.clear();
        let form = if plan.encrypted {
            "redacted and encrypted"
        } else {
            "redacted, but not encrypted (--new-key does that)"
        };
        terminal.note(&format!(
            "This first push sends {} to {}, {form}:",
            listed(&plan.sent),
            plan.remote
        ));
        leaving(plan).for_each(|row| terminal.note(&row));
        terminal.note("A session goes with its tool output and its paths. `leave_out` under [sync] in config.toml keeps a project here.");
        arguments.yes || terminal.confirms("Send them?").unwrap_or(false)
    };
    let synced = segue_transfer::sync(
        history,
        &SyncRequest {
            remote: arguments.remote.as_deref(),
            key: arguments.key.as_deref().or(arguments.new_key.as_deref()),
            is_key_new: arguments.new_key.is_some(),
            dry_run: arguments.dry_run,
            afresh: arguments.afresh,
            consent: &consent,
            progress: &bar,
        },
    )?;
    bar.clear();
    match synced.done || arguments.dry_run {
        false => {
            Err(Failure::Failed("nothing was sent or received".into(), "Answer y, or add --yes."))
        }
        true if terminal.wants_json => Ok(terminal.json(&synced)?),
        true => Ok(terminal.text(&report(&synced))?),
    }
}

fn report(synced: &Synced) -> String {
    let (sent, received) = (listed(&synced.sent), listed(&synced.received));
    let mut rows = match synced.done {
        true if synced.bytes_sent == 0 && synced.was_empty => {
            vec![format!("There is no history in {}, and none to send.", line(&synced.remote))]
        }
        true if synced.bytes_sent == 0
            && synced.skipped.is_empty()
            && synced.received == Exchanged::default() =>
        {
            vec!["Nothing is new.".into()]
        }
        true if synced.bytes_sent == 0 => vec![format!("Received {received}.")],
        true => {
            vec![format!("Sent {sent}, writing {}. Received {received}.", size(synced.bytes_sent))]
        }
        false => [format!("Would receive {received}."), format!("Would send {sent}.")]
            .into_iter()
            .chain(leaving(synced))
            .collect(),
    };
    if !synced.forgotten.is_empty() {
        let (named, more) = (
            synced.forgotten.iter().take(10).cloned(),
            (synced.forgotten.len() > 10).then(|| "…".into()),
        );
        rows.push(format!(
            "Forgotten on another machine, and so here: {}",
            Vec::from_iter(named.chain(more)).join(", ")
        ));
    }
    let skipped = counted(synced.skipped.len(), "bundle");
    rows.extend(
        (!synced.skipped.is_empty()).then(|| format!("Incomplete: {skipped} could not be read.")),
    );
    rows.extend(
        (synced.left_out > 0).then(|| format!("Left out {}.", counted(synced.left_out, "session"))),
    );
    rows.join("\n") + "\n"
}

fn leaving(synced: &Synced) -> impl Iterator<Item = String> {
    let idle = |pattern: &String| format!("Nothing here matches {} in `leave_out`.", line(pattern));
    let projects = synced.projects.iter().map(|project| {
        let counts = Exchanged {
            sessions: project.sessions,
            memories: project.memories,
            ..Exchanged::default()
        };
        format!("- {}: {}", line(&project.name), listed(&counts))
    });
    projects.chain(synced.idle_patterns.iter().map(idle))
}

fn listed(counts: &Exchanged) -> String {
    let all = [
        (counts.sessions, "session", "sessions"),
        (counts.memories, "memory", "memories"),
        (counts.settings, "workspace change or dismissal", "workspace changes or dismissals"),
        (counts.forgettings, "forgetting", "forgettings"),
    ];
    let each = |(count, one, many)| format!("{count} {}", if count == 1 { one } else { many });
    let some = Vec::from_iter(all.into_iter().filter(|(count, ..)| *count > 0).map(each));
    if some.is_empty() { "nothing".into() } else { some.join(", ") }
}
