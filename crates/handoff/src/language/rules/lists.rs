//! Lists, whose items mean little without the line that leads into them.

use super::words::{is_deictic, is_plain_modifier};
use super::{Setting, Strength, strength_in};
use crate::language::sentences::{self, is_heading, is_list_item, normalise};

/// How much of a list is kept. A longer one is cut at the last item that fits.
const MAX_LIST_BYTES: usize = 2000;

/// What the line before a list makes of its items.
pub(crate) enum Lead {
    /// They complete it, and with it are one rule: "Do NOT:", "Never touch these:".
    Directive(Strength),
    /// It says when they apply: "When you write tests:".
    Condition,
    /// It calls them rules: "Constraints:".
    Label,
    /// It only gives them a title: "Role:".
    Title,
}

impl Lead {
    /// Classifies the sentence before a list. `normal` is the sentence as `normalise` gives it.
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
            Some(Self::Title)
        }
    }

    /// The strength of the lead and its list as one rule. `None` if the items stand by themselves.
    pub(crate) fn with_list(&self, list: &str, setting: Setting) -> Option<Strength> {
        let strengths = |setting| {
            let of_item = move |item| strength_in(setting, item, &normalise(item));
            sentences::split(list).map(of_item)
        };
        let strength = match self {
            Self::Directive(strength) => *strength,
            Self::Condition => strengths(setting).max()?,
            _ if setting == Setting::Turn => return None,
            // A long message sets its rules apart in a section, which also holds the ones that
            // the grammar would miss. One that is to outlast the session is kept by itself.
            Self::Label | Self::Title => {
                let items: Vec<Strength> = strengths(Setting::Briefing).collect();
                let rules = items.iter().filter(|item| item.is_rule()).count();
                let is_section =
                    matches!(self, Self::Label) || (rules > 1 && rules * 2 >= items.len());
                if !is_section || items.contains(&Strength::Lasting) {
                    return None;
                }
                items.into_iter().max()?.max(Strength::Plain)
            }
        };
        if strength.is_rule() { Some(strength) } else { None }
    }
}

fn names_rules(words: &[&str]) -> bool {
    let Some((noun, modifiers)) = words.split_last() else { return false };
    // "Validation rules" are the product's.
    modifiers.iter().all(|word| is_plain_modifier(word))
        && matches!(*noun, "rules" | "constraints" | "restrictions" | "conventions" | "guardrails")
}

/// The lead as a whole sentence. What a whole list forbids is taken to be a part of the work.
fn completed(words: &[&str]) -> String {
    let forbids = words.iter().any(|word| matches!(*word, "not" | "dont" | "avoid"));
    let items = if forbids { "modules" } else { "things" };
    match words {
        ["donts"] | ["what", "not", "to", "do"] | ["things", "to", "avoid"] => {
            "dont use modules".into()
        }
        [.., "not" | "dont" | "never" | "always"] => format!("{} use {items}", words.join(" ")),
        [rest @ .., "the", "following"] => format!("{} {items}", rest.join(" ")),
        [rest @ .., last] if is_deictic(last) => format!("{} {items}", rest.join(" ")),
        _ => format!("{} {items}", words.join(" ")),
    }
}

/// The list with which the text begins, after the rest of its first line. Empty if there is none.
pub(crate) fn list_at(text: &str) -> &str {
    let mut end = 0;
    let mut at = 0;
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
