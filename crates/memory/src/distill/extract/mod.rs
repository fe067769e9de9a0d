//! Picks out of a session the few sentences that are worth keeping. Each is a quotation.
//!
//! Only what the user typed can become a rule, and nothing comes from a tool's output.

mod directives;
mod insights;

use foldhash::HashSet;
use jiff::Timestamp;
use segue_handoff::{Facts, Rule};
use segue_search::topical_terms;
use segue_session::{Header, Line};

use crate::{Author, Kind};

/// The version of the extraction. It rises whenever the same session gives other proposals, so that it is pending again.
pub(super) const DISTILL_VERSION: u32 = 2;

/// The most proposals from one session. A review queue that grows faster than this is not read.
const MAX_PROPOSALS: usize = 8;

/// A sentence of a session that may become a memory.
#[derive(Debug, PartialEq)]
pub struct Proposal {
    pub kind: Kind,
    pub text: String,
    pub reason: Option<String>,
    pub line: Line,
    pub time: Option<Timestamp>,
    pub author: Author,
    pub confidence: f64,
    /// The user said that it is to last, so it needs no review.
    pub is_lasting: bool,
}

/// A session's proposals, in order of line. `rules` are those that were first said in this session.
pub fn proposals(header: &Header, facts: &Facts, rules: &[Rule]) -> Vec<Proposal> {
    let mut all = directives::find(header, facts, rules);
    all.extend(insights::find(facts));
    all.sort_by(|a, b| b.confidence.total_cmp(&a.confidence).then(b.line.cmp(&a.line)));
    // An agent says the same on finding it, and again in summing up.
    let mut kept: Vec<(Kind, HashSet<String>)> = Vec::new();
    all.retain(|proposal| {
        let terms: HashSet<String> = topical_terms(&proposal.text).into_iter().collect();
        let repeats = |(kind, other): &(Kind, HashSet<String>)| {
            *kind == proposal.kind
                && proposal.author != Author::User
                && 5 * terms.intersection(other).count() >= 3 * terms.len().min(other.len())
        };
        let is_new = !kept.iter().take(MAX_PROPOSALS).any(repeats);
        if is_new {
            kept.push((proposal.kind, terms));
        }
        is_new
    });
    all.truncate(MAX_PROPOSALS + all.iter().filter(|proposal| proposal.is_lasting).count());
    all.sort_by_key(|proposal| proposal.line);
    all
}

/// What stands in code spans, and the words that look like paths.
pub(super) fn names(text: &str) -> impl Iterator<Item = &str> {
    let spans = text.split('`').skip(1).step_by(2);
    let words = text
        .split_whitespace()
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric() && !"/_".contains(c)));
    spans.chain(words.filter(|word| {
        word.contains(['/', '.', '_']) || word.chars().skip(1).any(char::is_uppercase)
    }))
}
