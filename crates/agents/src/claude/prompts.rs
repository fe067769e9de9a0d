//! Says who wrote the text of a `user` record. Most of it was not the user.

use std::borrow::Cow;

use segue_session::{GOAL_COMMAND, paths, pattern};

use crate::agent::uuid_at_end;
use crate::markup::{inner, opening_tag};
use crate::speech;

/// What the text of a `user` record is.
#[derive(Debug, PartialEq)]
pub(crate) enum Prompt<'a> {
    Typed(Cow<'a, str>),
    /// A custom command or skill, which the model answers.
    Command {
        name: &'a str,
        arguments: &'a str,
    },
    /// See [`Handover`].
    Handover,
    ShellLine(&'a str),
    ShellOutput,
    Interrupt,
    TaskNotification,
    Injected,
}

/// How text that Claude Code wrote begins, where it has no tag.
const INJECTED_OPENINGS: [&str; 10] = [
    r#"{"task_id":""#,
    "Caveat: The messages below",
    "Operation stopped by hook",
    "Stop hook feedback:",
    "This session is being continued from",
    "Base directory for this skill:",
    "Continue from where you left off.",
    "[Image: ",
    "Unknown skill: ",
    "Unknown slash command: ",
];

/// Built-in commands whose arguments are a request.
const REQUESTING_COMMANDS: [&str; 2] = [GOAL_COMMAND, "/plan"];

/// How the message begins that opens a session whose context was cleared to carry out a plan.
const PLAN_OPENING: &str = "Implement the following plan:\n";
const BEFORE_TRANSCRIPT: &str = "read the full transcript at: ";
const BEFORE_FEEDBACK: &str = "\n\nUser feedback on this plan: ";

/// The parts of a message that begins with [`PLAN_OPENING`].
pub(crate) struct Handover<'a> {
    pub(crate) plan: &'a str,
    /// The id of the session in which the plan was made.
    pub(super) planned_in: Option<&'a str>,
    /// What the user typed when accepting it.
    pub(crate) feedback: &'a str,
}

impl<'a> Handover<'a> {
    /// Parses the message. `plan` is the record's own copy of the plan, which older versions do not
    /// write.
    pub(crate) fn of(text: &'a str, plan: Option<&'a str>) -> Option<Self> {
        let text = text.strip_prefix(PLAN_OPENING)?;
        let (text, feedback) = text.rsplit_once(BEFORE_FEEDBACK).unwrap_or((text, ""));
        let pointer = text.rsplit_once(BEFORE_TRANSCRIPT);
        let above_pointer = || Some(pointer?.0.rsplit_once('\n')?.0);
        let file = pointer.and_then(|(_, path)| path.lines().next()).map(paths::name);
        let planned_in = file.and_then(|file| uuid_at_end(file.trim().strip_suffix(".jsonl")?));
        Some(Self { plan: plan.or_else(above_pointer)?.trim(), planned_in, feedback })
    }
}

/// Classifies a `user` record's text. `by_human` is true where the record's own `origin` says so.
pub(crate) fn classify(text: &str, by_human: bool) -> Prompt<'_> {
    if opening_tag(text) == Some("task-notification") && !by_human {
        return Prompt::TaskNotification;
    }
    let text = speech::words(text);
    let is_request = || {
        inner(text, "command-name").is_some_and(|name| REQUESTING_COMMANDS.contains(&name))
            && inner(text, "command-args").is_some_and(|words| !matches!(words.trim(), "" | "open"))
    };
    match opening_tag(text) {
        // Built-in commands, which never reach the model, put their name before their message.
        Some("command-name") if !by_human && !is_request() => Prompt::Injected,
        Some("command-name" | "command-message") => match inner(text, "command-name") {
            Some(name) => Prompt::Command {
                name,
                arguments: inner(text, "command-args").unwrap_or("").trim(),
            },
            None => Prompt::Injected,
        },
        Some("bash-input") => Prompt::ShellLine(inner(text, "bash-input").unwrap_or(text)),
        Some("bash-stdout" | "bash-stderr") => Prompt::ShellOutput,
        _ if text.starts_with("[Request interrupted by user") => Prompt::Interrupt,
        _ if text.is_empty() => Prompt::Injected,
        _ if !by_human && INJECTED_OPENINGS.iter().any(|opening| text.starts_with(opening)) => {
            Prompt::Injected
        }
        _ => Prompt::Typed(unwrap(text)),
    }
}

/// Drops appended reminders, and puts pasted blocks in the fences that mark them in any other prompt.
fn unwrap(text: &str) -> Cow<'_, str> {
    let text = match text.split_once("<system-reminder>") {
        Some((typed, _)) if text.ends_with("</system-reminder>") => typed.trim_end(),
        _ => text,
    };
    if !text.contains("<pasted_content") {
        return text.into();
    }
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = format!("\n{}\n", "`".repeat((longest + 1).clamp(3, 16)));
    pattern!(r"(?-u)\n?</?pasted_content(?: [\w =\x22-]*)?>\n?").replace_all(text, fence)
}
