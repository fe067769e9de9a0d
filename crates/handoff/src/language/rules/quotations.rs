//! Words that the user quotes, and so does not say: labels, messages, examples, other people's advice.

use std::ops::Range;

use segue_session::text;

use crate::language::sentences::letters;

/// The longest quotation. A mark that is not closed this soon is a stray one.
const MAX_QUOTATION_BYTES: usize = 600;

/// Where the text has quotations, marks included, in order.
pub(crate) fn quotations(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for (start, mark) in text.match_indices(['"', '“']) {
        let is_inside = found.last().is_some_and(|last| start < last.end);
        // After a digit it stands for inches.
        if is_inside || text[..start].ends_with(|c: char| c.is_ascii_digit()) {
            continue;
        }
        let inside = start + mark.len();
        let reach = text::head(&text[inside..], MAX_QUOTATION_BYTES);
        if let Some((length, closing)) = reach.match_indices(['"', '”']).next() {
            found.push(start..inside + length + closing.len());
        }
    }
    found
}

/// The sentence with one word in place of each quotation that it only mentions. `None` if there is none.
pub(super) fn without_mentions(sentence: &str) -> Option<String> {
    let mut kept = String::new();
    let mut done = 0;
    for quotation in quotations(sentence) {
        if done == 0 && adopts(&sentence[..quotation.start]) {
            return None;
        }
        kept.extend([&sentence[done..quotation.start], "x"]);
        done = quotation.end;
    }
    if done == 0 { None } else { Some(kept + &sentence[done..]) }
}

/// Whether these opening words make the quotation after them the user's own.
fn adopts(opening: &str) -> bool {
    opening.trim_end().ends_with(':')
        && matches!(&*letters(opening), "remember" | "important" | "newrule" | "fromnowon")
}
