//! What the agent concluded, in sentences that make sense alone.

use std::sync::LazyLock;

use segue_handoff::Facts;
use segue_handoff::prose::{Phrases, is_question, normalise, sentences};
use segue_session::text::{WITHHELD, clean_output, one_line};

use super::{Proposal, names};
use crate::{Author, Kind};

/// The length of a sentence that can stand alone, and is still one statement.
const BYTES: std::ops::RangeInclusive<usize> = 50..=480;

/// For each kind, the confidence that it gets and the phrases that show it.
#[rustfmt::skip]
const CUES: [(Kind, f64, &[&str]); 6] = [
    (Kind::Finding, 0.6, &[
        "root cause is|was|, _ _ _ _ _", "^^ the ..1 cause|problem|issue|bug|culprit is|was that", "^^ the ..1 cause|culprit is|was",
        "is|was|were|are caused by", "turns|turned out that", "^^ the fix was",
        "fails|fail|failing|broke|breaks|crashes|crashed|hangs|leaks|happens|happened ..3 because",
        "get|gets|are|is not? ignored|dropped|filtered|skipped|tracked|lost ..1 because",
    ]),
    (Kind::Decision, 0.55, &[
        "i|we ..1 chose|decided|opted|picked", "i|we went with", "^^ decision ,", "^^ chose|decided|bumped|pinned|switched|kept|disabled",
    ]),
    (Kind::Pitfall, 0.55, &[
        "^^ ..2 gotcha|pitfall ,", "^ beware", "api|library|driver|compiler|server|sdk requires|rejects", "requires ..2 plan|license|version",
        "doesnt|not support _", "only works with|on|in|if|when", "has|have a? known bug*|issue*", "known issue|bug with|in",
    ]),
    (Kind::KnownIssue, 0.5, &["^^ known issue|limitation|bug ,", "pre-existing|preexisting ..2 fail*|bug*|error*", "is|are flaky"]),
    (Kind::OpenThread, 0.45, &["still need|needs _", "not yet implemented|wired|covered|supported", "left as|for ..2 follow-up|later", "^^ the? remaining issue|work"]),
    (Kind::Architecture, 0.4, &["^^ !it|this|that ..3 is|are the ..1 source of truth"]),
];

/// It leans on what came before it, or is a guess, an offer or a report on the moment.
#[rustfmt::skip]
const UNFIT: &[&str] = &[
    "^^ it|its|that|thats|this|they|these|those|both|either|which|if|otherwise|there", "above|below",
    "probably|maybe|perhaps|might|likely|seems|appears", "let me", "ill|im", "i can|could|will|think|suspect", "want me", "you|your|youre",
    "now|currently|just|yet $", "now|currently|just _", "havent|hasnt been", "ci|commit|commits|pushed|rebase|conflicts",
];

/// It gives a reason, or names an alternative.
const REASONED: &[&str] = &["because|since", "instead of", "rather than", "so that", "to avoid"];

static PHRASES: LazyLock<Phrases> =
    LazyLock::new(|| Phrases::new(CUES.iter().map(|cue| cue.2).chain([UNFIT, REASONED])));

/// The groups of [`PHRASES`] that follow the cues.
const UNFIT_GROUP: usize = CUES.len();
const REASONED_GROUP: usize = CUES.len() + 1;

/// The proposals in the agent's replies.
pub(super) fn find(facts: &Facts) -> Vec<Proposal> {
    let final_line =
        facts.replies().last().filter(|reply| reply.closes_turn).map(|reply| reply.line);
    let mut proposals = Vec::new();
    for reply in facts.replies() {
        let position =
            Position { closes_turn: reply.closes_turn, is_final: final_line == Some(reply.line) };
        for sentence in prose(reply.text).flat_map(sentences) {
            let Some((kind, confidence)) = classify(sentence, position) else { continue };
            let mut text = one_line(&clean_output(sentence)).replace("**", "");
            let mut reason = None;
            if kind == Kind::Decision
                && let Some((choice, because)) = text.split_once(" because ")
            {
                reason = Some(because.to_owned());
                text = choice.trim_end_matches(',').to_owned();
            }
            if text.contains(WITHHELD) {
                continue;
            }
            proposals.push(Proposal {
                kind,
                text,
                reason,
                line: reply.line,
                time: reply.time,
                author: Author::Heuristic,
                confidence,
                is_lasting: false,
            });
        }
    }
    proposals
}

/// Where in a session a reply stands.
#[derive(Clone, Copy)]
struct Position {
    closes_turn: bool,
    /// It closes the session's last turn.
    is_final: bool,
}

/// The kind of memory that a sentence makes, with its confidence. `None` if it makes none.
fn classify(sentence: &str, position: Position) -> Option<(Kind, f64)> {
    if !BYTES.contains(&sentence.len()) {
        return None;
    }
    let found = PHRASES.find(&normalise(sentence));
    let (kind, confidence, _) = CUES[(0..CUES.len()).find(|group| found.has(*group))?];
    let is_settled = match kind {
        // On the way, an agent has many theories. One that names its code is seldom idle.
        Kind::Finding => sentence.contains('`') || position.closes_turn,
        Kind::Decision => position.closes_turn && found.has(REASONED_GROUP),
        // Whatever was open earlier may have been done since.
        Kind::OpenThread | Kind::KnownIssue => position.is_final,
        _ => position.closes_turn,
    };
    let stands_alone = !found.has(UNFIT_GROUP)
        && !is_question(sentence)
        && !sentence.ends_with(':')
        && names(sentence).next().is_some();
    if is_settled && stands_alone { Some((kind, confidence)) } else { None }
}

/// A reply's lines, without code, tables, headings and what it quotes.
fn prose(text: &str) -> impl Iterator<Item = &str> {
    let outside_fences = text.split("```").step_by(2);
    outside_fences
        .flat_map(str::lines)
        .filter(|line| !line.trim_start().starts_with(['|', '>', '#']))
}
