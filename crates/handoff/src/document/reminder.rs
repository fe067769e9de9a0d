//! What hooks say in the course of a session. None of it quotes a tool's output.

use jiff::SignedDuration;
use segue_session::text::counted;
use segue_session::{HANDOFF_NOTICE, Line, REMINDER};

use super::brief::ago;
use super::frame::left_out_sentence;
use super::order::ALL;
use super::page::Section::{Checks, Identity, LiftedRules, Rules, Task};
use super::readback::heading;
use super::{Context, Writer, fit, offer_each, quote, words};
use crate::Digest;
use crate::facts::{Speaker, Status};
use crate::fixes::{Fix, Step};
use crate::language::rules::Strength;
use crate::language::sentences::letters;

/// How many steps of a fix are named.
const MAX_STEPS: usize = 5;

/// How many of the user's turns that direct the agent, and hold no plain rule, are put back.
const MAX_DIRECTIONS: usize = 8;

/// Something that was said in an earlier session.
pub struct Passage {
    pub short_name: String,
    pub line: Line,
    pub age: SignedDuration,
    pub is_users: bool,
    pub text: String,
}

/// A reminder of what a compaction dropped.
pub struct Restored {
    pub markdown: String,
    /// What it holds, as counts such as "2 rules".
    pub counts: Vec<String>,
}

/// Writes a reminder of the rules, open requests, approved plans, directions and failing checks
/// that the summary of a compaction lacks. `None` if it has them all.
pub fn restored(mut digest: Digest<'_>, context: &Context<'_>) -> Option<Restored> {
    let facts = digest.facts;
    let last = facts
        .messages
        .iter()
        .rfind(|message| message.is_assistant() || message.speaker == Speaker::Compaction);
    // If the agent has not written its summary down yet, or has encrypted it, it may lack anything.
    let summary = last.filter(|last| {
        !last.is_assistant() && facts.calls.last().is_none_or(|call| *call < last.line)
    });
    let summary = letters(summary.map_or("", |summary| &summary.text));
    let lacks = |text: &str| !summary.contains(&letters(text));

    let weights = words::weigh(&digest);
    let is_direction = |index: &usize| {
        let weight = weights.get(digest.turns.len() - 1 - index);
        weight.is_some_and(|weight| *weight >= Strength::Doubtful) && !digest.turns[*index].is_open
    };
    let dropped = |index: &usize| lacks(&digest.turns[*index].request.text);
    let newest_first = (0..digest.turns.len()).rev();
    let directions: Vec<usize> =
        newest_first.clone().filter(is_direction).filter(dropped).take(MAX_DIRECTIONS).collect();
    let is_open =
        |index: &usize| digest.turns[*index].is_open && digest.turns[*index].request.is_human();
    let requests: Vec<usize> = newest_first.filter(is_open).filter(dropped).collect();
    let is_unfinished = digest.is_unfinished();
    digest
        .task
        .proposals
        .retain(|plan| is_unfinished && plan.has_items && lacks(&plan.message.text));
    digest.rules.retain(|rule| match rule.withdrawal {
        None => {
            lacks(&rule.statement.text) || rule.exceptions.iter().any(|later| lacks(&later.text))
        }
        Some(withdrawal) => !lacks(&rule.statement.text) && lacks(&withdrawal.text),
    });
    digest.checks.retain(|latest| {
        latest.check.status == Status::Failed
            && !latest.superseded
            && (lacks(&latest.check.command) || lacks("fail"))
    });
    let totals = [
        (digest.rules.len(), "rule"),
        (requests.len(), "open request"),
        (digest.checks.len(), "failing check"),
        (digest.task.proposals.len().min(1), "plan"),
        (directions.len(), "earlier instruction"),
    ];
    let named = |counts: [(usize, &str); 5]| {
        counts
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| counted(count, noun))
            .collect::<Vec<_>>()
    };
    if named(totals).is_empty() {
        return None;
    }

    let fill = |writer: &mut Writer<'_>| {
        let title = format!("{}what the compaction may have dropped", REMINDER.opening);
        writer.page.offer(
            (Identity, 0, 0),
            format!("{title}\n{HANDOFF_NOTICE} The user's rules still hold."),
        );
        writer.page.set_heading(Task, heading::TASK);
        for limit in [400, 6000] {
            writer.rules(ALL, limit);
            offer_each(&requests, |index| writer.offer_request(*index, limit));
            writer.checks(6, 0);
            offer_each(&directions, |index| writer.offer_request(*index, 400));
            writer.proposals(1, limit);
        }
    };
    let left_out = |writer: &Writer<'_>| {
        let page = &writer.page;
        let quoted = |turns: &[usize]| {
            turns.iter().filter(|turn| page.has(writer.request_slot(**turn))).count()
        };
        let shown = [
            page.items(Rules) + page.items(LiftedRules),
            quoted(&requests),
            page.items(Checks),
            totals[3].0,
            quoted(&directions),
        ];
        named(std::array::from_fn(|index| {
            (totals[index].0.saturating_sub(shown[index]), totals[index].1)
        }))
    };
    let closing = |_: &Writer<'_>, left_out: &[String]| {
        format!(
            "{}{} More: `segue handoff {}`",
            REMINDER.closing,
            left_out_sentence(left_out),
            context.handle
        )
    };
    Some(Restored {
        markdown: fit(&digest, &[], context, fill, left_out, closing).markdown,
        counts: named(totals),
    })
}

/// Writes a reminder that quotes passages of earlier sessions, of which there must be at least one.
pub fn earlier_work(passages: &[Passage]) -> String {
    let item = |Passage { short_name, line, age, is_users, text }: &Passage| {
        let who = if *is_users { "the user" } else { "the agent" };
        format!("- {short_name} {line}, {who}, {}: {}\n", ago(*age), quote::opening(text, 400))
    };
    let more =
        passages.first().map(|first| format!("{} {} --context 2", first.short_name, first.line.0));
    reminder(
        "earlier work that may bear on this",
        passages.iter().map(item).collect(),
        &more.unwrap_or_default(),
    )
}

/// Writes a reminder of how an earlier session got past the same error.
pub fn earlier_fix(fix: &Fix, short_name: &str, age: SignedDuration) -> String {
    let steps = fix.steps();
    let lines = fix.lines;
    let mut body =
        format!("{short_name} met the same error at {}, {}. Then:\n", lines.first, ago(age));
    if let Some((line, words)) = &fix.diagnosis {
        body += &format!("- {line} the agent said {}\n", quote::opening(words, 240));
    }
    for (line, step) in steps.iter().take(MAX_STEPS) {
        body += &match step {
            Step::Edited(path) => format!("- {line} edited {}\n", quote::name(path)),
            Step::Ran(command) => format!("- {line} ran {}\n", quote::command(command, 160)),
        };
    }
    if steps.len() > MAX_STEPS {
        body += &format!("- {} more\n", steps.len() - MAX_STEPS);
    }
    body += &format!("- {} {} passed\n", lines.last, quote::command(&fix.passing, 160));
    reminder(
        "this error was fixed before",
        body,
        &format!("{short_name} {}..{}", lines.first.0, lines.last.0),
    )
}

fn reminder(title: &str, body: String, pointer: &str) -> String {
    let opening = REMINDER.opening;
    let closing = REMINDER.closing;
    format!(
        "{opening}{title}\n{HANDOFF_NOTICE} It may be out of date.\n{body}{closing} More: `segue show {pointer}`\n"
    )
}
