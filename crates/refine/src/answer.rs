//! Reads a model's answer, which may be in a code block, among remarks, or cut short.

use segue_handoff::NoteKind;
use segue_session::text::clean;
use serde::Deserialize;
use serde_json::{Deserializer, Value, json};

/// A model's answer, yet to be parsed.
#[derive(Clone, Copy)]
pub struct RawAnswer<'a> {
    pub text: &'a str,
    /// It reached the limit on its length.
    pub is_cut: bool,
}

/// The JSON schema of the notes. A model is held to the alphabetical order of the names, so each follows what it builds on.
pub(crate) fn schema() -> Value {
    let text = json!({"type": "string"});
    let kinds = NoteKind::ALL.map(NoteKind::name);
    let item = json!({"kind": {"type": "string", "enum": kinds}, "line": {"type": "integer"}, "quote": text, "text": text, "why": text});
    // A weak model goes on with a list for as long as it may.
    let list = |items: Value| json!({"type": "array", "items": items, "maxItems": 12});
    object(json!({"items": list(object(item)), "obsolete": list(json!({"type": "integer"}))}))
}

/// The JSON schema of an answer that is a list of objects with these properties.
pub fn schema_of_items(properties: Value) -> Value {
    object(json!({"items": {"type": "array", "items": object(properties)}}))
}

/// The schema of an object. OpenAI's strict form needs every property, and no other.
fn object(properties: Value) -> Value {
    let names =
        Vec::from_iter(properties.as_object().into_iter().flat_map(|all| all.keys().cloned()));
    json!({"type": "object", "properties": properties, "required": names, "additionalProperties": false})
}

/// The whole elements of the answer's list with this name. `None` if it has none, or one that is
/// broken although the answer was not cut.
pub fn items_in(answer: &str, name: &str, is_cut: bool) -> Option<Vec<Value>> {
    // Some models think aloud first.
    let answer = answer.rsplit_once("</think>").map_or(answer, |(_, rest)| rest);
    let key = format!("\"{name}\"");
    let mut starts = answer.match_indices(&key).map(|(at, _)| &answer[at + key.len()..]);
    let mut rest = starts
        .find_map(|rest| rest.trim_start().strip_prefix(':')?.trim_start().strip_prefix('['))?;
    let mut items = Vec::new();
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
        let mut values = Deserializer::from_str(rest).into_iter::<Value>();
        match values.next() {
            Some(Ok(item)) => {
                items.push(item);
                rest = &rest[values.byte_offset()..];
            }
            _ if is_cut || rest.starts_with(']') => return Some(items),
            _ => return None,
        }
    }
}

/// An answer's lists as plain JSON, with every string in them redacted. It is empty if it has no items.
///
/// Redacting the answer as it came would miss a secret with an escape in it, and could break its JSON.
pub fn redacted(answer: &str, is_cut: bool) -> String {
    let Some(items) = items_in(answer, "items", is_cut) else { return String::new() };
    let obsolete = items_in(answer, "obsolete", is_cut);
    redact_strings(json!({"obsolete": obsolete, "items": items})).to_string()
}

fn redact_strings(value: Value) -> Value {
    match value {
        Value::String(text) => clean(&text).into(),
        Value::Array(items) => items.into_iter().map(redact_strings).collect(),
        Value::Object(members) => {
            members.into_iter().map(|(name, value)| (clean(&name), redact_strings(value))).collect()
        }
        other => other,
    }
}

/// An item as a model gave it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Item {
    pub(crate) kind: String,
    /// A number, or a pointer in a string.
    pub(crate) line: Value,
    pub(crate) quote: String,
    pub(crate) text: String,
    pub(crate) why: Option<String>,
}
