use std::cell::Cell;
use std::path::PathBuf;

use segue_config::quoted;
use segue_core::History;
use segue_session::text::counted;
use segue_transfer::{Consent, Doubt, Exchanged, FirstPush, SyncRequest, Synced};

use crate::failure::Failure;
use crate::progress::Bar;
use crate::terminal::{Terminal, line, size};

/// The most sessions, memories or projects that are named in one place. JSON has them all.
const MAX_NAMED: usize = 10;

/// Exchange sessions, memories and workspaces with your other machines
///
/// They meet in a folder that you already share, or in an S3 bucket. Every project is sent, redacted, unless
/// `leave_out` under [sync] in config.toml names it. The first push to a remote asks first. What was forgotten on one
/// machine leaves the others and the remote, unless it had changed elsewhere. It can be interrupted, and on an empty
/// machine it restores everything.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A folder that exists, or s3://BUCKET/PREFIX with the AWS_ variables set [default: `remote` under [sync], or
    /// else the last one that worked]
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

    /// Agree to the first push without being asked. Without a terminal it needs this
    #[arg(long, short)]
    yes: bool,

    /// Do not sync, but count another machine's project, given by its folder or name there, as this one
    #[arg(long, value_name = "PROJECT", conflicts_with_all = SYNCING)]
    link: Option<String>,

    /// Do not sync, but keep that project apart from this one
    #[arg(long, value_name = "PROJECT", conflicts_with_all = SYNCING, conflicts_with = "link")]
    unlink: Option<String>,
}

/// The arguments that only a sync has a use for.
const SYNCING: [&str; 5] = ["remote", "key", "new_key", "dry_run", "afresh"];

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    if let Some(other) = arguments.link.as_ref().or(arguments.unlink.as_ref()) {
        return link(other, arguments.link.is_some(), history, terminal);
    }
    let bar = Bar::new();
    let refusal = Cell::new(None);
    let consent = |push: &FirstPush<'_>| {
        bar.clear();
        ask(push, arguments.yes, terminal).unwrap_or_else(|failure| {
            refusal.set(Some(failure));
            Consent::Refused
        })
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
    if let Some(failure) = refusal.take() {
        return Err(failure);
    }
    terminal.json_or_text(&synced, &report(&synced))?;
    for doubt in synced.doubts.iter().take(MAX_NAMED) {
        terminal.note(&hint(doubt));
    }
    Ok(())
}

/// Says what a first push sends, and fails unless the user agrees.
fn ask(push: &FirstPush<'_>, is_given: bool, terminal: &Terminal) -> Result<Consent, Failure> {
    let plan = push.plan;
    let sent = listed(&plan.sent);
    let form = |is_encrypted| {
        if is_encrypted { "redacted and encrypted" } else { "redacted but not encrypted" }
    };
    terminal.note(&format!(
        "This first push sends {sent} to {}, {}:",
        plan.remote,
        form(plan.encrypted)
    ));
    for row in leaving(plan) {
        terminal.note(&row);
    }
    terminal.note("A session goes with its tool output and its paths. `leave_out` under [sync] in config.toml keeps a project here.");

    let mut consent = Consent::Given;
    match push.offered_key {
        Some(path) if terminal.can_ask() && !is_given => {
            let key = if path.exists() { "the key" } else { "a new key, to be kept" };
            let answer =
                terminal.ask(&format!("Encrypt them with {key} in {}? [Y/n]", path.display()))?;
            if answer.is_some_and(|answer| !answer.starts_with(['n', 'N'])) {
                consent = Consent::GivenWithOfferedKey;
            }
        }
        Some(_) => {
            terminal.note("`--new-key FILE` encrypts a remote, if it is given with the first push.")
        }
        None => {}
    }
    if !is_given {
        let form = form(plan.encrypted || consent == Consent::GivenWithOfferedKey);
        let question =
            format!("Send {sent} to {}, {form}, and at each later sync what is new?", plan.remote);
        terminal.require_yes(&question, "nothing was sent or received")?;
    }
    Ok(consent)
}

fn link(
    other: &str,
    is_same: bool,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let linked = segue_transfer::link(history, other, is_same)?;
    let relation = if is_same { "counts as" } else { "is kept apart from" };
    let text = format!("{} {relation} {}.\n", line(&linked.other), line(&linked.project));
    Ok(terminal.json_or_text(&linked, &text)?)
}

fn hint(Doubt { project, other }: &Doubt) -> String {
    format!(
        "{other} on another machine may be a clone of {project} or only share its template, and is kept apart. If \
         they are one project, run `{}`; if not, `--unlink` ends this note.",
        quoted(["segue", "-C", project, "sync", "--link", other])
    )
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
        rows.push(format!(
            "Forgotten on another machine, and so here: {}",
            named(&synced.forgotten)
        ));
    }
    if !synced.kept.is_empty() {
        rows.push(format!(
            "Forgotten on one machine but changed on another, and so kept until forgotten again: {}",
            named(&synced.kept)
        ));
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

fn named(names: &[String]) -> String {
    let mut named = Vec::from_iter(names.iter().take(MAX_NAMED).map(String::as_str));
    if names.len() > MAX_NAMED {
        named.push("…");
    }
    named.join(", ")
}

/// What a finished sync did, in a sentence or two.
fn outcome(synced: &Synced) -> String {
    let received = listed(&synced.received);
    if synced.bytes_sent > 0 && synced.sent == Exchanged::default() {
        format!(
            "Received {received}, and wrote {} to keep the remote in order.",
            size(synced.bytes_sent)
        )
    } else if synced.bytes_sent > 0 {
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

/// A line for each project that is sent, and for each pattern in `leave_out` or `exclude` that matches none.
fn leaving(synced: &Synced) -> impl Iterator<Item = String> {
    let settings = [("leave_out", &synced.idle_patterns), ("exclude", &synced.idle_exclusions)];
    let idle = settings.into_iter().flat_map(|(setting, patterns)| {
        patterns
            .iter()
            .map(move |pattern| format!("Nothing here matches {} in `{setting}`.", line(pattern)))
    });
    let projects = synced.projects.iter().map(|project| {
        let counts = Exchanged {
            sessions: project.sessions,
            memories: project.memories,
            ..Exchanged::default()
        };
        format!("- {}: {}", line(&project.name), listed(&counts))
    });
    projects.chain(idle)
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
