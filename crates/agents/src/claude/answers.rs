//! The user's answers to the questions that Claude Code asks through a tool.

use segue_session::Kind;

use crate::json::{self, Fields, Text};
use crate::output::Output;
use crate::questions::Questions;

/// Emits the options that the user picked, and the words that they typed in place of one or beside it.
pub(super) fn read(details: &Fields<'_>, out: &mut Output<'_>) {
    let questions = Questions::of(details);
    let mut given = Vec::new();
    for (question, answer) in details.object("answers").0 {
        // Claude Code puts a remark in brackets where the user left only a note.
        if let Some(answer) =
            json::parse::<Text<'_>>(answer).filter(|answer| !answer.starts_with('('))
        {
            questions.answer(&question, &answer, out);
            given.push(answer);
        }
    }
    for (_, annotation) in details.object("annotations").0 {
        // Some versions record a typed answer as a note as well.
        let note = Fields::parse(annotation.get()).string("notes");
        if given.iter().all(|answer| answer.trim() != note.trim()) {
            out.human(Kind::MID_TURN, &note);
        }
    }
}
