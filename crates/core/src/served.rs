//! The reply of `serve`.

use schemars::JsonSchema;
use segue_session::Schema;
use serde::Serialize;

/// Where the dashboard is.
#[derive(Serialize, JsonSchema)]
pub struct Served {
    /// With the token, which is new at each start.
    pub url: String,
}

impl Schema for Served {
    const NAME: &'static str = "segue.serve/1";
}
