//! Lays out as many items as fit a budget, and says what was left out.

use segue_handoff::Budget;
use segue_session::text::counted;
use segue_session::{HANDOFF_NOTICE, REMINDER, tokens};

use super::item::BriefItem;

const MEMORY_HEADING: &str = "## Memory";
const JOURNAL_HEADING: &str = "## Journal (the repository's word, not the user's)";

/// The fewest tokens that an item takes.
pub(super) const MIN_LINE_TOKENS: usize = 16;

/// The memories' part of a document.
pub struct Section<'a> {
    pub markdown: String,
    /// Those that fitted.
    pub items: Vec<&'a BriefItem>,
    pub pins_left_out: usize,
}

/// How many stored memories there are to tell of.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub pins: usize,
    /// Those that are not pinned. It need only be high enough to show that there are more than were offered.
    pub others: usize,
}

impl<'a> Section<'a> {
    /// As many of the items as fit, in their order.
    pub fn fit(
        offered: impl IntoIterator<Item = &'a BriefItem>,
        totals: Totals,
        budget: Budget,
    ) -> Self {
        let reserved = format!("\n{MEMORY_HEADING}\n{}", left_out_notice(totals));
        let mut tokens_left = budget.tokens.saturating_sub(tokens::count(&reserved));
        let mut bytes_left = budget.bytes.saturating_sub(reserved.len());
        let mut items: Vec<&BriefItem> = Vec::new();
        for item in offered {
            // Pins come first, and nothing else gets the room that one lacked.
            if tokens_left < MIN_LINE_TOKENS || (!item.is_pinned && items.len() < totals.pins) {
                break;
            }
            let mut tokens = item.tokens();
            let mut bytes = item.line.len() + 2;
            if item.is_from_journal && !items.iter().any(|other| other.is_from_journal) {
                tokens += tokens::count(JOURNAL_HEADING) + 1;
                bytes += JOURNAL_HEADING.len();
            }
            if tokens <= tokens_left && bytes <= bytes_left {
                tokens_left -= tokens;
                bytes_left -= bytes;
                items.push(item);
            }
        }

        let (journal, stored): (Vec<&BriefItem>, Vec<_>) =
            items.iter().partition(|item| item.is_from_journal);
        let pins = stored.iter().filter(|item| item.is_pinned).count();
        let left_out = Totals {
            pins: totals.pins.saturating_sub(pins),
            others: totals.others.saturating_sub(stored.len() - pins),
        };
        let markdown = part(MEMORY_HEADING, &stored, &left_out_notice(left_out))
            + &part(JOURNAL_HEADING, &journal, "");
        Self { markdown, items, pins_left_out: left_out.pins }
    }
}

fn part(heading: &str, items: &[&BriefItem], notice: &str) -> String {
    if items.is_empty() && notice.is_empty() {
        return String::new();
    }
    let lines = String::from_iter(items.iter().map(|item| &*item.line));
    format!("\n{heading}\n{lines}{notice}")
}

fn left_out_notice(Totals { pins, others }: Totals) -> String {
    if pins > 0 {
        format!("**{} did not fit**: `segue memory list --pinned`.\n", counted(pins, "pinned item"))
    } else if others > 0 {
        "There are more: `segue memory list`.\n".into()
    } else {
        String::new()
    }
}

/// A document of its own, for the middle of a session.
pub fn reminder(title: &str, body: &str) -> String {
    format!(
        "{}{title}\n{HANDOFF_NOTICE}\n{body}{} More: `segue memory show ID`\n",
        REMINDER.opening, REMINDER.closing
    )
}
