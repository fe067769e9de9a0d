//! One thing that a file is to hold.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

/// It is stored in the ledger.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// The value at a path, in JSON or TOML.
    Member { path: Vec<String>, value: Value },
    /// An element of the list at a path, in JSON.
    Element { path: Vec<String>, value: Value },
    /// The text between segue's markers, in Markdown.
    Block(String),
    /// One of the lines between segue's markers, in a file whose comments begin with `#`.
    Line(String),
    /// The whole file.
    File {
        hash: u64,
        #[serde(skip)]
        bytes: Vec<u8>,
        #[serde(skip)]
        is_executable: bool,
    },
}

/// How a file stands to an entry, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Current,
    /// Something else is in its place.
    Differs,
    Missing,
}

impl Entry {
    pub fn file(bytes: Vec<u8>, is_executable: bool) -> Self {
        Self::File { hash: hash(&bytes), bytes, is_executable }
    }

    /// Whether one would take the other's place in a file.
    pub(crate) fn shares_slot(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Member { path: a, .. }, Self::Member { path: b, .. }) => a == b,
            (Self::Element { path: a, value }, Self::Element { path: b, value: other }) => {
                a == b && is_same_element(value, other)
            }
            (Self::Line(a), Self::Line(b)) => a == b,
            (Self::Block(_), Self::Block(_)) | (Self::File { .. }, Self::File { .. }) => true,
            _ => false,
        }
    }
}

/// Git may have changed a file's line endings on the way.
pub(crate) fn hash(bytes: &[u8]) -> u64 {
    xxh3_64(&bytes.iter().copied().filter(|byte| *byte != b'\r').collect::<Vec<u8>>())
}

/// A hook of segue's is the same hook wherever the binary lies. One that stands with others is the user's.
pub(crate) fn is_same_element(a: &Value, b: &Value) -> bool {
    let is_hook = |element: &Value| {
        let mut commands = Vec::new();
        collect_commands(element, &mut commands);
        let runs_hook = |command: &&str| {
            let words: Vec<&str> = command.split_whitespace().collect();
            let is_segue = |word: &str| {
                word.rsplit(['/', '\\']).next().is_some_and(|name| name.starts_with("segue"))
            };
            words.windows(2).any(|pair| is_segue(pair[0]) && pair[1] == "hook")
        };
        !commands.is_empty() && commands.iter().all(runs_hook)
    };
    a == b || (is_hook(a) && is_hook(b))
}

fn collect_commands<'a>(value: &'a Value, commands: &mut Vec<&'a str>) {
    commands.extend(value["command"].as_str());
    let inner = value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|object| object.values()));
    inner.for_each(|inner| collect_commands(inner, commands));
}
