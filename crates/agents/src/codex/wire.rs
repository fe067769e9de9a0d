//! The fields of Codex's records that segue uses.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json::{Content, Fields, Text};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Envelope<'a> {
    pub(super) timestamp: Option<Text<'a>>,
    pub(super) ordinal: Option<u64>,
    pub(super) r#type: Option<Text<'a>>,
    pub(super) payload: Option<Payload<'a>>,
}

/// Every payload in one struct: a tagged enum would make serde buffer every line. Fields whose
/// type differs between payloads are left as JSON. The oldest rollouts have these at the top level.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Payload<'a> {
    pub(super) r#type: Text<'a>,
    pub(super) id: Option<Text<'a>>,
    pub(super) cwd: Option<Text<'a>>,
    pub(super) model: Option<Text<'a>>,
    pub(super) turn_id: Option<Text<'a>>,

    // The header.
    pub(super) originator: Option<Text<'a>>,
    pub(super) source: Option<&'a RawValue>,
    pub(super) git: Option<Fields<'a>>,
    pub(super) parent_thread_id: Option<Text<'a>>,
    pub(super) subagent_history_start_ordinal: Option<u64>,
    pub(super) history_base: Option<HistoryBase<'a>>,

    // Messages.
    pub(super) role: Option<Text<'a>>,
    pub(super) content: Option<&'a RawValue>,
    pub(super) message: Option<&'a RawValue>,
    pub(super) text: Option<Text<'a>>,
    pub(super) phase: Option<Text<'a>>,
    pub(super) kind: Option<&'a RawValue>,
    pub(super) internal_chat_message_metadata_passthrough: Option<Fields<'a>>,

    // Calls and their results.
    pub(super) call_id: Option<Text<'a>>,
    pub(super) name: Option<Text<'a>>,
    pub(super) namespace: Option<Text<'a>>,
    pub(super) arguments: Option<&'a RawValue>,
    pub(super) input: Option<Text<'a>>,
    pub(super) action: Option<&'a RawValue>,
    pub(super) output: Option<Content<'a>>,
    pub(super) command: Option<&'a RawValue>,
    pub(super) aggregated_output: Option<&'a RawValue>,
    pub(super) exit_code: Option<i32>,
    pub(super) status: Option<&'a RawValue>,
    pub(super) success: Option<bool>,
    pub(super) changes: Option<Fields<'a>>,
    pub(super) stdout: Option<&'a RawValue>,
    pub(super) server: Option<Text<'a>>,
    pub(super) tool: Option<Text<'a>>,
    pub(super) result: Option<&'a RawValue>,
    pub(super) agent_thread_id: Option<Text<'a>>,

    // Other events.
    pub(super) item: Option<Box<Payload<'a>>>,
    pub(super) error: Option<&'a RawValue>,
    pub(super) codex_error_info: Option<&'a RawValue>,
    pub(super) num_turns: Option<usize>,
    pub(super) thread_name: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct HistoryBase<'a> {
    pub(super) thread_id: Text<'a>,
    pub(super) end_ordinal_exclusive: u64,
}

impl Payload<'_> {
    /// In a subagent's header, the id of the thread that started it. It may be empty.
    pub(super) fn parent(&self) -> Option<String> {
        let source = self.source.map(|source| Fields::parse(source.get())).unwrap_or_default();
        let spawn = source
            .get::<Fields<'_>>("subagent")
            .and_then(|subagent| subagent.get::<Fields<'_>>("thread_spawn"));
        let named = self.parent_thread_id.clone().or_else(|| spawn?.text("parent_thread_id"));
        (named.is_some() || source.has("subagent")).then(|| named.unwrap_or_default().into_string())
    }
}

/// Types that carry nothing that segue uses, or repeat what another record says.
/// Any other that it does not read is reported as unfamiliar.
pub(super) const BOOKKEEPING: [&str; 28] = [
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
    "mcp_tool_call_end",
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
];
