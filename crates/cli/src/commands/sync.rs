use std::path::PathBuf;

use segue_core::History;
use segue_session::text::counted;
use segue_transfer::{Exchanged, SyncRequest, Synced};

use crate::failure::Failure;
use crate::progress::Bar;
use crate::terminal::{Terminal, line, size};

/// The most forgotten sessions that are named. JSON has them all.
const MAX_NAMED: usize = 10;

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
        for row in leaving(plan) {
            terminal.note(&row);
        }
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
            was_emptied: arguments.afresh,
            consent: &consent,
            progress: &bar,
        },
    )?;
    bar.clear();
    if !synced.done && !arguments.dry_run {
        return Err(Failure::Failed(
            "nothing was sent or received".into(),
            "Answer y, or add --yes.",
        ));
    }
    Ok(terminal.json_or_text(&synced, &report(&synced))?)
}

fn report(synced: &Synced) -> String {
    let mut rows = Vec::new();
    if synced.done {
        rows.push(outcome(synced));
    } else {
        rows.push(format!("Would receive {}.", listed(&synced.received)));
        rows.push(format!("Would send {}.", listed(&synced.sent)));
        rows.extend(leaving(synced));
    }
    if !synced.forgotten.is_empty() {
        let mut names = Vec::from_iter(synced.forgotten.iter().take(MAX_NAMED).cloned());
        if synced.forgotten.len() > MAX_NAMED {
            names.push("…".into());
        }
        rows.push(format!("Forgotten on another machine, and so here: {}", names.join(", ")));
    }
    if !synced.skipped.is_empty() {
        rows.push(format!(
            "Incomplete: {} could not be read.",
            counted(synced.skipped.len(), "bundle")
        ));
    }
    if synced.left_out > 0 {
        rows.push(format!("Left out {}.", counted(synced.left_out, "session")));
    }
    rows.join("\n") + "\n"
}

/// What a finished sync did, in a sentence or two.
fn outcome(synced: &Synced) -> String {
    let received = listed(&synced.received);
    if synced.bytes_sent > 0 {
        let sent = listed(&synced.sent);
        format!("Sent {sent}, writing {}. Received {received}.", size(synced.bytes_sent))
    } else if synced.was_empty {
        format!("There is no history in {}, and none to send.", line(&synced.remote))
    } else if synced.skipped.is_empty() && synced.received == Exchanged::default() {
        "Nothing is new.".into()
    } else {
        format!("Received {received}.")
    }
}

/// A line for each project that is sent, and for each pattern in `leave_out` that matches none.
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
