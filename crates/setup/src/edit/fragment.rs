//! The parts of a file that segue can add and take away.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::FileMode;

/// One thing that a file is to hold. It is stored in the ledger.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fragment {
    /// The value at a path, in JSON or TOML.
    Member { path: Vec<String>, value: Value },
    /// What a JSON file needs beside segue's fragments, such as its version. Any value will do, and it
    /// stays while the user has fragments of their own there.
    Scaffold { path: Vec<String>, value: Value },
    /// An element of the list at a path, in JSON.
    Element { path: Vec<String>, value: Value },
    /// The text between segue's markers, in Markdown.
    Block(String),
    /// One of the lines between segue's markers, in a file whose comments begin with `#`.
    Line(String),
    /// The lines between segue's markers, at the top of a shell script.
    Script(String),
    /// The whole file.
    File {
        hash: u64,
        #[serde(skip)]
        bytes: Vec<u8>,
        #[serde(skip)]
        mode: FileMode,
    },
}

/// Whether a file holds a fragment, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    Current,
    /// Something else is in its slot.
    Differs,
    Missing,
}

impl Presence {
    /// Judges what was found in a fragment's slot, if anything was.
    pub(crate) fn of<T>(found: Option<T>, is_wanted: impl FnOnce(T) -> bool) -> Self {
        let Some(found) = found else { return Self::Missing };
        if is_wanted(found) { Self::Current } else { Self::Differs }
    }
}

impl Fragment {
    /// A whole file with these bytes.
    pub fn file(bytes: Vec<u8>, mode: FileMode) -> Self {
        Self::File { hash: hash(&bytes), bytes, mode }
    }

    pub fn is_scaffold(&self) -> bool {
        matches!(self, Self::Scaffold { .. })
    }

    /// A fragment for each member of its object, if it is a member that has one.
    pub(crate) fn members(&self) -> Vec<Self> {
        let Self::Member { path, value: Value::Object(members) } = self else { return Vec::new() };
        members
            .iter()
            .map(|(key, value)| Self::Member {
                path: [&path[..], std::slice::from_ref(key)].concat(),
                value: value.clone(),
            })
            .collect()
    }

    /// Whether one would take the other's place in a file.
    pub(crate) fn shares_slot(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Member { path: a, .. }, Self::Member { path: b, .. })
            | (Self::Scaffold { path: a, .. }, Self::Scaffold { path: b, .. }) => a == b,
            (Self::Element { path: a, value }, Self::Element { path: b, value: other }) => {
                a == b && is_same_element(value, other)
            }
            (Self::Line(a), Self::Line(b)) => a == b,
            (Self::Block(_), Self::Block(_))
            | (Self::Script(_), Self::Script(_))
            | (Self::File { .. }, Self::File { .. }) => true,
            _ => false,
        }
    }
}

/// The hash of a file without its carriage returns. Git may have changed its line endings on the way.
pub(crate) fn hash(bytes: &[u8]) -> u64 {
    xxh3_64(&bytes.iter().copied().filter(|byte| *byte != b'\r').collect::<Vec<u8>>())
}

/// Whether two elements of a list are the same. Two that run segue's hook are, wherever the binary lies
/// and whatever else is in them.
pub(crate) fn is_same_element(a: &Value, b: &Value) -> bool {
    a == b || (hook_in(a).is_some() && hook_in(b).is_some())
}

/// The command that runs segue's hook and nothing more, at any depth.
pub(crate) fn hook_in(value: &Value) -> Option<&str> {
    let is_hook = |command: &&str| {
        let guarded = command
            .strip_prefix("command -v segue >/dev/null 2>&1 && ")
            .and_then(|rest| rest.strip_suffix(" || true"));
        let words = shlex::split(guarded.unwrap_or(command)).unwrap_or_default();
        matches!(&words[..], [program, hook, rest @ ..] if is_segue(program) && hook == "hook" && rest.len() <= 2)
    };
    let mut inner = value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|object| object.values()));
    value["command"].as_str().filter(is_hook).or_else(|| inner.find_map(hook_in))
}

/// Whether a path names a segue binary.
pub(crate) fn is_segue(program: &str) -> bool {
    program.rsplit(['/', '\\']).next().is_some_and(|name| name.starts_with("segue"))
}

/// Whether a value has all that is wanted. The user may have added to it.
pub(crate) fn covers(found: &Value, wanted: &Value) -> bool {
    let (Value::Object(found), Value::Object(wanted)) = (found, wanted) else {
        return found == wanted;
    };
    wanted.iter().all(|(key, wanted)| found.get(key).is_some_and(|found| covers(found, wanted)))
}
