use std::io::{self, Write};
use std::ops::ControlFlow;

use segue_core::{
    DEFAULT_BUDGET, Error, Excerpt, History, MIN_BUDGET, Schema, Show, ShowRequest, UseCaseError,
};
use segue_session::LineRange;

use crate::failure::Failure;
use crate::input::parse_budget;
use crate::render;
use crate::terminal::Terminal;

/// Print the text behind a pointer
///
/// Tool output is included, and a call comes with its result. Secrets are redacted. Text is paged
/// within the budget, and ends with the command for the next page; JSON is not paged.
#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A session's name or any unique prefix of its id, `last`, `AGENT:last`, or a transcript's path
    session: String,

    /// A line such as 995 or L995, or a range such as 990..999 [default: every live event]
    #[arg(value_name = "LINE|A..B")]
    lines: Option<LineRange>,

    /// Also print the N lines with events before and after
    #[arg(long, value_name = "N", default_value_t = 0)]
    context: usize,

    /// Print at most N o200k tokens (300 or more)
    #[arg(long, value_name = "N", default_value_t = DEFAULT_BUDGET, value_parser = parse_budget)]
    budget: usize,

    /// Skip this many bytes of the first line's text, which an earlier page showed
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    offset: usize,
}

pub(super) fn run(
    arguments: Arguments,
    history: &History,
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let Arguments { session, lines, context, budget, offset } = arguments;
    if budget < MIN_BUDGET {
        return Err(Error::from(UseCaseError::BudgetTooSmall(budget)).into());
    }
    let excerpt = segue_core::show(
        history,
        &ShowRequest { session: &session, lines, context, with_results: !terminal.wants_json },
    )?;
    if terminal.wants_json {
        return write_json(&excerpt, &mut terminal.plain());
    }
    let page = render::page::text(&excerpt, budget, offset, |lines, offset| {
        let offset = if offset > 0 { format!(" --offset {offset}") } else { String::new() };
        let budget =
            if budget == DEFAULT_BUDGET { String::new() } else { format!(" --budget {budget}") };
        format!("More: `segue show {} {lines}{offset}{budget}`\n", excerpt.handle)
    })?;
    Ok(terminal.text(&page)?)
}

/// Writes a [`Show`] without holding it.
fn write_json(excerpt: &Excerpt<'_>, out: &mut impl Write) -> Result<(), Failure> {
    let name = Show::NAME;
    let session = excerpt.session();
    let is_gone = excerpt.is_transcript_gone();
    let is_partial = excerpt.is_partial();
    write!(
        out,
        r#"{{"schema":"{name}","session":"{session}","transcript_gone":{is_gone},"partial":{is_partial},"events":["#
    )?;
    let mut separator = "";
    let mut written = Ok(());
    excerpt.read(|event| {
        written = out
            .write_all(std::mem::replace(&mut separator, ",").as_bytes())
            .and_then(|()| serde_json::to_writer(&mut *out, &event).map_err(io::Error::from));
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    written?;
    writeln!(out, "]}}")?;
    Ok(out.flush()?)
}
