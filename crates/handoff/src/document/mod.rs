//! Writes a digest as Markdown within a budget. [`order`] has the order of importance.

pub(crate) mod brief;
mod checks;
mod earlier;
mod effects;
mod errors;
mod files;
mod frame;
mod in_hand;
mod last_calls;
mod notes;
mod order;
mod page;
pub(crate) mod pieces;
pub(crate) mod quote;
pub(crate) mod readback;
pub(crate) mod reminder;
mod secrets;
mod setbacks;
mod subagents;
mod task;
mod todos;
mod turns;
mod words;
mod work;

use std::cell::OnceCell;

use jiff::SignedDuration;
use page::{Page, Section, Size};
use readback::heading;
use segue_session::{HANDOFF, SessionName, tokens};
use setbacks::Setback;

use crate::language::rules::Strength;
use crate::{Digest, Note, WorkingTree};

/// The default length of a handoff, in o200k tokens.
pub const DEFAULT_BUDGET: usize = 4000;

/// The smallest budget, in o200k tokens. Below it a handoff would be little but its own frame.
pub const MIN_BUDGET: usize = 300;

const TIGHT_BUDGET: usize = 1000;

/// The inputs of a handoff that do not come from the transcript.
pub struct Context<'a> {
    pub session: &'a SessionName,
    /// A prefix of the name that is unique on this machine.
    pub short_name: &'a str,
    /// The argument by which `segue show` finds the session, quoted for a shell.
    pub handle: &'a str,
    pub working_tree: &'a WorkingTree,
    /// The agent seems to be at work in the session right now.
    pub running: bool,
    /// What else the reader must know of where the session stands.
    pub remarks: &'a [Remark],
    /// What could not be read, each as a phrase.
    pub gaps: &'a [String],
    pub budget: Budget,
}

/// How long a document may be.
#[derive(Clone, Copy)]
pub struct Budget {
    /// In o200k tokens.
    pub tokens: usize,
    pub bytes: usize,
}

impl Budget {
    /// A budget that limits only tokens.
    pub fn of_tokens(tokens: usize) -> Self {
        Self { tokens, bytes: usize::MAX }
    }

    /// A budget that limits only bytes.
    pub fn of_bytes(bytes: usize) -> Self {
        Self { tokens: usize::MAX, bytes }
    }
}

/// A note on the session's state that the caller adds to a handoff.
#[derive(PartialEq)]
pub enum Remark {
    /// It came from this machine by a sync.
    RanOn(String),
    /// Its files or the repository's HEAD have changed since, where git was not asked.
    CodeChanged,
    /// An agent whose transcripts segue cannot read may have worked since.
    LaterCheckpoint,
    /// Its transcript is gone, and the archive has only its start.
    Partial,
    /// Its transcript has lost these lines at its end, which the archive still has.
    LostEnd(segue_session::LineRange),
    /// Where the work stands, as it was written in the journal.
    Checkpoint { text: String, next: Option<String>, age: SignedDuration },
}

/// A rendered handoff or brief.
pub(crate) struct Document {
    pub(crate) markdown: String,
    /// What did not fit, as counts such as "3 user turns".
    pub(crate) left_out: Vec<String>,
}

/// Offers a digest's parts to a [`Page`]. Each section's methods are in a file of their own.
struct Writer<'a> {
    digest: &'a Digest<'a>,
    context: &'a Context<'a>,
    notes: &'a [Note],
    /// How directive each of the last turns is, newest first.
    weights: &'a [Strength],
    /// The turn that began the work, if that was in an earlier session.
    beginning: Option<usize>,
    setbacks: &'a OnceCell<Vec<Setback<'a>>>,
    page: Page,
}

pub(crate) fn render(digest: &Digest<'_>, context: &Context<'_>, notes: &[Note]) -> Document {
    let closing = |writer: &Writer<'_>, left_out: &[String]| writer.closing(left_out);
    let fill = |writer: &mut Writer<'_>| {
        writer.identity(HANDOFF);
        writer.offer_all(order::ESSENTIALS);
        writer.offer_all(order::REST);
    };
    fit(digest, notes, context, fill, |writer| writer.left_out(), closing)
}

/// Fills a page, and ends it with a line that counts what is not on it.
fn fit(
    digest: &Digest<'_>,
    notes: &[Note],
    context: &Context<'_>,
    fill: impl Fn(&mut Writer<'_>),
    left_out: impl Fn(&Writer<'_>) -> Vec<String>,
    closing: impl Fn(&Writer<'_>, &[String]) -> String,
) -> Document {
    let Budget { tokens: most_tokens, bytes: most_bytes } = context.budget;
    let mut writer = Writer {
        digest,
        context,
        notes,
        weights: &words::weigh(digest),
        beginning: digest.beginning().filter(|index| digest.turns[*index].is_carried()),
        setbacks: &OnceCell::new(),
        page: Page::new(Size::default()),
    };
    // The closing line counts what is left out, so the room for it is a guess: first that everything
    // is. Where a few tokens matter, the page is filled again with a better one.
    for _ in 0..if most_tokens < TIGHT_BUDGET { 2 } else { 1 } {
        let reserved = format!("\n{}\n", closing(&writer, &left_out(&writer)));
        writer.page = Page::new(Size {
            tokens: most_tokens.saturating_sub(tokens::count(&reserved)).min(order::ALL),
            bytes: most_bytes.saturating_sub(reserved.len()).min(order::ALL),
        });
        writer.page.set_heading(Section::Words, heading::WORDS);
        writer.page.set_heading(Section::Earlier, heading::EARLIER);
        fill(&mut writer);
    }
    // Tokens can merge across lines, so the sum of the items' counts is checked against the whole.
    loop {
        let left_out = left_out(&writer);
        let markdown = format!("{}\n{}\n", writer.page.text(), closing(&writer, &left_out));
        let fits = markdown.len() <= most_bytes && tokens::fits(&markdown, most_tokens);
        if fits || !writer.page.undo() {
            return Document { markdown, left_out };
        }
    }
}

/// Offers items in turn, and gives up once a few in a row have not fitted.
fn offer_each<T>(items: impl IntoIterator<Item = T>, mut offer: impl FnMut(T) -> bool) {
    const MAX_MISSES: usize = 4;
    let mut misses = 0;
    for item in items {
        misses = if offer(item) { 0 } else { misses + 1 };
        if misses == MAX_MISSES {
            return;
        }
    }
}
