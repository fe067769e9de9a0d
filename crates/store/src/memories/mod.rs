//! Memories: each change is appended as a revision, and the latest is what is looked up.

mod derived;
mod read;
mod upkeep;
mod write;

pub use read::{ActiveMemories, KnownWording};
use rusqlite::Row;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use write::Memories;
use xxhash_rust::xxh3::xxh3_64;

use crate::records::MemoryId;
use crate::{CheckoutId, Error, Result};

/// The key that memories are filed under: a checkout, a workspace or the user. Its column is `shelf`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(pub(crate) i64);

impl ScopeId {
    pub const USER: Self = Self(0);

    pub fn of_checkout(checkout: CheckoutId) -> Self {
        Self(checkout.0.into())
    }

    pub fn of_workspace(name: &str) -> Self {
        Self(-1 - (xxh3_64(name.to_lowercase().as_bytes()) >> 2).cast_signed())
    }
}

/// The key of a term in `postings`. Half of a hash is enough, since each memory that it leads to is read before it counts.
fn term_key(term: &str) -> i32 {
    xxh3_64(term.as_bytes()) as i32
}

fn id_at(row: &Row<'_>, index: usize) -> Result<MemoryId> {
    MemoryId::parse(&row.get::<_, String>(index)?)
        .ok_or_else(|| Error::damaged("an id is malformed"))
}

/// The JSON in a row's first column.
pub(crate) fn from_json<T: DeserializeOwned>(row: &Row<'_>) -> Result<T> {
    serde_json::from_str(row.get_ref(0)?.as_str().map_err(Error::damaged)?).map_err(Error::damaged)
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("its keys are strings")
}
