//! A session's activity in plain facts: quotations and counts.

use segue_handoff::{Handoff, Status, quote};
use segue_session::text::counted;

const MAX_FILES: usize = 6;
const MAX_CHECKS: usize = 3;

/// What was asked, what was done and how it ended. `goal` is its first request that names some work.
pub(super) fn summary(handoff: &Handoff, goal: Option<&str>) -> String {
    let goal = goal.map(|goal| format!("Asked {}. ", quote::opening(goal, 200)));
    format!(
        "{}{} Ended: {}.",
        goal.unwrap_or_default(),
        progress(handoff),
        handoff.ending.describe()
    )
}

/// The files that it changed, and how its checks stand.
pub(super) fn progress(handoff: &Handoff) -> String {
    let named: Vec<String> =
        handoff.files.iter().take(MAX_FILES).map(|file| quote::name(&file.path)).collect();
    let mut text = match handoff.files.len() {
        0 => "No file edit is recorded.".to_owned(),
        count => format!(
            "Changed {}: {}{}.",
            counted(count, "file"),
            named.join(", "),
            if count > MAX_FILES { ", …" } else { "" }
        ),
    };
    for check in handoff.checks.iter().filter(|check| !check.superseded).take(MAX_CHECKS) {
        let status = match check.status {
            Status::Passed => "passed",
            Status::Failed => "failed",
            Status::Unknown => "has no known result",
        };
        let since = if check.edited_since { ", before later edits" } else { "" };
        text += &format!(" {} {status}{since}.", quote::command(&check.command, 80));
    }
    text
}
