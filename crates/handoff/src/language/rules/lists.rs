//! Lists, whose items mean little without the line that leads into them.

use super::{Strength, words::is_deictic};
use crate::language::sentences::{is_heading, is_list_item};

/// A longer list is cut at the last item that fits.
const MAX_LIST_BYTES: usize = 2000;

/// What the line before a list makes of its items.
pub(crate) enum Lead {
    /// They complete it, and with it are one rule: "Do NOT:", "Never touch these:".
    Directive(Strength),
    /// It says when they apply: "When you write tests:".
    Condition,
    /// It calls them rules: "Constraints:".
    Label,
}

impl Lead {
    /// `normal` is the sentence as `normalise` gives it.
    pub(crate) fn of(sentence: &str, normal: &str) -> Option<Self> {
        let is_emphasised = sentence.starts_with("**") && sentence.ends_with("**");
        let has_colon = sentence.trim_end_matches(['*', '_']).ends_with([':', '：']);
        if !has_colon && !is_heading(sentence) && !is_emphasised {
            return None;
        }
        let words: Vec<&str> = normal.trim_matches([' ', ',']).split(' ').collect();
        if names_rules(&words) {
            return Some(Self::Label);
        }
        let strength = Strength::of(&completed(&words));
        if strength.is_rule() {
            Some(Self::Directive(strength))
        } else if let ["when" | "whenever" | "before" | "after" | "in", ..] = *words {
            Some(Self::Condition)
        } else {
            None
        }
    }
}

fn names_rules(words: &[&str]) -> bool {
    let Some((noun, modifiers)) = words.split_last() else { return false };
    // "Validation rules" are the product's.
    let is_plain_modifier = |word: &&str| {
        matches!(*word, "a" | "few" | "some" | "my" | "our" | "the" | "two" | "three" | "important")
            || matches!(
                *word,
                "critical"
                    | "strict"
                    | "key"
                    | "ground"
                    | "house"
                    | "hard"
                    | "general"
                    | "standing"
                    | "coding"
                    | "project"
            )
    };
    matches!(*noun, "rules" | "constraints" | "restrictions" | "conventions" | "guardrails")
        && modifiers.iter().all(is_plain_modifier)
}

/// The lead as a whole sentence, with a stand-in for the items.
fn completed(words: &[&str]) -> String {
    match words {
        ["donts"] | ["what", "not", "to", "do"] | ["things", "to", "avoid"] => {
            "dont use things".into()
        }
        [.., "not" | "dont" | "never" | "always"] => format!("{} use things", words.join(" ")),
        [rest @ .., "the", "following"] => format!("{} things", rest.join(" ")),
        [rest @ .., last] if is_deictic(last) => format!("{} things", rest.join(" ")),
        _ => format!("{} things", words.join(" ")),
    }
}

/// The list with which the text begins, after the rest of its first line. Empty if there is none.
pub(crate) fn list_at(text: &str) -> &str {
    let (mut end, mut at) = (0, 0);
    for line in text.split_inclusive('\n') {
        let is_blank = line.trim().is_empty();
        let is_wrapped = at == end && end > 0 && line.starts_with([' ', '\t']);
        at += line.len();
        if at > MAX_LIST_BYTES || !(is_blank || is_wrapped || is_list_item(line)) {
            break;
        }
        if !is_blank {
            end = at;
        }
    }
    &text[..end]
}
