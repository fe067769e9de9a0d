//! What a new session is told unasked: unfinished work in brief, and a line for anything else.

use jiff::SignedDuration;
use segue_session::text::counted;
use segue_session::{BRIEF, Ending, HANDOFF_NOTICE, tokens};

use super::frame::left_out_sentence;
use super::page::Section::{Identity, Others, Stop};
use super::todos::PlanDetail;
use super::{Context, Writer, fit, quote};
use crate::Digest;

/// A session that gets one line.
pub struct Mention {
    pub short_name: String,
    pub title: String,
    pub standing: Standing,
    /// Since its last record.
    pub age: SignedDuration,
    /// Where it worked, as a phrase, if that is not here.
    pub whereabouts: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Running,
    Stopped(Ending),
}

/// Hands on the work of a session that stopped short. `has_moved_on` if the code has changed since.
pub fn brief(
    digest: &Digest<'_>,
    context: &Context<'_>,
    (own, has_moved_on): (&Mention, bool),
    others: &[Mention],
) -> String {
    let fill = |writer: &mut Writer<'_>| {
        writer.identity(BRIEF);
        let whereabouts =
            own.whereabouts.as_deref().map(|phrase| format!(" {}", quote::name(phrase)));
        let lead = format!(
            "That session stopped {}{}. Take its work up only if the user wants to continue it.",
            ago(own.age),
            whereabouts.unwrap_or_default()
        );
        writer.page.offer((Identity, 3, 0), lead);
        writer.stop(80);
        writer.open_requests(1, 200);
        writer.rules(3, 160);
        writer.checks(1, 0);
        writer.inherited_failures();
        if has_moved_on {
            writer.page.offer(
                (Stop, 99, 0),
                "The code has changed since, so some of this may be done.".into(),
            );
        }
        writer.page.set_heading(Others, "## Other sessions here");
        for (index, other) in (0..).zip(others) {
            writer.page.offer((Others, index, 0), format!("- {}", other.line()));
        }
        writer.open_requests(3, 200);
        writer.chain(140);
        writer.checks(1, 100);
        writer.effects(true, 3, 60);
        writer.rules(8, 240);
        writer.last_words(200);
        writer.claims(true, 80);
        writer.plan(PlanDetail::OpenSteps);
        writer.goal(200);
        writer.open_requests(8, 700);
        writer.rules(25, 400);
        writer.checks(3, 120);
        writer.failures(true, 2, 80);
        if !digest.files.is_empty() {
            writer.working_tree(6);
        }
        writer.last_words(480);
    };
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
    fit((digest, &[]), context, fill, left_out, closing).markdown
}

/// Names sessions, none of which is to be taken up. Empty if there are none.
pub fn short_brief(mentions: &[Mention], budget: usize) -> String {
    let text = |mentions: &[Mention]| {
        // The title is what links a later session to this one, which a running session is not to be.
        let last = mentions.iter().find(|mention| mention.standing != Standing::Running);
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
    fn line(&self) -> String {
        let (name, age) = (&self.short_name, ago(self.age));
        let whereabouts = self
            .whereabouts
            .as_deref()
            .map(|phrase| format!(" {}", quote::name(phrase)))
            .unwrap_or_default();
        let verb = match self.standing {
            // A title is mostly a request, which another agent might take for its own.
            Standing::Running => {
                return format!(
                    "{name} may still be at work{whereabouts} (active {age}). Leave its work to it."
                );
            }
            Standing::Stopped(Ending::Finished) => "finished",
            Standing::Stopped(Ending::Question) => "ended on a question",
            Standing::Stopped(Ending::Interrupted) => "was interrupted",
            Standing::Stopped(Ending::Limit) => "stopped at a limit",
            Standing::Stopped(Ending::Error) => "stopped on an error",
            Standing::Stopped(Ending::MidTurn) => "stopped mid-turn",
        };
        let title = if self.title.is_empty() {
            String::new()
        } else {
            format!(", on {}", quote::opening(&self.title, 80))
        };
        format!("{name} {verb} {age}{whereabouts}{title}")
    }
}

pub fn ago(age: SignedDuration) -> String {
    match usize::try_from(age.as_mins()).unwrap_or(0) {
        0 => "just now".into(),
        minutes @ ..120 => format!("{} ago", counted(minutes, "minute")),
        minutes @ ..2880 => format!("{} ago", counted(minutes / 60, "hour")),
        minutes => format!("{} ago", counted(minutes / 1440, "day")),
    }
}
