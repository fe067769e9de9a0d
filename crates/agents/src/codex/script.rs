//! Picks commands and plans out of the JavaScript from which recent models call their tools.
//!
//! Codex reports a command only when it ends, and a plan never, so the script is the only record
//! of a plan or of a command that is still running. Only string literals are read; nothing is run.

use segue_session::{Step, pattern};

use crate::json::Text;
use crate::output::step;

const STRING: &str = r#"("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`)"#;

/// The shell lines that the script passes to `exec_command` as literals.
pub(super) fn commands(script: &str) -> Vec<String> {
    if !script.contains("exec_command") {
        return Vec::new();
    }
    let found = pattern!(r#"(?s)[{, \n]["']?cmd["']?[ \n]*:[ \n]*"#, STRING, r"[ \n]*[,}]")
        .captures_iter(script);
    found.filter_map(|captures| unquote(&captures[1])).collect()
}

/// The plan that the script passes to `update_plan`.
pub(super) fn plan(script: &str) -> Option<Vec<Step>> {
    if !script.contains("update_plan") {
        return None;
    }
    // A plan may be built before the call that sends it, so the whole script is searched.
    let fields = pattern!(r#"(?s)[{, \n]["']?(step|status)["']?[ \n]*:[ \n]*"#, STRING)
        .captures_iter(script);
    let (mut text, mut status, mut steps) = (None, None, Vec::new());
    for field in fields {
        *if &field[1] == "step" { &mut text } else { &mut status } = unquote(&field[2]);
        if let (Some(found_text), Some(found_status)) = (&text, &status) {
            steps.push(step(found_text, found_status));
            (text, status) = (None, None);
        }
    }
    (!steps.is_empty()).then_some(steps)
}

/// The value of a string literal, unless it is a template whose value is known only when it runs.
fn unquote(literal: &str) -> Option<String> {
    if let Ok(text) = serde_json::from_str::<Text<'_>>(literal) {
        return Some(text.into_string());
    }
    if literal.starts_with('`') && literal.contains("${") {
        return None;
    }
    let unescaped = pattern!(r"(?s)\\(.)").replace_all(
        &literal[1..literal.len() - 1],
        |escape: &regex::Captures<'_>| match &escape[1] {
            "n" => "\n".to_owned(),
            "t" => "\t".to_owned(),
            other => other.to_owned(),
        },
    );
    Some(unescaped.into_owned())
}
