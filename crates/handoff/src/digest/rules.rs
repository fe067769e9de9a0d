//! The rules that stand, and the words that took any of them back.

use foldhash::HashSet;

use crate::facts::{Facts, Statement};
use crate::language::rules::THRESHOLD;
use crate::language::sentences::{normalise, topics};
use crate::language::withdrawals::{Reversal, concerns, is_negative};

/// A sentence can take back only one of this many rules before it, which keeps the search linear.
const REACH: usize = 200;

pub(crate) struct Rule<'a> {
    /// Where it was first said.
    pub(crate) statement: &'a Statement,
    pub(crate) withdrawal: Option<&'a Statement>,
}

/// Oldest first.
pub(super) fn standing(facts: &Facts) -> Vec<Rule<'_>> {
    let mut rules: Vec<Rule<'_>> = Vec::new();
    let mut traits: Vec<(Vec<String>, bool)> = Vec::new();
    let mut standing = HashSet::default();
    for statement in &facts.statements {
        let (about, negative) = (topics(&statement.text), is_negative(&statement.text));
        let is_rule = statement.score >= THRESHOLD;
        let count = rules.len();
        for (index, (rule, (topics, was_negative))) in
            rules.iter_mut().zip(&traits).enumerate().skip(count.saturating_sub(REACH))
        {
            let takes_back = match statement.reversal {
                // "Scratch that" names nothing, and means what was just said.
                Some(Reversal::Retraction) if about.len() <= 1 && index + 1 == count => {
                    is_just_before(rule.statement, statement, facts)
                }
                Some(Reversal::Retraction) => concerns(topics, &about, statement.reversal),
                _ => *was_negative != negative && concerns(topics, &about, statement.reversal),
            };
            let is_other_message = rule.statement.line < statement.line
                || rule.statement.origin.is_some() != statement.origin.is_some();
            if takes_back && is_other_message && rule.withdrawal.is_none() {
                rule.withdrawal = Some(statement);
                standing.remove(&normalise(&rule.statement.text));
            }
        }
        if is_rule
            && statement.reversal != Some(Reversal::Retraction)
            && standing.insert(normalise(&statement.text))
        {
            rules.push(Rule { statement, withdrawal: None });
            traits.push((about, negative));
        }
    }
    rules
}

fn is_just_before(earlier: &Statement, later: &Statement, facts: &Facts) -> bool {
    let after = facts.messages.partition_point(|message| message.line <= earlier.line);
    facts.messages[after..]
        .iter()
        .find(|message| message.is_human())
        .is_some_and(|next| next.line == later.line)
}
