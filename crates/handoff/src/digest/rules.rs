//! The rules that stand, and the words that took any of them back.

use foldhash::HashSet;

use crate::facts::{Facts, Statement};
use crate::language::rules::THRESHOLD;
use crate::language::sentences::normalise;
use crate::language::withdrawals::{Reversal, Stance};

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
    let mut stances: Vec<Stance> = Vec::new();
    let mut standing = HashSet::default();
    for statement in &facts.statements {
        let (stance, count) = (Stance::of(&statement.text), rules.len());
        let is_retraction = statement.reversal == Some(Reversal::Retraction);
        for (index, rule) in rules.iter_mut().enumerate().skip(count.saturating_sub(REACH)) {
            // "Scratch that" means what was just said.
            let takes_back = stance.reverses(&stances[index], statement.reversal)
                || (matches!(
                    statement.reversal,
                    Some(Reversal::Retraction | Reversal::SecondThought)
                ) && stance.is_vague()
                    && index + 1 == count
                    && is_just_before(rule.statement, statement, facts));
            let is_other_message = rule.statement.line < statement.line
                || rule.statement.origin.is_some() != statement.origin.is_some();
            if takes_back && is_other_message && rule.withdrawal.is_none() {
                rule.withdrawal = Some(statement);
                standing.remove(&normalise(&rule.statement.text));
            }
        }
        if statement.score >= THRESHOLD
            && !is_retraction
            && standing.insert(normalise(&statement.text))
        {
            rules.push(Rule { statement, withdrawal: None });
            stances.push(stance);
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
