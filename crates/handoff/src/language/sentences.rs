//! Cuts prose into sentences and words.

use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

use foldhash::HashSet;
use segue_session::text;
use segue_session::text::is_unspaced;

use super::rules::{is_preposition, opens_clause};

/// The longest bracketed aside within which a sentence does not end.
const MAX_ASIDE_BYTES: usize = 120;

/// The lengths at which editors and terminals wrap a line.
const WRAPPED_LINE_BYTES: RangeInclusive<usize> = 55..=120;

/// Words that no sentence ends with.
const DANGLING_WORDS: [&str; 13] = [
    "the", "an", "and", "or", "but", "of", "any", "every", "without", "unless", "than", "under",
    "into",
];

/// Words that say nothing of a sentence's topic, directives included, in the form that [`normalise`] gives.
const FUNCTION_WORDS: &str = "the and but for you your our are was were has have had not dont doesnt didnt cant wont \
    this that these those with from into onto about than then them they their there here what when where which while \
    who why how all any each every its also just now can could may might must shall should will would never always \
    please use using used make sure keep get got let lets need needs want only more some one out again anymore longer \
    actually fine okay ahead forget ignore said rule rules earlier before after instead free feel new does did been \
    mind scratch anything";

/// The words on which a sentence's force depends, so that a typo in one is worth correcting.
const KEYWORDS: [&str; 12] = [
    "always", "never", "every", "should", "dont", "avoid", "prefer", "instead", "before", "remove",
    "delete", "must",
];

/// The sentences of a text. A line break ends one unless the line was only wrapped.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let pieces = std::iter::from_fn(move || {
        let end = end_of_sentence(text, start)?;
        Some(&text[std::mem::replace(&mut start, end)..end])
    });
    pieces.map(without_bullet).filter(|sentence| sentence.contains(char::is_alphabetic))
}

fn end_of_sentence(text: &str, start: usize) -> Option<usize> {
    let mut in_aside = false;
    for (offset, c) in text[start..].char_indices() {
        if !matches!(c, '。' | '！' | '？' | '\n' | '(' | ')' | '.' | '!' | '?') {
            continue;
        }
        let before = &text[..start + offset];
        let after = &text[start + offset + c.len_utf8()..];
        let ends = match c {
            '。' | '！' | '？' => true,
            '\n' => !is_wrapped(before, after),
            '(' | ')' => {
                in_aside = c == '(' && text::head(after, MAX_ASIDE_BYTES).contains(')');
                false
            }
            '.' | '!' | '?' if !in_aside => {
                let abbreviations = ["e.g", "i.e", " vs", "z.B"];
                let is_within =
                    before.ends_with(" etc") && !after.trim_start().starts_with(char::is_uppercase);
                after.starts_with(char::is_whitespace)
                    && !is_within
                    && !abbreviations.iter().any(|short| before.ends_with(short))
            }
            _ => false,
        };
        if ends {
            return Some(text.len() - after.len());
        }
    }
    if start < text.len() { Some(text.len()) } else { None }
}

/// Whether the line break between these texts falls inside a sentence.
fn is_wrapped(before: &str, after: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or(before).trim_end();
    let next = after.split('\n').next().unwrap_or(after);
    let (Some(last), Some(first)) = (line.rsplit(' ').next(), next.split_whitespace().next())
    else {
        return false;
    };
    if last.is_empty() || is_heading(line) || is_heading(next) || is_list_item(next) {
        return false;
    }
    let is_full = WRAPPED_LINE_BYTES.contains(&line.len());
    let is_open = !last.ends_with(['.', '!', '?', ':', ';', '|', '{', '}']);
    // People who type no full stops begin a new line for a new thought.
    let is_new_thought = matches!(first, "also" | "please" | "never" | "always" | "don't" | "dont");
    let goes_on = first.starts_with(|c: char| c.is_lowercase() || c == '`' || c == '(');
    let hangs = is_list_item(line) && next.starts_with([' ', '\t']);
    // Where a line is short, the writer's own capitals and stops must show that it goes on.
    let is_punctuated = line.starts_with(char::is_uppercase) || next.trim_end().ends_with('.');
    let is_phrase = line.contains(' ') && !is_list_item(line);
    let is_cut_short = first.starts_with(char::is_lowercase)
        && (is_preposition(last) || (is_punctuated && is_phrase && !opens_clause(&letters(first))));
    DANGLING_WORDS.contains(&last)
        || (last.ends_with(',') && (is_full || goes_on))
        || (is_open && !is_new_thought && (hangs || is_cut_short || (is_full && goes_on)))
}

/// Where a part of a text, such as one of its sentences, stands in it.
pub(crate) fn span(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    start..start + part.len()
}

pub(crate) fn is_list_item(line: &str) -> bool {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_number.len() < line.len() {
        return after_number.starts_with(['.', ')', '、']);
    }
    line.starts_with(['-', '•']) || line.starts_with("* ")
}

/// Whether the line is a heading in Markdown.
pub(crate) fn is_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

fn without_bullet(sentence: &str) -> &str {
    let sentence = sentence.trim();
    ["- ", "* ", "• "].iter().find_map(|bullet| sentence.strip_prefix(bullet)).unwrap_or(sentence)
}

/// The sentence as patterns expect it: small letters, no apostrophes, each word between single
/// spaces, and a comma of its own wherever a clause may begin, the start included.
pub fn normalise(sentence: &str) -> String {
    let mut normal = String::with_capacity(sentence.len() + 8);
    normal.push_str(" , ");
    for word in sentence
        .split(|c: char| c.is_whitespace() || matches!(c, '，' | '、' | '：' | '；'))
        .filter(|word| !word.is_empty())
    {
        let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
        if (bare.is_empty() || word.starts_with('(')) && !normal.ends_with(", ") {
            normal.push_str(", ");
        }
        if !bare.is_empty() {
            let start = normal.len();
            for c in bare.chars() {
                match c {
                    '\'' | '’' => {}
                    c if c.is_ascii() => normal.push(c.to_ascii_lowercase()),
                    c => normal.extend(c.to_lowercase()),
                }
            }
            if let Some(meant) = KEYWORDS.iter().find(|keyword| is_slip(&normal[start..], keyword))
            {
                normal.replace_range(start.., meant);
            }
            let end = word.trim_end_matches('*').trim_end_matches("()");
            let closes_aside = end.ends_with([')', ']']) && !end.contains("](");
            let ends_clause = closes_aside || end.ends_with([',', ';', ':']);
            normal.push_str(if ends_clause { " , " } else { " " });
        }
    }
    normal
}

/// Whether a word is another with a common slip in typing: two neighbouring letters swapped, or the
/// last one dropped, or one dropped from inside a word that is long enough to stay itself.
fn is_slip(word: &str, meant: &str) -> bool {
    if meant.strip_prefix(word).is_some_and(|lost| lost.len() == 1) {
        // These are words in their own right.
        return !matches!(word, "ever" | "don");
    }
    let word = word.as_bytes();
    let meant = meant.as_bytes();
    if word.len() != meant.len() && word.len() + 1 != meant.len() {
        return false;
    }
    let Some(at) = word.iter().zip(meant).position(|(a, b)| a != b) else { return false };
    match (&word[at..], &meant[at..]) {
        ([a, b, rest @ ..], [c, d, meant @ ..]) if (a, b) == (d, c) => rest == meant,
        (rest, [_, after @ ..]) => at > 0 && meant.len() > 4 && rest == after,
        _ => false,
    }
}

/// The letters and digits alone, in lower case. Dismissed rules are stored by a hash of this.
pub(crate) fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether the sentence asks for an answer.
pub fn is_question(sentence: &str) -> bool {
    let asked = sentence.trim_end_matches(['!', ')', '"', '*']).strip_suffix(['?', '？']);
    // "Never push, ok?" asks only for a nod.
    let is_tag = |asked: &str| {
        [", ok", ", okay", ", got it", ", understood"].iter().any(|tag| asked.ends_with(tag))
    };
    asked.is_some_and(|asked| !is_tag(asked))
}

/// What a text is about, in order: the stems of its content words, and pairs of unspaced characters.
pub(crate) fn topics(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace(['\'', '’'], "");
    static SET: OnceLock<HashSet<&str>> = OnceLock::new();
    let function_words = SET.get_or_init(|| FUNCTION_WORDS.split(' ').collect());
    let mut topics = Vec::new();
    for word in text.split(|c: char| !c.is_alphanumeric() || is_unspaced(c)) {
        if word.chars().count() >= 3 && !function_words.contains(word) {
            let suffix = ["ies", "ing", "ed", "es", "s", "e", "y"]
                .iter()
                .find_map(|suffix| word.strip_suffix(suffix));
            topics.push(suffix.filter(|stem| stem.len() >= 3).unwrap_or(word).to_owned());
        }
    }
    let pairs =
        text.chars().zip(text.chars().skip(1)).filter(|(a, b)| is_unspaced(*a) && is_unspaced(*b));
    topics.extend(pairs.map(|(a, b)| String::from_iter([a, b])));
    let mut seen = HashSet::default();
    topics.retain(|topic| seen.insert(topic.clone()));
    topics
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sentences_end_at_stops_and_lines() {
        let split = |text| split(text).collect::<Vec<_>>();
        assert_eq!(
            split("Fix a.rs, e.g. by hand. Why?\n- Stop"),
            ["Fix a.rs, e.g. by hand.", "Why?", "Stop"]
        );
        assert_eq!(split("直して。必ずテストする。"), ["直して。", "必ずテストする。"]);
    }

    #[test]
    fn clauses_are_marked() {
        assert_eq!(normalise("OK — DON'T touch `db/`, (ever)."), " , ok , dont touch db , ever ");
    }
}
