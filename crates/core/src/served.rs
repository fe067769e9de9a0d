//! The reply of `serve`.

use schemars::JsonSchema;
use segue_session::Schema;
use serde::{Deserialize, Serialize};

/// Where the dashboard is.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Served {
    /// With the token, which is new at each start.
    pub url: String,
    /// Leads there once, within two minutes. Pass this one to a browser, whose arguments other users can read.
    pub one_use_url: String,
}

impl Schema for Served {
    const NAME: &'static str = "segue.serve/1";
}
