//! The fields of Claude Code's records that segue uses.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::json::{Content, Cutter, Fields, Raw, Text, Token};

/// One line of a transcript. All record types share this struct, because a tagged enum would make
/// serde buffer every line.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Record<'a> {
    pub(super) r#type: Token<'a>,
    pub(super) subtype: Option<Token<'a>>,
    pub(super) uuid: Option<Token<'a>>,
    pub(super) parent_uuid: Option<Token<'a>>,
    pub(super) logical_parent_uuid: Option<Token<'a>>,
    pub(super) forked_from: Option<Raw<'a>>,
    pub(super) timestamp: Option<Token<'a>>,
    pub(super) cwd: Option<Text<'a>>,
    pub(super) session_id: Option<Token<'a>>,
    pub(super) agent_id: Option<Token<'a>>,
    pub(super) git_branch: Option<Text<'a>>,
    pub(super) entrypoint: Option<Token<'a>>,
    pub(super) is_sidechain: Option<bool>,
    pub(super) is_meta: Option<bool>,
    pub(super) is_compact_summary: Option<bool>,
    pub(super) is_api_error_message: Option<bool>,
    pub(super) origin: Option<Origin<'a>>,
    pub(super) prompt_source: Option<Text<'a>>,
    pub(super) message: Option<Message<'a>>,
    pub(super) attachment: Option<Fields<'a>>,
    pub(super) operation: Option<Text<'a>>,
    pub(super) content: Option<Raw<'a>>,
    pub(super) error: Option<Raw<'a>>,
    pub(super) tool_use_result: Option<Raw<'a>>,
    pub(super) tool_denial_kind: Option<Text<'a>>,
    pub(super) custom_title: Option<Text<'a>>,
    pub(super) ai_title: Option<Text<'a>>,
    pub(super) plan_content: Option<Text<'a>>,
    pub(super) relocated_cwd: Option<Text<'a>>,
    pub(super) worktree_session: Option<Fields<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Origin<'a> {
    pub(super) kind: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    pub(super) model: Option<Token<'a>>,
    pub(super) stop_reason: Option<Token<'a>>,
    pub(super) content: Option<Content<'a, Block<'a>>>,
}

/// One block of a message's content.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    pub(super) r#type: Token<'a>,
    pub(super) text: Option<Text<'a>>,
    pub(super) id: Option<Token<'a>>,
    pub(super) name: Option<Text<'a>>,
    pub(super) input: Option<Fields<'a>>,
    pub(super) tool_use_id: Option<Token<'a>>,
    pub(super) content: Option<Raw<'a>>,
    pub(super) is_error: Option<bool>,
    /// Unused, but long. serde_json finds the end of a string faster when reading it than when skipping it.
    #[serde(rename = "signature")]
    _signature: Option<Text<'a>>,
}

/// Cuts off a result's `toolUseResult`, which repeats its text, often with the whole file besides.
static DETAILS: LazyLock<Cutter> =
    LazyLock::new(|| Cutter::new(r#","toolUseResult":"#, r#"{"parentUuid":"#, "}"));

/// The shortest line that is cut before it is parsed.
const MIN_BYTES_TO_CUT: usize = 2000;

impl<'a> Record<'a> {
    /// Parses a line. `start` is scratch space for the part of the line before a cut.
    pub(super) fn parse(line: &'a str, start: &'a mut String) -> serde_json::Result<Self> {
        // A failure's details are a string, and are followed by the field that says if it was a refusal.
        if line.len() > MIN_BYTES_TO_CUT
            && let Some((cut, details)) = DETAILS.cut(line, usize::MAX)
            && !details.get().starts_with('"')
        {
            *start = cut;
            if let Ok(record @ Record { uuid: Some(_), timestamp: Some(_), message: Some(_), .. }) =
                serde_json::from_str(start)
                && &*record.r#type == "user"
            {
                return Ok(Record { tool_use_result: Some(details), ..record });
            }
        }
        serde_json::from_str(line)
    }
}

impl<'a> Message<'a> {
    pub(super) fn take_blocks(&mut self) -> Vec<Block<'a>> {
        match self.content.take().unwrap_or_default() {
            Content::Parts(blocks) => blocks,
            Content::Text(text) => {
                vec![Block { r#type: Token("text".into()), text: Some(text), ..Block::default() }]
            }
        }
    }
}

/// Types that carry nothing that segue uses. Any other that it does not read is reported as unfamiliar.
pub(super) const BOOKKEEPING: [&str; 26] = [
    "progress",
    "summary",
    "file-history-snapshot",
    "file-history-delta",
    "last-prompt",
    "agent-name",
    "call-started",
    "declined-call",
    "tools-used",
    "mode",
    "permission-mode",
    "cost-state",
    "atis-latch",
    "api-request",
    "api-request-shape",
    "api-request-route",
    "api-request-blob",
    "pr-link",
    "tag",
    "agent-color",
    "agent-setting",
    "bridge-session",
    "content-replacement",
    "derived-from",
    "ended-by-model",
    "session-owner",
];
