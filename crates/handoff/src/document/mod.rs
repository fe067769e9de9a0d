//! Writes a digest as Markdown within a budget. [`fill`] is the order of importance.

pub(crate) mod brief;
mod checks;
mod conversation;
mod effects;
mod errors;
mod files;
mod frame;
mod notes;
mod page;
pub(crate) mod pieces;
pub(crate) mod quote;
pub(crate) mod readback;
pub(crate) mod reminder;
mod todos;
mod work;

use segue_session::{HANDOFF, SessionName, tokens};

use crate::{Digest, Note, WorkingTree};
use page::Page;
use quote::WHOLE;
use todos::PlanDetail;

pub const DEFAULT_BUDGET: usize = 4000;

/// Below this, a handoff would be little but its own frame.
pub const MIN_BUDGET: usize = 300;

const TIGHT_BUDGET: usize = 1000;

/// What a handoff says that is not in the transcript.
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
    pub budget: usize,
}

pub enum Remark {
    /// It came from this machine by a sync.
    RanOn(String),
    /// An agent whose transcripts segue cannot read may have worked since.
    LaterCheckpoint,
}

pub(crate) struct Document {
    pub(crate) markdown: String,
    pub(crate) tokens: usize,
    /// What did not fit, as counts such as "3 user turns".
    pub(crate) left_out: Vec<String>,
}

struct Writer<'a> {
    digest: &'a Digest<'a>,
    context: &'a Context<'a>,
    notes: &'a [Note],
    page: Page,
}

pub(crate) fn render(digest: &Digest<'_>, context: &Context<'_>, notes: &[Note]) -> Document {
    let closing = |writer: &Writer<'_>, left_out: &[String]| writer.closing(left_out);
    fit((digest, notes), context, fill, |writer| writer.left_out(), closing)
}

/// Fills a page, and ends it with a line that counts what is not on it.
fn fit(
    (digest, notes): (&Digest<'_>, &[Note]),
    context: &Context<'_>,
    fill: impl Fn(&mut Writer<'_>),
    left_out: impl Fn(&Writer<'_>) -> Vec<String>,
    closing: impl Fn(&Writer<'_>, &[String]) -> String,
) -> Document {
    let mut writer = Writer { digest, context, notes, page: Page::new(0) };
    // The closing line counts what is left out, so the room for it is a guess: first that everything
    // is. Where a few tokens matter, the page is filled again with a better one.
    for _ in 0..if context.budget < TIGHT_BUDGET { 2 } else { 1 } {
        let reserved = tokens::count(&closing(&writer, &left_out(&writer))) + 1;
        writer.page = Page::new(context.budget.saturating_sub(reserved));
        fill(&mut writer);
    }
    // Tokens can merge across lines, so the sum of the items' counts is checked against the whole.
    loop {
        let left_out = left_out(&writer);
        let markdown = format!("{}\n{}\n", writer.page.text(), closing(&writer, &left_out));
        let tokens = tokens::count(&markdown);
        if tokens <= context.budget || !writer.page.undo() {
            return Document { markdown, tokens, left_out };
        }
    }
}

/// The numbers are how many items are offered, then how many bytes of each.
fn fill(writer: &mut Writer<'_>) {
    // What the next agent cannot start without, each in its shortest form.
    writer.identity(HANDOFF);
    writer.stop(100);
    writer.open_requests(1, 140);
    writer.rules(3, 160);
    writer.open_requests(2, 140);
    writer.chain(140);
    writer.last_words(160);
    writer.checks(1, 0);
    writer.inherited_failures();
    writer.effects(true, 1, 60);
    writer.open_requests(4, 100);
    writer.claims(true, 80);
    writer.working_tree(0);
    writer.plan(PlanDetail::OpenSteps);
    writer.effects(true, 3, 60);
    writer.failures(true, 2, 60);
    writer.checks(3, 0);
    writer.goal(160);
    writer.open_requests(20, 200);
    writer.working_tree(4);

    // The state of the work in full.
    writer.details();
    writer.stop(400);
    writer.open_requests(8, 700);
    writer.rules(25, 400);
    writer.notes(2, 80);
    writer.focused_turns(6, 600);
    writer.last_words(1000);
    writer.claims(false, 160);
    writer.checks(6, 140);
    writer.plan(PlanDetail::WholeIfUnfinished);
    writer.working_tree(12);
    writer.effects(false, 8, 90);
    writer.failures(false, 4, 100);
    writer.goal(500);
    writer.chain(700);
    writer.last_finished_turn(500);
    writer.notes(6, 120);

    // The user's own turns, before any more of the agent's words.
    writer.open_requests(WHOLE, 2000);
    writer.focused_turns(WHOLE, 1500);
    for limit in [120, 300, 600, 1500] {
        writer.earlier_turns(limit);
    }
    writer.choices();
    writer.rules(WHOLE, 1200);

    // What there is room for.
    writer.notes(WHOLE, 200);
    writer.last_words(3000);
    writer.first_replies(280);
    writer.working_tree(40);
    writer.effects(false, 20, 140);
    writer.checks(12, 140);
    writer.failures(false, 8, 140);
    writer.last_finished_turn(1500);
    writer.narration(300);
    writer.summary(1500);
    writer.answers(200);
    writer.earlier_errors(12, 160);
    writer.open_requests(WHOLE, WHOLE);
    writer.earlier_turns(6000);
    writer.working_tree(WHOLE);
    writer.effects(false, WHOLE, 140);
    writer.plan(PlanDetail::Whole);
    writer.summary(8000);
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
