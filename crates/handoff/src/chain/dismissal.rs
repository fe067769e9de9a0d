//! Removes the wrongly detected rules that the user dismissed, wherever in a chain they were first
//! typed.

use segue_session::Line;
use xxhash_rust::xxh3::xxh3_64;

use crate::facts::{Facts, Statement};
use crate::language::rules::Strength;
use crate::language::sentences;

impl Facts {
    /// Removes the rules for which `is_dismissed` is true. It is given the session in which a rule
    /// was first said, if that is another, its line there and its [`rule_key`].
    pub fn dismiss(&mut self, is_dismissed: impl Fn(Option<&str>, Line, u64) -> bool) {
        let is_out = |statement: &Statement| {
            let (session, line) = statement
                .origin
                .as_ref()
                .map_or((None, statement.line), |(session, line)| (Some(&**session), *line));
            is_dismissed(session, line, rule_key(&statement.text))
        };
        // It may still take another rule back.
        for statement in self.statements.iter_mut().filter(|statement| is_out(statement)) {
            statement.strength = Strength::None;
        }
        for link in &mut self.links {
            link.inheritance.rules.retain(|(rule, _)| !is_out(rule));
        }
    }
}

/// The key under which a dismissed rule is stored: hashes of the sentence's opening and, unless it
/// was cut, of all of it. Spacing makes no difference.
pub fn rule_key(text: &str) -> u64 {
    const OPENING: usize = 32;
    let letters = sentences::letters(text);
    let opening = xxh3_64(letters.chars().take(OPENING).collect::<String>().as_bytes()) << 32;
    opening
        | if text.ends_with('…') { 0 } else { u64::from(xxh3_64(letters.as_bytes()) as u32 | 1) }
}

/// Whether two [`rule_key`]s can be of the same sentence.
pub fn is_same_rule(a: u64, b: u64) -> bool {
    a == b || (a >> 32 == b >> 32 && (a as u32 == 0 || b as u32 == 0))
}
