//! One page of a session's events.

use segue_core::{Continuation, Excerpt, Paginator};
use segue_session::{HANDOFF_NOTICE, Line, tokens};

use crate::failure::Failure;

/// The page of at most `budget` tokens that begins `offset` bytes into the first event. `more`
/// makes its last line, which says how to ask for the lines and the offset that come next.
pub(crate) fn text(
    excerpt: &Excerpt<'_>,
    budget: usize,
    offset: usize,
    more: impl Fn(String, usize) -> String,
) -> Result<String, Failure> {
    let more = |next: Continuation| {
        more(format!("{}..{}", next.line.0, excerpt.lines.last.max(next.line).0), next.offset)
    };
    let longest = more(Continuation { line: Line::MAX, offset: usize::MAX });
    let mut paginator = Paginator::new(
        budget.saturating_sub(tokens::count(HANDOFF_NOTICE) + 1 + tokens::count(&longest)),
        offset,
    );
    excerpt.read(|event| paginator.push(&event))?;
    let (page, next) = paginator.finish();
    if page.is_empty() {
        return Err(Failure::Usage(format!("nothing is left to show after an offset of {offset}")));
    }
    Ok(format!("{HANDOFF_NOTICE}\n{page}{}", next.map(more).unwrap_or_default()))
}
