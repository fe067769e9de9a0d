//! How a result is printed as JSON.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A result that can be printed as JSON.
pub trait Schema: Serialize + JsonSchema {
    /// The value of its `schema` field. The number changes only if a field is renamed or removed.
    const NAME: &'static str;
}

/// A result with its `schema` field.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Tagged<T> {
    /// Names the kind of result and its version.
    pub schema: String,
    #[serde(flatten)]
    pub result: T,
}

impl<'a, T: Schema> Tagged<&'a T> {
    pub fn new(result: &'a T) -> Self {
        Self { schema: T::NAME.to_owned(), result }
    }
}
