//! What a new session is told unasked: unfinished work, a recap of work just finished, and a line for anything else.

use jiff::SignedDuration;
use segue_session::text::counted;
use segue_session::{BRIEF, Ending, HANDOFF_NOTICE, tokens};

use super::frame::left_out_sentence;
use super::order::{self, ALL, Offer, Part};
use super::page::Section::{Files, Identity, Others};
use super::{Context, Writer, fit, quote};
use crate::Digest;

/// A session that a brief names in one line.
pub struct Mention {
    pub short_name: String,
    pub title: String,
    pub state: SessionState,
    /// The time since its last record.
    pub age: SignedDuration,
    /// Where it worked, as a phrase, if that is not here.
    pub whereabouts: Option<String>,
}

/// The state of a mentioned session.
#[derive(Clone, Copy, PartialEq)]
pub enum SessionState {
    Running,
    Stopped(Ending),
    /// Only its start is archived, so how it ended is not known.
    Partial,
}

/// Writes the brief that hands on the work of a session that stopped short.
pub fn brief(
    digest: &Digest<'_>,
    context: &Context<'_>,
    own: &Mention,
    others: &[Mention],
) -> String {
    let fill = |writer: &mut Writer<'_>| {
        writer.introduce(own, "Take its work up only if the user wants to continue it.");
        writer.offer_all(order::ESSENTIALS);
        writer.other_sessions(others);
        writer.offer_all(order::REST);
    };
    write(digest, context, fill)
}

/// Writes a short brief of a session that finished its work. `dirty` are the files that git shows
/// as uncommitted.
pub fn recap(
    digest: &Digest<'_>,
    context: &Context<'_>,
    own: &Mention,
    dirty: &[String],
    others: &[Mention],
) -> String {
    const MAX_FILES: usize = 5;
    const FIRST: &[Offer] = &[
        Offer { part: Part::Requests, items: 1, bytes: 120 },
        Offer { part: Part::LastReplies, items: 1, bytes: 140 },
        Offer { part: Part::Rules, items: 1, bytes: 120 },
        Offer { part: Part::PullRequest, items: 1, bytes: ALL },
    ];
    const THEN: &[Offer] = &[
        Offer { part: Part::Requests, items: 2, bytes: 120 },
        Offer { part: Part::Rules, items: 6, bytes: 200 },
        Offer { part: Part::Directions, items: 1, bytes: 160 },
        Offer { part: Part::LastReplies, items: 1, bytes: 400 },
        Offer { part: Part::Requests, items: 2, bytes: 400 },
    ];
    let fill = |writer: &mut Writer<'_>| {
        writer.introduce(own, "Its work is no task unless the user asks.");
        writer.offer_all(FIRST);
        if !dirty.is_empty() {
            let mut named =
                Vec::from_iter(dirty.iter().take(MAX_FILES).map(|path| quote::name(path)));
            if dirty.len() > MAX_FILES {
                named.push(format!("and {} more", dirty.len() - MAX_FILES));
            }
            writer.page.offer((Files, 0, 0), format!("Uncommitted now: {}", named.join(", ")));
        }
        writer.other_sessions(others);
        writer.offer_all(THEN);
    };
    write(digest, context, fill)
}

impl Writer<'_> {
    fn introduce(&mut self, own: &Mention, advice: &str) {
        self.identity(BRIEF);
        let age = ago(own.age);
        let whereabouts = own.whereabouts_phrase();
        self.page
            .offer((Identity, 3, 0), format!("That session stopped {age}{whereabouts}. {advice}"));
    }

    fn other_sessions(&mut self, others: &[Mention]) {
        self.page.set_heading(Others, "## Other sessions here");
        for (index, other) in (0..).zip(others) {
            self.page.offer((Others, index, 0), format!("- {}", other.line()));
        }
    }
}

fn write(digest: &Digest<'_>, context: &Context<'_>, fill: impl Fn(&mut Writer<'_>)) -> String {
    let left_out = |writer: &Writer<'_>| {
        let counts =
            writer.conversation_left_out().into_iter().take(2).filter(|(count, _)| *count > 0);
        counts.map(|(count, noun)| counted(count, noun)).collect()
    };
    let closing = |_: &Writer<'_>, left_out: &[String]| {
        format!(
            "{}{} For all of it, checked against git: `segue handoff {}`, or segue's handoff tool.",
            BRIEF.closing,
            left_out_sentence(left_out),
            context.handle
        )
    };
    fit(digest, &[], context, fill, left_out, closing).markdown
}

/// Writes a brief that only names sessions, none of which is to be continued. Empty if there are
/// none.
pub fn short_brief(mentions: &[Mention], budget: usize) -> String {
    let text = |mentions: &[Mention]| {
        // The title is what links a later session to this one, which a running session is not to be.
        let last = mentions.iter().find(|mention| mention.state != SessionState::Running);
        let lines: String =
            mentions.iter().map(|mention| format!("- {}\n", mention.line())).collect();
        format!(
            "{}{}\n{HANDOFF_NOTICE}\n{lines}{} More: `segue handoff SESSION`, `segue search WORDS`.\n",
            BRIEF.opening,
            last.map_or("other sessions", |last| &last.short_name),
            BRIEF.closing
        )
    };
    let texts = (1..=mentions.len()).rev().map(|count| text(&mentions[..count]));
    texts.into_iter().find(|text| tokens::count(text) <= budget).unwrap_or_default()
}

impl Mention {
    /// Where it worked, after a space, or nothing.
    fn whereabouts_phrase(&self) -> String {
        let phrase = self.whereabouts.as_deref();
        phrase.map(|phrase| format!(" {}", quote::name(phrase))).unwrap_or_default()
    }

    fn line(&self) -> String {
        let name = &self.short_name;
        let age = ago(self.age);
        let whereabouts = self.whereabouts_phrase();
        let verb = match self.state {
            // A title is mostly a request, which another agent might take for its own.
            SessionState::Running => {
                return format!(
                    "{name} may still be at work{whereabouts} (active {age}). Leave its work to it."
                );
            }
            SessionState::Partial => "is only partly archived, up to",
            SessionState::Stopped(Ending::Finished) => "finished",
            SessionState::Stopped(Ending::Question) => "ended on a question",
            SessionState::Stopped(Ending::Interrupted) => "was interrupted",
            SessionState::Stopped(Ending::Limit) => "stopped at a limit",
            SessionState::Stopped(Ending::Error) => "stopped on an error",
            SessionState::Stopped(Ending::MidTurn) => "stopped mid-turn",
        };
        let title = if self.title.is_empty() {
            String::new()
        } else {
            format!(", on {}", quote::opening(&self.title, 80))
        };
        format!("{name} {verb} {age}{whereabouts}{title}")
    }
}

/// Formats an age, such as "3 minutes ago".
pub fn ago(age: SignedDuration) -> String {
    match usize::try_from(age.as_mins()).unwrap_or(0) {
        0 => "just now".into(),
        minutes @ ..120 => format!("{} ago", counted(minutes, "minute")),
        minutes @ ..2880 => format!("{} ago", counted(minutes / 60, "hour")),
        minutes => format!("{} ago", counted(minutes / 1440, "day")),
    }
}
