//! Reads how a call ended from its output, in each spelling that Codex has used.

use std::borrow::Cow;

use segue_session::{Outcome, text};
use serde::Deserialize;

use crate::json::Text;
use crate::markup::{number_after, split_at_first};

/// A call's output, split into what Codex says of the call and what the call printed.
pub(super) struct Report<'a> {
    /// `None` if the output does not say.
    pub(super) outcome: Option<Outcome>,
    /// For a command that is still running, the number by which later calls poll it.
    pub(super) process: Option<i32>,
    /// For a script that is still running, the number by which later calls wait for it.
    pub(super) cell: Option<i32>,
    /// The call had to wait, so what it waited for ended only as it returned.
    pub(super) took_time: bool,
    /// The output without Codex's own preamble.
    pub(super) text: Cow<'a, str>,
}

impl<'a> Report<'a> {
    fn new(outcome: Option<Outcome>, text: impl Into<Cow<'a, str>>) -> Self {
        Self { outcome, process: None, cell: None, took_time: false, text: text.into() }
    }
}

/// How the output of a call that never ran begins.
const REFUSALS: [&str; 10] = [
    "apply_patch verification failed",
    "failed to parse function arguments",
    "unsupported call",
    "patch rejected",
    "exec command rejected",
    "execution error",
    "exec_command failed",
    "approval policy is",
    "rejected",
    "collab spawn failed",
];

/// How a preamble begins. It ends at the line `Output:`.
const PREAMBLES: [&str; 6] =
    ["Process ", "Chunk ID: ", "Exit code: ", "Wall time", "Script ", "Command: "];

/// Whether the opening of an output is a whole preamble that reports success.
pub(super) fn is_success(opening: &str) -> bool {
    !opening.starts_with('{') && read(opening).outcome == Some(Outcome::Succeeded)
}

pub(super) fn read(output: &str) -> Report<'_> {
    #[derive(Deserialize)]
    struct Wrapped<'a> {
        #[serde(borrow)]
        output: Text<'a>,
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        exit_code: i32,
    }

    if output.starts_with("{\"")
        && let Ok(Wrapped { output, metadata }) = serde_json::from_str(output)
    {
        return Report::new(Some(Outcome::of_exit_code(metadata.exit_code)), output.0);
    }
    if PREAMBLES.iter().any(|start| output.starts_with(start))
        && let Some((preamble, text)) = split_at_first(output, "\nOutput:")
    {
        let mut outcome = None;
        let mut process = None;
        // The command itself may be in the preamble, so only the last few lines are Codex's for sure.
        for line in preamble.lines().rev().take(4) {
            let number = |label: &str| {
                if line.starts_with(label) { number_after(line, label) } else { None }
            };
            process = process.or(number("Process running with session ID "));
            let code = number("Process exited with code ").or(number("Exit code: "));
            outcome = outcome.or(code.map(of_exit_code)).or(match line {
                "Script completed" => Some(Outcome::Succeeded),
                "Script terminated" => Some(Outcome::Interrupted),
                "Script failed" => Some(Outcome::Failed(None)),
                _ if process.is_some() || line.starts_with("Script running") => {
                    Some(Outcome::Running)
                }
                _ => None,
            });
        }
        let cell =
            preamble.strip_prefix("Script running").and_then(|rest| number_after(rest, "cell ID "));
        let took_time = !preamble.contains("Wall time 0.0 ");
        let text = text.strip_prefix('\n').unwrap_or(text).into();
        return Report { outcome, process, cell, took_time, text };
    }
    let opening = text::head(output, 200);
    if opening.starts_with("failed in sandbox") {
        let text = output.split_once("stdout: ").map_or(output, |(_, streams)| streams).replacen(
            ", stderr: ",
            "\n",
            1,
        );
        return Report::new(Some(Outcome::Failed(number_after(opening, "exit code: "))), text);
    }
    let outcome = if opening.starts_with("aborted") || opening.contains("\naborted by user") {
        Some(Outcome::Interrupted)
    } else if opening.starts_with("command timed out") {
        Some(Outcome::Failed(None))
    } else if REFUSALS.iter().any(|refusal| opening.starts_with(refusal)) {
        Some(Outcome::Refused)
    } else {
        None
    };
    Report::new(outcome, output)
}

/// Whether the error that stopped a script says that its command was not allowed to start.
pub(super) fn is_refused_command(error: &str) -> bool {
    !error.starts_with("apply_patch")
        && !error.starts_with("patch")
        && read(error).outcome == Some(Outcome::Refused)
}

/// Whether a poll's output says that its process is no more.
pub(super) fn is_process_gone(output: &str) -> bool {
    text::head(output, 200).contains("Unknown process id")
}

/// The outcome for an exit code. Codex gives -1 for a process that it killed.
pub(super) fn of_exit_code(code: i32) -> Outcome {
    if code == -1 { Outcome::Interrupted } else { Outcome::of_exit_code(code) }
}
