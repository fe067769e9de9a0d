use segue_core::{ForgetRequest, Forgetting, History, View};
use segue_session::SessionName;
use segue_session::text::counted;

use crate::failure::Failure;
use crate::since::Since;
use crate::terminal::{Terminal, minute};

/// The most sessions that a message names. JSON has them all.
const MAX_NAMED: usize = 10;

/// Remove sessions from the archive for good
///
/// Their text leaves segue's files, and no later scan brings it back. The agents' own transcripts
/// are not touched. The next sync forgets them on your other machines too. It asks first, and
/// without a terminal it needs --yes.
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("what").required(true).multiple(true)))]
pub(crate) struct Arguments {
    /// A session's name or any unique prefix of its id, or a transcript's path
    #[arg(value_name = "SESSION", group = "what", conflicts_with_all = ["project", "before"])]
    sessions: Vec<String>,

    /// Forget the sessions of this project, given by its folder or name
    #[arg(long, value_name = "PROJECT", group = "what")]
    project: Option<String>,

    /// Forget the sessions last active before then, such as 90d, 6mo or 2026-06-22; in every project unless one is named
    #[arg(long, value_name = "WHEN", group = "what")]
    before: Option<Since>,

    /// With those two, only this machine's sessions [default: `here` with --before]
    #[arg(long, value_name = "NAME", conflicts_with = "sessions")]
    machine: Option<String>,

    /// Only say what would be forgotten
    #[arg(long)]
    dry_run: bool,

    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let view = history.view();
    let now = view.invocation.now;
    let mut forgetting = segue_core::plan_to_forget(
        history,
        &ForgetRequest {
            sessions: &arguments.sessions,
            project: arguments.project.as_deref(),
            machine: arguments.machine.as_deref(),
            before: arguments.before.map(|before| before.resolve(now)),
        },
    )?;
    terminal.warnings(view);
    if !arguments.dry_run {
        if !arguments.yes && !forgetting.sessions.is_empty() {
            let question = format!(
                "Forget {}{} for good, here and on any machine that you sync with?",
                described(&forgetting.sessions, view),
                cut_off(&forgetting)
            );
            terminal.require_yes(&question, "nothing was forgotten")?;
        }
        forgetting = segue_core::forget(history, forgetting)?;
    }
    Ok(terminal.json_or_text(&forgetting, &report(&forgetting, view))?)
}

fn report(forgetting: &Forgetting, view: &View) -> String {
    if forgetting.sessions.is_empty() {
        return format!("There is nothing{} to forget.\n", cut_off(forgetting));
    }
    let verb = if forgetting.done { "Forgot" } else { "Would forget" };
    let mut report = format!(
        "{verb} {}{}. The agents' own transcripts are not touched.\n",
        described(&forgetting.sessions, view),
        cut_off(forgetting)
    );
    if !forgetting.copies.is_empty() {
        report += &format!(
            "Part of that history is also in {}, through a fork or an import, and stays there.\n",
            described(&forgetting.copies, view)
        );
    }
    if !forgetting.successors.is_empty() {
        report += &format!(
            "A handoff or brief of that work went to {}. It is no longer handed on, but `show` and `search` find it there \
             until that is forgotten too.\n",
            described(&forgetting.successors, view)
        );
    }
    report
}

/// What `--before` was taken to mean, as words to follow a noun.
fn cut_off(forgetting: &Forgetting) -> String {
    match forgetting.before {
        Some(time) => format!(" last active before {}", minute(time)),
        None => String::new(),
    }
}

fn described(names: &[SessionName], view: &View) -> String {
    let mut named: Vec<String> =
        names.iter().take(MAX_NAMED).map(|name| view.short_name(name)).collect();
    if names.len() > MAX_NAMED {
        named.push("…".to_owned());
    }
    format!("{} ({})", counted(names.len(), "session"), named.join(", "))
}
