//! Finds what each command returned in a script's output, by the form in which the script prints it.

use std::collections::VecDeque;

use segue_session::text;
use serde::{Deserialize, Serialize};

use super::scan::unescape;
use crate::json::{self, Fields, Raw, Text};

/// How many of a script's prints are kept, and how many bytes each may take.
const MAX_PRINTS: usize = 256;
const MAX_PRINT_BYTES: usize = 16 << 10;

/// Codex joins the parts of an output that is too long, cuts out its middle, and puts this first.
const TRUNCATED: &str = "Warning: truncated output";

/// What a script is yet to print, in order. Each `text(…)` gives one part of its output.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Prints(VecDeque<Print>);

/// One `text(…)` call of a script.
#[derive(Serialize, Deserialize)]
struct Print {
    pieces: Vec<Piece>,
    occurs: Occurs,
}

/// How often a piece of a script runs.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Occurs {
    #[default]
    Once,
    Maybe,
    Repeatedly,
}

/// One part of what a print writes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Piece {
    Literal(String),
    Slot(Slot),
    /// JSON with a slot at the end of each of these paths.
    Json(Vec<(Vec<String>, Slot)>),
    Unknown,
}

/// Stands for one field of what a shell call returns.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Slot {
    pub(super) call: usize,
    pub(super) field: Field,
}

/// A field of what a shell call returns.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Field {
    Output,
    ExitCode,
    Process,
}

/// As much of what a shell call returned as the script printed.
#[derive(Clone, Default)]
pub(crate) struct Returned {
    pub(crate) output: String,
    pub(crate) exit_code: Option<i32>,
    /// The number that polls the command, which it has only while it runs.
    pub(crate) process: Option<i32>,
}

/// The text that stood in each slot of a print.
type Filled = Vec<(Slot, String)>;

impl Prints {
    pub(super) fn push(&mut self, mut pieces: Vec<Piece>, occurs: Occurs) {
        if pieces.iter().map(Piece::size).sum::<usize>() > MAX_PRINT_BYTES {
            pieces = vec![Piece::Unknown];
        }
        if self.0.len() < MAX_PRINTS {
            self.0.push_back(Print { pieces, occurs });
        }
    }

    /// Redacts the prints, so that they can be stored. A label that held a secret no longer
    /// matches, and is skipped.
    pub(crate) fn clean(&mut self) {
        for piece in self.0.iter_mut().flat_map(|print| &mut print.pieces) {
            match piece {
                Piece::Literal(label) => *label = text::clean(label),
                Piece::Json(slots) => {
                    for key in slots.iter_mut().flat_map(|(path, _)| path) {
                        *key = text::clean(key);
                    }
                }
                Piece::Slot(_) | Piece::Unknown => {}
            }
        }
    }

    /// Reads the next part of the output into `returned`, which has an entry for each shell call.
    /// Returns false if it holds no command's output.
    pub(crate) fn read(&mut self, part: &str, returned: &mut [Returned]) -> bool {
        let filled = match part.strip_prefix(TRUNCATED).and_then(|rest| rest.split_once("\n\n")) {
            Some((_, joined)) if !self.expects_bare_outputs() => self.read_joined(joined),
            _ => self.read_part(part),
        };
        let has_output = filled.iter().any(|(slot, _)| slot.field == Field::Output);
        for (slot, text) in filled {
            let Some(returned) = returned.get_mut(slot.call) else { continue };
            match slot.field {
                Field::Output => returned.output.push_str(&text),
                Field::ExitCode => returned.exit_code = text.parse().ok().or(returned.exit_code),
                Field::Process => returned.process = text.parse().ok().or(returned.process),
            }
        }
        has_output
    }

    /// Whether several outputs come with nothing to tell them apart but the parts that they are in.
    /// A command's own output may have been truncated too.
    fn expects_bare_outputs(&self) -> bool {
        self.0.len() > 1 && self.0.iter().all(Print::is_bare)
    }

    fn read_part(&mut self, part: &str) -> Filled {
        // The part is the next print that is sure to come, or one of the uncertain ones before it.
        let sure = self.0.iter().position(|print| print.occurs == Occurs::Once);
        let candidates =
            || self.0.iter().enumerate().take(sure.map_or(usize::MAX, |sure| sure + 1));
        let labelled = candidates()
            .filter(|(_, print)| !print.is_bare())
            .find_map(|(index, print)| Some((index, fill(&print.pieces, part)?)));
        let bare = || {
            let mut bare = candidates().filter(|(_, print)| print.is_bare());
            let (index, first) = bare.next()?;
            if bare.any(|(_, other)| other.pieces != first.pieces) {
                return None;
            }
            Some((index, fill(&first.pieces, part)?))
        };
        let Some((index, filled)) = labelled.or_else(bare) else {
            self.0.drain(..sure.map_or(0, |sure| sure + 1));
            return Vec::new();
        };
        if self.0[index].occurs != Occurs::Repeatedly {
            self.0.drain(..=index);
        }
        filled
    }

    /// Reads all the remaining parts from one text that has a line break between them.
    fn read_joined(&mut self, mut joined: &str) -> Filled {
        let prints = std::mem::take(&mut self.0);
        let mut filled = Vec::new();
        // Of the uncertain prints, only a status on the last line can be told from the output above it.
        for print in prints.iter().rev().take_while(|print| print.occurs != Occurs::Once) {
            if let Some((above, last)) = joined.rsplit_once('\n')
                && !print.pieces.iter().any(Piece::is_open)
                && let Some(status) = fill(&print.pieces, last)
            {
                filled.extend(status);
                joined = above;
            }
        }
        let sure = prints.into_iter().filter(|print| print.occurs == Occurs::Once);
        let pieces =
            sure.flat_map(|print| [Piece::Literal("\n".into())].into_iter().chain(print.pieces));
        filled.extend(fill(&pieces.skip(1).collect::<Vec<_>>(), joined).unwrap_or_default());
        filled
    }
}

impl Print {
    /// Whether any text at all could be this print.
    fn is_bare(&self) -> bool {
        self.pieces.iter().all(|piece| piece.is_open() && !matches!(piece, Piece::Json(_)))
    }
}

impl Piece {
    /// Whether only what follows the piece can tell where it ends.
    fn is_open(&self) -> bool {
        matches!(
            self,
            Piece::Unknown | Piece::Json(_) | Piece::Slot(Slot { field: Field::Output, .. })
        )
    }

    pub(super) fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                Piece::Literal(text) => text.len(),
                Piece::Json(slots) => slots
                    .iter()
                    .flat_map(|(path, _)| path)
                    .map(|key| size_of::<String>() + key.len())
                    .sum(),
                Piece::Slot(_) | Piece::Unknown => 0,
            }
    }
}

/// What stands in each slot, if the text has this form.
fn fill(pieces: &[Piece], text: &str) -> Option<Filled> {
    let mut filled = Vec::new();
    let mut labels = pieces.split(Piece::is_open);
    let mut rest = strip_label(labels.next()?, text, &mut filled)?;
    let mut open = pieces.iter().filter(|piece| piece.is_open()).zip(labels).peekable();
    while let Some((piece, label)) = open.next() {
        let is_last = open.peek().is_none();
        let end = match piece {
            _ if is_last && label.is_empty() => rest.len(),
            Piece::Json(_) if !is_last => json_length(rest)?,
            _ => find_label(label, rest, is_last)?,
        };
        match piece {
            Piece::Slot(slot) => filled.push((*slot, rest[..end].to_owned())),
            Piece::Json(slots) => filled.extend(fill_json(slots, &rest[..end])?),
            _ => {}
        }
        rest = strip_label(label, &rest[end..], &mut filled)?;
    }
    if rest.is_empty() { Some(filled) } else { None }
}

/// The text after a label, which is made of literals and numbers.
fn strip_label<'a>(label: &[Piece], mut text: &'a str, filled: &mut Filled) -> Option<&'a str> {
    for piece in label {
        let rest = match piece {
            Piece::Literal(literal) => text.strip_prefix(literal)?,
            // A number, or `undefined`.
            _ => text
                .strip_prefix('-')
                .unwrap_or(text)
                .trim_start_matches(|c: char| c.is_ascii_alphanumeric()),
        };
        if let Piece::Slot(slot) = piece {
            filled.push((*slot, text[..text.len() - rest.len()].to_owned()));
        }
        text = rest;
    }
    Some(text)
}

/// Where the label begins in the text. `None` also for a blank label, which any output may hold.
fn find_label(label: &[Piece], text: &str, ends_text: bool) -> Option<usize> {
    let Some(Piece::Literal(opening)) = label.first() else { return None };
    let after = |at: usize| strip_label(label, &text[at..], &mut Vec::new());
    if ends_text {
        let mut starts = text.rmatch_indices(opening.as_str()).map(|(at, _)| at);
        return starts.find(|at| after(*at) == Some(""));
    }
    if label.iter().all(|piece| matches!(piece, Piece::Literal(text) if text.trim().is_empty())) {
        return None;
    }
    // An output's own last line break may overlap the label's first.
    let starts = text.match_indices(opening.chars().next()?).map(|(at, _)| at);
    starts.into_iter().find(|at| after(*at).is_some())
}

fn json_length(text: &str) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    values.next()?.ok()?;
    Some(values.byte_offset())
}

fn fill_json(slots: &[(Vec<String>, Slot)], text: &str) -> Option<Filled> {
    let Ok(root) = serde_json::from_str::<Raw<'_>>(text) else {
        return fill_truncated_json(slots, text);
    };
    let read = |(path, slot): &(Vec<String>, Slot)| {
        let value = path.iter().try_fold(root, |parent, key| {
            match json::parse::<Vec<Raw<'_>>>(parent) {
                Some(items) => items.get(key.parse::<usize>().ok()?).copied(),
                None => Fields::parse(parent.get()).raw(key),
            }
        })?;
        Some((*slot, json::parse(value).map_or_else(|| value.get().to_owned(), Text::into_string)))
    };
    let filled: Filled = slots.iter().filter_map(read).collect();
    if filled.is_empty() { None } else { Some(filled) }
}

/// Reads one call's object whose middle was cut out. Its numbers come before its output.
fn fill_truncated_json(slots: &[(Vec<String>, Slot)], text: &str) -> Option<Filled> {
    let (key, output) = slots.iter().find_map(|(path, slot)| match &path[..] {
        [key] if slot.field == Field::Output => Some((key, *slot)),
        _ => None,
    })?;
    if slots.iter().any(|(_, slot)| slot.call != output.call) {
        return None;
    }
    let (head, rest) = text.split_once(&format!("\"{key}\":"))?;
    let mut filled = fill_json(slots, &format!("{head}\"\":0}}")).unwrap_or_default();
    let literal = rest.trim_end_matches(['}', '\n']).trim_matches([' ', '"']);
    filled.push((output, unescape(literal)));
    Some(filled)
}
