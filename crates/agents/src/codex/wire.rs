//! The envelope of Codex's records.
//!
//! A payload has one of some forty shapes, and most are skipped, so its fields stay undecoded
//! until the reader asks for them. The oldest rollouts have bare payloads with no envelope.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::json::{Cutter, Fields, Text, Token};

/// One line of a rollout.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Envelope<'a> {
    pub(super) timestamp: Option<Token<'a>>,
    pub(super) ordinal: Option<u64>,
    pub(super) r#type: Option<Token<'a>>,
    pub(super) payload: Option<Fields<'a>>,
}

/// The fields that are cut off before parsing. Each is the bulk of a common payload, and comes
/// after every field of it that is used.
const BULKY: [(&str, &str, &str); 3] = [
    ("function_call_output", "output", r#","output":"#),
    ("token_count", "info", r#","info":"#),
    ("reasoning", "summary", r#","summary":"#),
];

/// How far into a line a bulky field is looked for. Only an envelope and a few ids come before it.
const REACH: usize = 320;

static CUTTERS: LazyLock<[Cutter; 3]> =
    LazyLock::new(|| BULKY.map(|(.., key)| Cutter::new(key, r#"{"timestamp":"#, "}}")));

impl<'a> Envelope<'a> {
    /// Parses a line. `start` is scratch space for the part of the line before a cut.
    pub(super) fn parse(line: &'a str, start: &'a mut String) -> serde_json::Result<Self> {
        let found = BULKY
            .iter()
            .zip(&*CUTTERS)
            .find_map(|(bulky, cutter)| Some((bulky, cutter.cut(line, REACH)?)));
        if let Some(((payload_type, name, _), (cut, value))) = found {
            *start = cut;
            if let Ok(Envelope {
                timestamp,
                ordinal,
                r#type: r#type @ Some(_),
                payload: Some(mut payload),
            }) = serde_json::from_str(start)
                && payload.content("type") == *payload_type
                && (*name != "output" || payload.has("call_id"))
            {
                payload.0.push((Text((*name).into()), value));
                return Ok(Self { timestamp, ordinal, r#type, payload: Some(payload) });
            }
        }
        serde_json::from_str(line)
    }
}

/// A header's `history_base`.
#[derive(Deserialize)]
pub(super) struct HistoryBase {
    pub(super) thread_id: String,
    pub(super) end_ordinal_exclusive: u64,
}

/// If this is a subagent's header, the id of the thread that started it, which may be empty.
pub(super) fn parent(header: &Fields<'_>) -> Option<String> {
    let source = header.object("source");
    let spawn = source.object("subagent").object("thread_spawn");
    match header.text("parent_thread_id").or_else(|| spawn.text("parent_thread_id")) {
        Some(parent) => Some(parent.into_string()),
        None if source.has("subagent") => Some(String::new()),
        None => None,
    }
}

/// Types that carry nothing that segue uses, or repeat what another record says.
/// Any other that it does not read is reported as unfamiliar.
pub(super) const BOOKKEEPING: [&str; 35] = [
    "reasoning",
    "token_count",
    "token_usage_record",
    "agent_reasoning",
    "agent_reasoning_raw_content",
    "world_state",
    "inter_agent_communication_metadata",
    "thread_settings_applied",
    "additional_tools",
    "ghost_snapshot",
    "context_compacted",
    "compaction",
    "web_search_end",
    "dynamic_tools_updated",
    "retained_context",
    "configuration_update",
    "context_compaction",
    "view_image_tool_call",
    "entered_review_mode",
    "exited_review_mode",
    "tool_search_call",
    "tool_search_output",
    "collab_agent_spawn_end",
    "collab_waiting_end",
    "collab_close_end",
    "Reasoning",
    "ImageView",
    "CollabAgentToolCall",
    "ContextCompaction",
    "HookPrompt",
    "WebSearch",
    "Plan",
    "DynamicToolCall",
    "Extension",
    "FunctionCallOutput",
];
