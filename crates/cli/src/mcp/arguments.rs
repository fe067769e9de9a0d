//! Brings a call's arguments into the shape that its tool's schema asks for.
//!
//! Models quote numbers and fill optional arguments with blanks, and clients add keys of their own.
//! What can have only one meaning is accepted. What may have been meant to change the answer is refused.

use clap::CommandFactory;
use serde_json::{Map, Value, json};

use super::schemas;
use crate::failure::Failure;

type Object = Map<String, Value>;

/// Keys that clients add to every tool's schema, for their own use.
const CLIENT_KEYS: [&str; 9] = [
    "description",
    "explanation",
    "intent",
    "random_string",
    "reason",
    "task_progress",
    "tool_action",
    "tool_summary",
    "wait_for_previous",
];

/// How alike two names are, from 0 to 1, if one is a slip for the other.
const MISSPELT: f64 = 0.65;

/// A call's arguments, in the shape that its tool asks for.
pub(super) struct Normalised {
    pub(super) arguments: Value,
    /// The keys that were left out and that the model may have written, so that it can be told.
    pub(super) ignored: Vec<String>,
}

/// What one tool accepts.
struct Parameters<'a> {
    tool: &'a str,
    properties: Object,
    required: Vec<Value>,
}

pub(super) fn normalise(tool: &str, arguments: Object) -> Result<Normalised, Failure> {
    let parameters = Parameters::of(tool);
    let mut ignored = Vec::new();
    if parameters.properties.is_empty() {
        return Ok(Normalised { arguments: json!({}), ignored });
    }
    let arguments = parameters.object(arguments, &mut ignored)?;
    // With no text it records a summary, which is not what a text under another name asks for.
    if let Some(key) = ignored.first()
        && tool == "remember"
        && !arguments.contains_key("text")
        && !arguments.contains_key("findings")
    {
        return Err(parameters.unknown(key, Some("text")));
    }
    Ok(Normalised { arguments: arguments.into(), ignored })
}

impl<'a> Parameters<'a> {
    fn of(tool: &'a str) -> Self {
        let listed = schemas::list().into_iter().find(|listed| listed.name == tool);
        let schema = listed.map_or(Value::Null, |listed| listed.schema_as_json_value());
        let mut properties = schema["properties"].as_object().cloned().unwrap_or_default();
        properties.extend(schemas::unlisted(tool));
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        Self { tool, properties, required }
    }

    /// A call's arguments, or an object in one of its lists, which takes the same keys.
    fn object(&self, object: Object, ignored: &mut Vec<String>) -> Result<Object, Failure> {
        let mut kept = Object::new();
        for (key, value) in object {
            if is_blank(&value) && !self.required.iter().any(|required| *required == *key) {
                continue;
            }
            if let Some(schema) = self.properties.get(&key) {
                let value = self.value(&key, schema, value, ignored)?;
                kept.insert(key, value);
            } else if !is_clients(&key) {
                let likely = self.properties.keys().find(|name| is_alike(&key, name));
                if likely.is_some() || is_option_elsewhere(&key) {
                    return Err(self.unknown(&key, likely.map(String::as_str)));
                }
                ignored.push(key);
            }
        }
        Ok(kept)
    }

    fn value(
        &self,
        key: &str,
        schema: &Value,
        value: Value,
        ignored: &mut Vec<String>,
    ) -> Result<Value, Failure> {
        let (converted, expected) = match (schema["type"].as_str(), value) {
            (Some("array"), value) => {
                let item = |item| self.value(key, &schema["items"], item, ignored);
                return items(value, &schema["items"]).into_iter().map(item).collect();
            }
            (Some("object"), Value::Object(object)) => {
                return Ok(self.object(object, ignored)?.into());
            }
            (Some("string"), value) => (text(&value).map(Value::from), "a string"),
            (Some("integer"), value) => {
                (whole_number(&value).map(Value::from), "a whole number from 0")
            }
            (Some("number"), value) => (number(&value).map(Value::from), "a number"),
            (Some("boolean"), value) => (flag(&value).map(Value::from), "true or false"),
            (_, value) => return Ok(value),
        };
        converted.ok_or_else(|| misfit(format!("{key} must be {expected}")))
    }

    fn unknown(&self, key: &str, likely: Option<&str>) -> Failure {
        let advice = match likely {
            Some(name) => format!("use \"{name}\""),
            None => {
                format!("it has {}", Vec::from_iter(self.properties.keys().cloned()).join(", "))
            }
        };
        misfit(format!("{} has no argument \"{key:.40}\"; {advice}", self.tool))
    }
}

/// The failure of a call whose arguments are not its tool's.
pub(super) fn misfit(cause: impl std::fmt::Display) -> Failure {
    Failure::Usage(format!("the arguments do not fit: {cause}"))
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.iter().all(is_blank),
        Value::Object(object) => object.values().all(is_blank),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

fn is_clients(key: &str) -> bool {
    key.starts_with(['_', '$']) || CLIENT_KEYS.iter().any(|known| letters(known) == letters(key))
}

/// Whether the key is a slip for this name, or a longer or shorter form of it such as `session_id` or `q`.
fn is_alike(key: &str, name: &str) -> bool {
    let key = letters(key);
    let name = letters(name);
    let extends = |long: &str, short: &str| {
        long.starts_with(short) || (short.len() > 3 && long.ends_with(short))
    };
    extends(&key, &name)
        || extends(&name, &key)
        || strsim::normalized_damerau_levenshtein(&key, &name) >= MISSPELT
}

/// Whether another tool or a command has an option of this name, such as `all` or `limit`.
fn is_option_elsewhere(key: &str) -> bool {
    let key = letters(key);
    let is_tools = schemas::list()
        .iter()
        .any(|tool| Parameters::of(&tool.name).properties.keys().any(|name| letters(name) == key));
    let mut program = crate::Arguments::command();
    program.build();
    let mut options = program.get_subcommands().flat_map(clap::Command::get_arguments);
    is_tools
        || options
            .any(|option| letters(option.get_long().unwrap_or(option.get_id().as_str())) == key)
}

/// A name without its case and its separators.
fn letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The items of a list, which may have come as JSON in a string, as one item, or as names between commas.
fn items(value: Value, schema: &Value) -> Vec<Value> {
    let mut items = match value {
        Value::Array(items) => items,
        Value::String(text) => match serde_json::from_str(&text) {
            Ok(Value::Array(items)) => items,
            Ok(object @ Value::Object(_)) => vec![object],
            _ if schema["type"] == "string" => {
                text.split([',', '\n']).map(|item| item.trim().into()).collect()
            }
            _ => vec![text.into()],
        },
        item => vec![item],
    };
    items.retain(|item| !is_blank(item));
    items
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) if number.is_f64() => Some(number.as_f64()?.to_string()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn number(value: &Value) -> Option<f64> {
    text(value)?.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

fn whole_number(value: &Value) -> Option<u64> {
    number(value)
        .filter(|number| *number >= 0.0 && number.fract() == 0.0)
        .map(|number| number as u64)
}

fn flag(value: &Value) -> Option<bool> {
    match text(value)?.trim().to_lowercase().as_str() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
}
