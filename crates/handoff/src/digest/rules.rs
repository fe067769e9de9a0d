//! The rules that stand, and the words that took any of them back.

use foldhash::{HashMap, HashSet};
use segue_session::Line;

use crate::facts::{Facts, Statement};
use crate::language::rules::list_at;
use crate::language::sentences::{self, normalise};
use crate::language::withdrawals::{Reversal, Stance};
use crate::{is_same_rule, rule_key};

/// How many of the preceding rules a sentence can take back, which keeps the search linear.
const REACH: usize = 200;

/// A rule of the user's, with any later words that withdrew it.
pub(crate) struct Rule<'a> {
    /// Where it was first said.
    pub(crate) statement: &'a Statement,
    pub(crate) withdrawal: Option<&'a Statement>,
    /// The later words that lifted some items of its list. The others stand.
    pub(crate) exceptions: Vec<&'a Statement>,
}

/// The rules of the whole chain, oldest first.
pub(super) fn collect(facts: &Facts) -> Vec<Rule<'_>> {
    let mut rules: Vec<Rule<'_>> = Vec::new();
    // For each rule, the stance of each of its items that still stands.
    let mut stances: Vec<Vec<Stance>> = Vec::new();
    let mut in_force = HashSet::default();
    // Where each rule was first said, so that one which comes round again is not new.
    let mut known: HashMap<Line, Vec<(u64, usize)>> = HashMap::default();
    let continued = facts.links.iter().filter(|link| link.is_continued);
    let carried = continued
        .flat_map(|link| &link.inheritance.rules)
        .map(|(rule, later)| (rule, later.as_ref()));
    let mut all: Vec<_> = carried.chain(facts.statements.iter().map(|own| (own, None))).collect();
    all.sort_by_key(|(statement, _)| statement.line);
    for (statement, withdrawal) in all {
        let first = statement.origin.as_ref().map_or(statement.line, |(_, line)| *line);
        let key = rule_key(&statement.text);
        let same = known
            .get(&first)
            .into_iter()
            .flatten()
            .find(|(other, _)| statement.origin.is_some() && is_same_rule(key, *other));
        if let Some(rule) = same.map(|(_, index)| &mut rules[*index]) {
            if withdrawal.is_some() && rule.withdrawal.is_none() {
                rule.withdrawal = withdrawal;
                in_force.remove(&normalise(&rule.statement.text));
            }
            continue;
        }
        if rules.is_empty() && !statement.strength.is_rule() {
            continue;
        }
        let stance = Stance::of(&statement.text);
        let count = rules.len();
        let is_retraction = statement.reversal == Some(Reversal::Retraction);
        for (index, rule) in rules.iter_mut().enumerate().skip(count.saturating_sub(REACH)) {
            let is_other_message =
                rule.statement.line < statement.line || rule.statement.origin != statement.origin;
            if !is_other_message || rule.withdrawal.is_some() {
                continue;
            }
            let items = &mut stances[index];
            let before = items.len();
            items.retain(|item| !stance.reverses(item, statement.reversal));
            // "Scratch that" means what was just said.
            let is_scratched =
                matches!(statement.reversal, Some(Reversal::Retraction | Reversal::SecondThought))
                    && stance.is_vague()
                    && index + 1 == count
                    && is_just_before(rule.statement, statement, facts);
            if items.is_empty() || is_scratched {
                rule.withdrawal = Some(statement);
                in_force.remove(&normalise(&rule.statement.text));
            } else if items.len() < before {
                rule.exceptions.push(statement);
            }
        }
        if statement.strength.is_rule()
            && !is_retraction
            && (withdrawal.is_some() || in_force.insert(normalise(&statement.text)))
        {
            known.entry(first).or_default().push((key, rules.len()));
            rules.push(Rule { statement, withdrawal, exceptions: Vec::new() });
            stances.push(stances_of_items(&statement.text).unwrap_or_else(|| vec![stance]));
        }
    }
    rules
}

/// For a rule with a list, each item joined to the lead, since one item can be lifted by itself.
fn stances_of_items(rule: &str) -> Option<Vec<Stance>> {
    let (lead, list) = rule.split_once('\n').filter(|(_, list)| !list_at(list).is_empty())?;
    let lead = lead.trim_end_matches(|c: char| !c.is_alphanumeric());
    Some(sentences::split(list).map(|item| Stance::of(&format!("{lead} {item}"))).collect())
}

fn is_just_before(earlier: &Statement, later: &Statement, facts: &Facts) -> bool {
    let after = facts.messages.partition_point(|message| message.line <= earlier.line);
    facts.messages[after..]
        .iter()
        .find(|message| message.is_human())
        .is_some_and(|next| next.line == later.line)
}
