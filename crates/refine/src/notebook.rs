//! The notes so far, which each chunk's answer adds to and strikes from.

use std::cmp::Reverse;

use segue_handoff::{Note, NoteKind, Rejection};
use segue_session::tokens;
use serde_json::Value;

use crate::answer::{RawAnswer, items_in};
use crate::check::Checker;
use crate::rows::Row;

/// The most items of one answer that are looked at.
const MAX_ITEMS: usize = 64;

/// The most next actions that are kept. Older ones have mostly been done without a word.
const MAX_NEXT: usize = 6;

/// The notes that have passed their checks, and the items that have not.
#[derive(Default)]
pub struct Notebook {
    /// A note's number is its index plus 1, so one that is struck leaves a gap.
    notes: Vec<Option<Note>>,
    pub rejected: Vec<Rejection>,
}

impl Notebook {
    /// Takes the answer for the rows from `start` on. False, with nothing changed, if it is not one.
    pub fn take(
        &mut self,
        RawAnswer { text, is_cut }: RawAnswer<'_>,
        rows: &[Row],
        start: usize,
    ) -> bool {
        let Some(items) = items_in(text, "items", is_cut) else { return false };
        if is_cut && items.is_empty() {
            return false;
        }
        let obsolete = items_in(text, "obsolete", is_cut).unwrap_or_default();
        for number in obsolete.iter().filter_map(Value::as_u64) {
            if let Some(note) = self.notes.get_mut((number as usize).wrapping_sub(1)) {
                *note = None;
            }
        }
        let checker = Checker::new(rows, start);
        for item in items.iter().take(MAX_ITEMS) {
            match checker.check(item) {
                Ok(note) => self.add(note),
                Err(rejection) => self.rejected.push(rejection),
            }
        }
        true
    }

    fn add(&mut self, note: Note) {
        let is_single = matches!(note.kind, NoteKind::Goal | NoteKind::Step);
        let of_its_kind = || self.notes.iter().flatten().filter(|other| other.kind == note.kind);
        let is_repeated = of_its_kind().any(|other| other.text.eq_ignore_ascii_case(&note.text));
        let is_outdated = is_single && of_its_kind().any(|other| other.line > note.line);
        if is_repeated || is_outdated {
            return;
        }
        let is_full =
            is_single || (note.kind == NoteKind::Next && of_its_kind().count() >= MAX_NEXT);
        let has_its_kind =
            |other: &&mut Option<Note>| other.as_ref().is_some_and(|other| other.kind == note.kind);
        if is_full && let Some(oldest) = self.notes.iter_mut().find(has_its_kind) {
            *oldest = None;
        }
        self.notes.push(Some(note));
    }

    /// The notes, by kind and then by line.
    pub fn notes(&self) -> Vec<Note> {
        let mut notes: Vec<Note> = self.notes.iter().flatten().cloned().collect();
        notes.sort_by_key(|note| (note.kind, note.line));
        notes
    }

    /// A numbered list for the model, within so many tokens. Notes on the work in hand and the newest come first.
    pub(crate) fn listed(&self, mut room: usize) -> String {
        let numbered =
            (1..).zip(&self.notes).filter_map(|(number, note)| Some((number, note.as_ref()?)));
        let mut notes: Vec<(usize, &Note)> = numbered.collect();
        notes.sort_by_key(|(number, note)| (note.kind.min(NoteKind::Decision), Reverse(*number)));
        let mut list = String::new();
        for (number, note) in notes {
            let line = format!("{number}. {}: {}\n", note.kind.name(), note.text);
            let Some(rest) = room.checked_sub(tokens::count(&line)) else { break };
            room = rest;
            list += &line;
        }
        list
    }
}
