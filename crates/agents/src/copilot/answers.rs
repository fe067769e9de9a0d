//! The user's answers to `ask_user`, which asks one question or puts up a form.

use crate::json::Fields;
use crate::output::Output;
use crate::questions::Questions;

const LABELS: [&str; 2] = ["User selected: ", "User responded: "];
const BEFORE_FIELDS: &str = "User responded:\n";

pub(super) fn questions(arguments: &Fields<'_>) -> Questions {
    let fields = arguments.at("requestedSchema", &["properties"]);
    if fields.0.is_empty() {
        Questions::of(arguments)
    } else {
        Questions::of_form(&arguments.string("message"), &fields)
    }
}

/// Emits the answers in a call's `result`.
pub(super) fn read(questions: &Questions, result: &Fields<'_>, out: &mut Output<'_>) {
    let brief = result.string("content");
    let detailed = result.string("detailedContent");
    let fields = by_field(questions, detailed.strip_prefix(BEFORE_FIELDS).unwrap_or_default());
    if fields.is_empty()
        && let Some(answer) = LABELS.iter().find_map(|label| brief.strip_prefix(label))
    {
        return questions.answer("0", answer, out);
    }
    for (field, answer) in fields {
        questions.answer(field, &answer, out);
    }
}

/// Splits a form's result into fields and answers. Each answer starts a line with `field: `, and a
/// typed one may run over more lines.
fn by_field<'a>(questions: &Questions, lines: &'a str) -> Vec<(&'a str, String)> {
    let mut answers: Vec<(&str, String)> = Vec::new();
    for line in lines.lines() {
        let named = line.split_once(": ").filter(|(field, _)| questions.has_id(field));
        match (named, answers.last_mut()) {
            (Some((field, answer)), _) => answers.push((field, answer.to_owned())),
            (None, Some((_, answer))) => answer.extend(["\n", line]),
            (None, None) => {}
        }
    }
    answers
}
