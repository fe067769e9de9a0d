//! The fields of Pi's entries that segue uses.

use serde::Deserialize;

use crate::json::{Content, Fields, Raw, Text};

/// One line of a transcript.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Record<'a> {
    pub(super) r#type: Text<'a>,
    pub(super) id: Option<Text<'a>>,
    pub(super) parent_id: Option<Text<'a>>,
    pub(super) parent_session: Option<Raw<'a>>,
    pub(super) timestamp: Option<Text<'a>>,
    pub(super) cwd: Option<Text<'a>>,
    pub(super) name: Option<Text<'a>>,
    pub(super) summary: Option<Text<'a>>,
    pub(super) content: Option<Content<'a>>,
    pub(super) message: Option<Message<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    pub(super) role: Text<'a>,
    pub(super) content: Option<Content<'a, Block<'a>>>,
    /// Milliseconds since 1970, when the message was made. The entry has the time it was stored.
    pub(super) timestamp: Option<Raw<'a>>,
    pub(super) model: Option<Text<'a>>,
    pub(super) stop_reason: Option<Text<'a>>,
    pub(super) error_message: Option<Text<'a>>,
    pub(super) tool_call_id: Option<Text<'a>>,
    pub(super) tool_name: Option<Text<'a>>,
    pub(super) is_error: Option<bool>,
    pub(super) command: Option<Text<'a>>,
    pub(super) output: Option<Text<'a>>,
    pub(super) exit_code: Option<i32>,
    pub(super) details: Option<Raw<'a>>,
    pub(super) nested_calls: Option<Fields<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    pub(super) r#type: Text<'a>,
    pub(super) text: Option<Text<'a>>,
    pub(super) id: Option<Text<'a>>,
    pub(super) name: Option<Text<'a>>,
    pub(super) arguments: Option<Fields<'a>>,
}

/// Types that carry nothing that segue uses. Any other that it does not read is reported as unfamiliar.
pub(super) const BOOKKEEPING: [&str; 7] =
    ["model_change", "thinking_level_change", "label", "custom", "usage", "context_edit", "system"];
