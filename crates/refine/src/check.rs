//! Checks an item against the rows that the model was shown.

use foldhash::HashSet;
use segue_handoff::prose::sentences;
use segue_handoff::{Note, NoteKind, Rejection};
use segue_search::topical_terms;
use segue_session::Line;
use segue_session::text::{clean, one_line, shortened};
use serde::Deserialize;
use serde_json::Value;

use crate::answer::Item;
use crate::rows::{Row, Speaker};

/// A shorter quotation counts only if it is a whole message.
const MIN_QUOTE_BYTES: usize = 8;
const MAX_TEXT_BYTES: usize = 240;

/// How many rows on each side of the cited one count as its surroundings.
const AROUND: usize = 4;

/// Checks the items of one chunk's answer.
pub(crate) struct Checker<'a> {
    /// All up to the end of the chunk.
    rows: &'a [Row],
    chunk: Words,
}

/// A text in lower case, and its terms.
struct Words {
    text: String,
    terms: HashSet<String>,
}

/// The text that a note's words must come from.
struct Evidence<'a> {
    /// The rows around the one that it cites.
    near: Words,
    /// The whole chunk, if it may draw on that.
    chunk: Option<&'a Words>,
}

impl<'a> Checker<'a> {
    pub(crate) fn new(rows: &'a [Row], start: usize) -> Self {
        Self { rows, chunk: Words::of(&shown(&rows[start..])) }
    }

    /// The note that an item makes, if the rows support it.
    pub(crate) fn check(&self, given: &Value) -> Result<Note, Rejection> {
        let item = Item::deserialize(given).unwrap_or_default();
        let tidy = |text: &str| one_line(&clean(text));
        let short = |text: &str| shortened(text, MAX_TEXT_BYTES);
        let text = tidy(&item.text);
        let line = item.line.to_string().trim_matches(['"', 'L']).parse().ok().map(Line);
        let kind_name = item.kind.replace([' ', '-'], "_");
        let kind =
            NoteKind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(&kind_name));
        let rejection = |why: String| {
            let shown = if text.is_empty() { tidy(&given.to_string()) } else { text.clone() };
            Rejection { text: short(&shown), line, why }
        };
        let (kind, line) = match (kind, line) {
            (Some(kind), Some(line)) if !text.is_empty() => (kind, line),
            _ => return Err(rejection("it lacks a known kind, a line or a text".into())),
        };
        let quote = tidy(&item.quote);
        let evidence = self.evidence(kind, &text, line, &plain(&quote)).map_err(rejection)?;
        evidence.supports(&text, line).map_err(rejection)?;
        // An invented reason costs only the reason.
        let reason = item.why.as_deref().map(tidy).filter(|reason| {
            reason.contains(char::is_alphanumeric) && evidence.supports(reason, line).is_ok()
        });
        Ok(Note { kind, text: short(&text), reason: reason.as_deref().map(short), line, quote })
    }

    /// The evidence for a note, if its quotation is at the line that it says and is by someone who could say it.
    fn evidence(
        &self,
        kind: NoteKind,
        text: &str,
        line: Line,
        quote: &str,
    ) -> Result<Evidence<'_>, String> {
        let index = self.row_with(line, quote)?;
        let row = &self.rows[index];
        match (kind, row.speaker) {
            (NoteKind::Rule, Speaker::Agent | Speaker::Tool) => {
                Err(format!("{line} is not the user's words"))
            }
            (NoteKind::Goal | NoteKind::Next | NoteKind::Decision, Speaker::Tool) => {
                Err(format!("{line} is a tool's text"))
            }
            // A rule will be obeyed, so it has only the user's sentence to draw on.
            (NoteKind::Rule, Speaker::User) => {
                let said = sentences_around(&plain(&row.text), quote);
                if is_negative(&said) != is_negative(text) {
                    return Err(format!("only one of it and {line} forbids"));
                }
                Ok(Evidence { near: Words::of(&said), chunk: None })
            }
            _ => {
                let near = &self.rows
                    [index.saturating_sub(AROUND)..self.rows.len().min(index + AROUND + 1)];
                Ok(Evidence { near: Words::of(&shown(near)), chunk: Some(&self.chunk) })
            }
        }
    }

    /// The index of the row of this line that holds a quotation.
    fn row_with(&self, line: Line, quote: &str) -> Result<usize, String> {
        let start = self.rows.partition_point(|row| row.line < line);
        let end = self.rows.partition_point(|row| row.line <= line);
        if start >= end {
            return Err(format!("it was shown no {line}"));
        }
        let holds = |index: &usize| {
            let text = plain(&self.rows[*index].text);
            if quote.len() < MIN_QUOTE_BYTES {
                !quote.is_empty() && text == quote
            } else {
                text.contains(quote)
            }
        };
        (start..end).find(holds).ok_or_else(|| format!("its quotation is not at {line}"))
    }
}

/// The sentences of a text that a quotation from it overlaps.
fn sentences_around(text: &str, quote: &str) -> String {
    let start = text.find(quote).unwrap_or_default();
    let overlaps = |sentence: &&str| {
        text.find(sentence)
            .is_some_and(|at| at < start + quote.len() && start < at + sentence.len())
    };
    Vec::from_iter(sentences(text).filter(overlaps)).join(" ")
}

impl Words {
    fn of(text: &str) -> Self {
        Self { terms: topical_terms(text).into_iter().collect(), text: plain(text).to_lowercase() }
    }
}

impl Evidence<'_> {
    /// Succeeds if it has every name in the text and half of its terms, and some of those near the line.
    fn supports(&self, text: &str, line: Line) -> Result<(), String> {
        let sources = || [&self.near].into_iter().chain(self.chunk);
        let text = plain(text);
        for name in names(&text) {
            if !sources().any(|words| words.text.contains(&name.to_lowercase())) {
                return Err(format!("\"{}\" is not at or around {line}", shortened(name, 60)));
            }
        }
        let terms = topical_terms(&text);
        let known = terms.iter().filter(|term| sources().any(|words| words.terms.contains(*term)));
        let is_near = terms.iter().any(|term| self.near.terms.contains(term));
        if !is_near || 2 * known.count() < terms.len() {
            return Err(format!("its words are not those of {line}"));
        }
        Ok(())
    }
}

/// Whether a text forbids or denies.
fn is_negative(text: &str) -> bool {
    let text = text.to_lowercase().replace("n't", " not").replace("n’t", " not");
    text.split(|c: char| !c.is_alphabetic())
        .any(|word| ["never", "not", "no", "avoid", "dont", "without", "stop"].contains(&word))
}

/// What a text puts in quotes, and its paths, identifiers and numbers.
fn names(text: &str) -> impl Iterator<Item = &str> {
    let spans = ['`', '"'].into_iter().flat_map(move |mark| text.split(mark).skip(1).step_by(2));
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c))
        .map(|word| word.trim_matches('.'));
    let is_name = |word: &&str| {
        let is_camel = word
            .as_bytes()
            .windows(2)
            .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        is_camel
            || word.contains(|c: char| c == '_' || c.is_ascii_digit())
            || (word.contains('.') && word.len() > 3)
    };
    let is_pointer =
        |word: &str| word.strip_prefix('L').is_some_and(|number| number.parse::<u32>().is_ok());
    spans
        .map(|span| span.trim_end_matches(['.', ',']))
        .chain(words.filter(is_name).filter(move |word| !is_pointer(word)))
}

/// The text with straight double quotes, as a handoff prints them.
fn plain(text: &str) -> String {
    text.replace(['“', '”'], "\"")
}

fn shown(rows: &[Row]) -> String {
    rows.iter().map(Row::to_string).collect()
}
