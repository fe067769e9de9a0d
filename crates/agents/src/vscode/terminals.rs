//! Follows a command that goes on in a terminal of its own.

use segue_session::Outcome;

use crate::background::{Background, TaskId};
use crate::markup::number_after;
use crate::output::Output;

/// The terminal in which a command's result says that it is still running.
pub(super) fn running_in(result: &str) -> Option<TaskId> {
    let first_line = result.lines().next()?;
    let (_, rest) = first_line.rsplit_once("running in terminal with ID=")?;
    rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next().map(TaskId::of)
}

/// Reads a request that the system made. Returns false unless it tells the end of a known command.
pub(super) fn notified(message: &str, terminals: &mut Background, out: &mut Output<'_>) -> bool {
    let (news, rest) = message.split_once('\n').unwrap_or((message, ""));
    let ended = news
        .strip_prefix("[Terminal ")
        .and_then(|news| news.split_once(" notification: command completed"));
    let Some((terminal, status)) = ended else { return false };
    // The code is left out both when it is 0 and when it is not known.
    let outcome =
        number_after(status, " with exit code ").map_or(Outcome::Unknown, Outcome::of_exit_code);
    let output = rest.strip_prefix("Terminal output:\n").unwrap_or(rest);
    terminals.report(TaskId::of(terminal), outcome, output, out)
}
