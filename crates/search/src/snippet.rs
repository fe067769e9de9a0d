//! The part of an event's text that shows why it matched.

use std::ops::Range;

use segue_session::text::{head, tail};

use crate::meaning::piece_at;
use crate::{Matcher, Terms};

const SNIPPET_BYTES: usize = 220;

/// How much comes before the first match, at least.
const LEAD_BYTES: usize = 50;

/// Only this many matching words are weighed in choosing the part.
const MAX_WORDS: usize = 2000;

#[derive(Debug, Default, PartialEq)]
pub struct Snippet {
    /// An unbroken part of the text, with `…` at an end that was cut.
    pub text: String,
    /// Where the matches are in it, in bytes.
    pub highlights: Vec<Range<usize>>,
}

impl Snippet {
    /// A snippet around the query's phrase if the text has it, or else where most of its words are.
    pub fn of(text: &str, matcher: &mut Matcher<'_>) -> Self {
        let query = matcher.query;
        let echo = || Some(query.whole.as_ref()?.echo(text)?.0);
        if let Some(phrase) = query.quoted.iter().find_map(|phrase| phrase.find(text)).or_else(echo)
        {
            return Self::around(text, &[phrase]);
        }
        let mut found: Vec<(Range<usize>, Terms)> = Vec::new();
        let mut seen = 0;
        matcher.each_found(text, |word, terms| {
            if found.len() < MAX_WORDS || terms & !seen != 0 {
                found.push((word, terms));
            }
            seen |= terms;
        });
        let within_reach = |first: usize| {
            let reach = found[first].0.start + SNIPPET_BYTES - LEAD_BYTES;
            &found
                [first..=first + found[first + 1..].partition_point(|(word, _)| word.end <= reach)]
        };
        let worth = |words: &&[(Range<usize>, Terms)]| {
            let held = words.iter().fold(0, |all, (_, terms)| all | terms);
            (query.words_in(held).count(), held.count_ones())
        };
        let best = (0..found.len()).rev().map(within_reach).max_by_key(worth).unwrap_or_default();
        Self::around(text, &best.iter().map(|(word, _)| word.clone()).collect::<Vec<_>>())
    }

    /// A snippet of the piece of a message that begins at this offset.
    pub fn of_piece(text: &str, offset: u32, matcher: &mut Matcher<'_>) -> Self {
        let part = piece_at(text, offset);
        let mut snippet = Self::of(part, matcher);
        if offset > 0 && !snippet.text.starts_with('…') {
            let shift = '…'.len_utf8();
            snippet.text.insert(0, '…');
            for found in &mut snippet.highlights {
                *found = found.start + shift..found.end + shift;
            }
        }
        if offset as usize + part.len() < text.len() && !snippet.text.ends_with('…') {
            snippet.text.push('…');
        }
        snippet
    }

    /// All of a text that is short, since half of a finding can mislead.
    pub fn whole(text: &str, matcher: &mut Matcher<'_>) -> Self {
        if text.len() > 3 * SNIPPET_BYTES {
            return Self::of(text, matcher);
        }
        let mut highlights: Vec<Range<usize>> = Vec::new();
        matcher.each_found(text, |word, _| highlight(&mut highlights, word));
        Self { text: text.to_owned(), highlights }
    }

    /// A snippet around the first place where the text has these very characters.
    pub fn of_literal(text: &str, wanted: &str) -> Self {
        Self::around(text, text.find(wanted).map(|start| start..start + wanted.len()).as_slice())
    }

    /// A snippet that holds all of these matches, which are in order.
    pub fn around(text: &str, matches: &[Range<usize>]) -> Self {
        let start = matches.first().map_or(0, |first| first.start);
        let end = matches.iter().map(|found| found.end).max().unwrap_or(0);
        let room = SNIPPET_BYTES.saturating_sub(end - start).max(LEAD_BYTES);
        let lead = room.saturating_sub(text.len() - end).max(room / 3);
        let before = tail(&text[..start], lead).trim_start();
        let after = head(&text[end..], room - before.len()).trim_end();
        let cut = |rest: &str| if rest.trim().is_empty() { "" } else { "…" };
        let from = start - before.len();
        let to = end + after.len();
        let opening = cut(&text[..from]);
        let closing = cut(&text[to..]);
        let mut highlights: Vec<Range<usize>> = Vec::new();
        for found in matches {
            highlight(
                &mut highlights,
                found.start - from + opening.len()..found.end - from + opening.len(),
            );
        }
        Self { text: format!("{opening}{}{closing}", &text[from..to]), highlights }
    }
}

/// Adds a match that begins no earlier than the last, and joins the two if they touch.
fn highlight(highlights: &mut Vec<Range<usize>>, found: Range<usize>) {
    match highlights.last_mut() {
        Some(last) if found.start <= last.end => last.end = last.end.max(found.end),
        _ => highlights.push(found),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Query;

    fn marked(query: &str, text: &str) -> String {
        let Snippet { mut text, highlights } =
            Snippet::of(text, &mut Matcher::new(&Query::parse(query)));
        for found in highlights.into_iter().rev() {
            text.insert(found.end, ']');
            text.insert(found.start, '[');
        }
        text
    }

    #[test]
    fn it_shows_where_most_of_the_words_are() {
        let text = format!("cache {} the cache was evicted early", "x ".repeat(300));
        assert!(marked("evict caches", &text).ends_with("x  the [cache] was [evicted] early"));
        assert_eq!(marked("都市", "この都市は"), "この[都市]は");
        assert_eq!(marked("No such file", "error: no such file."), "error: [no such file].");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_query_and_text_give_a_part_of_that_text(
            query in r#"([abAé都市_ "./\u{301}-]|\PC){0,12}"#,
            text in r"([abAé都市_ \n./\u{301}-]|\PC){0,400}",
        ) {
            let shown = Snippet::of(&text, &mut Matcher::new(&Query::parse(&query)));
            prop_assert!(text.contains(shown.text.trim_matches('…')));
            prop_assert!(shown.highlights.iter().all(|found| shown.text.get(found.clone()).is_some()));
        }
    }
}
