use segue_core::History;
use segue_memory::DismissRequest;
use segue_session::LineRange;
use segue_session::text::one_line;

use crate::failure::Failure;
use crate::terminal::Terminal;

/// Remove a wrongly detected rule
///
/// No later handoff or brief lists it as a rule, in that session or in any that continues it.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The session in which it was first said: the one before its line in the handoff, or else the handoff's own
    session: String,

    /// Its line, such as 12 or L12
    line: LineRange,

    /// Some of its words, if the line has several rules
    words: Vec<String>,

    /// Make it a rule again
    #[arg(long)]
    undo: bool,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let Arguments { session, line, words, undo } = arguments;
    if line.first != line.last {
        return Err(Failure::Usage("a rule is on one line, not in a range".into()));
    }
    let words = if words.is_empty() { None } else { Some(words.join(" ")) };
    let request =
        DismissRequest { session: &session, line: line.first, words: words.as_deref(), undo };
    let dismissed = segue_memory::dismiss(history, &request)?;
    if terminal.wants_json {
        return Ok(terminal.json(&dismissed)?);
    }
    let verb = if undo { "Restored" } else { "Dismissed" };
    let lines: String =
        dismissed.rules.iter().map(|rule| format!("{verb} “{}”\n", one_line(&rule.text))).collect();
    Ok(terminal.text(&lines)?)
}
