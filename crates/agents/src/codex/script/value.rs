//! The values of a traced script, in which what a command returns is a placeholder.

use super::UNKNOWN;
use super::parse::Node;
use super::print::{Field, Piece, Slot};

/// A JavaScript value, as far as it is known without running anything.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value<'a> {
    Unknown,
    Undefined,
    Bool(bool),
    Number(f64),
    Text(Vec<Piece>),
    Array(Vec<Value<'a>>),
    Object(Vec<(String, Value<'a>)>),
    Function { parameters: &'a [Node<'a>], body: &'a Node<'a> },
}

impl<'a> Value<'a> {
    pub(super) fn text(text: &str) -> Self {
        Value::Text(vec![Piece::Literal(text.to_owned())])
    }

    /// What the script's `call`th shell call returns.
    pub(super) fn returned_by(call: usize) -> Self {
        let fields = [
            ("output", Field::Output),
            ("exit_code", Field::ExitCode),
            ("session_id", Field::Process),
        ];
        let placeholder = |field| Value::Text(vec![Piece::Slot(Slot { call, field })]);
        Value::Object(fields.map(|(name, field)| (name.to_owned(), placeholder(field))).into())
    }

    /// The values one after another, as text.
    pub(super) fn concatenated(values: impl IntoIterator<Item = Self>) -> Self {
        let mut pieces = Vec::new();
        for piece in values.into_iter().flat_map(Value::into_pieces) {
            match (pieces.last_mut(), piece) {
                (_, Piece::Literal(text)) if text.is_empty() => {}
                (Some(Piece::Literal(last)), Piece::Literal(text)) => last.push_str(&text),
                // A command's output and that of its polls are one output.
                (Some(last @ Piece::Slot(_)), piece) if *last == piece => {}
                (_, piece) => pieces.push(piece),
            }
        }
        Value::Text(pieces)
    }

    /// The value as `text(…)` prints it.
    pub(super) fn into_pieces(self) -> Vec<Piece> {
        match self {
            Value::Text(pieces) => pieces,
            Value::Number(number) => vec![Piece::Literal(number.to_string())],
            Value::Array(_) | Value::Object(_) => vec![self.to_json()],
            _ => vec![Piece::Unknown],
        }
    }

    /// The value as `JSON.stringify` writes it.
    pub(super) fn to_json(&self) -> Piece {
        if let Some(text) = self.literal() {
            return Piece::Literal(serde_json::Value::from(text).to_string());
        }
        let mut slots = Vec::new();
        self.find_slots(&mut Vec::new(), &mut slots);
        if slots.is_empty() { Piece::Unknown } else { Piece::Json(slots) }
    }

    fn find_slots(&self, path: &mut Vec<String>, found: &mut Vec<(Vec<String>, Slot)>) {
        found.extend(self.slot().map(|slot| (path.clone(), slot)));
        for (key, value) in self.entries() {
            path.push(key);
            value.find_slots(path, found);
            path.pop();
        }
    }

    /// The fields of an object, or the items of an array under their numbers.
    pub(super) fn entries(&self) -> Vec<(String, &Self)> {
        match self {
            Value::Array(items) => {
                items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
            }
            Value::Object(fields) => {
                fields.iter().map(|(key, value)| (key.clone(), value)).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn member(&self, key: &str) -> Self {
        let found = match self {
            Value::Array(items) if key == "length" => return Value::Number(items.len() as f64),
            Value::Array(items) => key.parse().ok().and_then(|index: usize| items.get(index)),
            Value::Object(fields) => {
                fields.iter().rfind(|(name, _)| name == key).map(|(_, value)| value)
            }
            _ => None,
        };
        found.cloned().unwrap_or(Value::Unknown)
    }

    pub(super) fn number(&self) -> Option<f64> {
        if let Value::Number(number) = self { Some(*number) } else { None }
    }

    /// The placeholder that the value is, if it is nothing more.
    pub(super) fn slot(&self) -> Option<Slot> {
        let Value::Text(pieces) = self else { return None };
        if let [Piece::Slot(slot)] = pieces[..] { Some(slot) } else { None }
    }

    /// The text that the value is, if all of it is known.
    pub(super) fn literal(&self) -> Option<&str> {
        let Value::Text(pieces) = self else { return None };
        match &pieces[..] {
            [] => Some(""),
            [Piece::Literal(text)] => Some(text),
            _ => None,
        }
    }

    /// The value as text, with [`UNKNOWN`] for what is not known of it.
    pub(super) fn spelled(self) -> String {
        let spell =
            |piece| if let Piece::Literal(text) = piece { text } else { UNKNOWN.to_owned() };
        self.into_pieces().into_iter().map(spell).collect()
    }

    /// Whether the value counts as true, if that is known.
    pub(super) fn truth(&self) -> Option<bool> {
        match self {
            Value::Unknown => None,
            Value::Undefined => Some(false),
            Value::Bool(truth) => Some(*truth),
            Value::Number(number) => Some(*number != 0.0),
            Value::Text(_) => self.literal().map(|text| !text.is_empty()),
            Value::Array(_) | Value::Object(_) | Value::Function { .. } => Some(true),
        }
    }

    /// The value of `self operator other`, for an operator that evaluates both sides.
    pub(super) fn combined(self, operator: &str, other: Self) -> Self {
        if let (Some(left), Some(right)) = (self.number(), other.number()) {
            return match operator {
                "+" => Value::Number(left + right),
                "-" => Value::Number(left - right),
                "*" => Value::Number(left * right),
                "<" => Value::Bool(left < right),
                "<=" => Value::Bool(left <= right),
                ">" => Value::Bool(left > right),
                ">=" => Value::Bool(left >= right),
                "==" | "===" => Value::Bool(left == right),
                "!=" | "!==" => Value::Bool(left != right),
                _ => Value::Unknown,
            };
        }
        match (operator, self.literal(), other.literal()) {
            ("+", ..) => Value::concatenated([self, other]),
            ("==" | "===", Some(left), Some(right)) => Value::Bool(left == right),
            ("!=" | "!==", Some(left), Some(right)) => Value::Bool(left != right),
            _ => Value::Unknown,
        }
    }

    /// Roughly how many bytes the value takes.
    pub(super) fn size(&self) -> usize {
        size_of::<Self>()
            + match self {
                Value::Text(pieces) => pieces.iter().map(Piece::size).sum(),
                Value::Array(items) => items.iter().map(Value::size).sum(),
                Value::Object(fields) => {
                    fields.iter().map(|(key, value)| key.len() + value.size()).sum()
                }
                _ => 0,
            }
    }
}
