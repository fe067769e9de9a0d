//! What the model says in each vendor's protocol, as the events of a stream.

use serde_json::{Value, json};

use super::model::Step;

pub(super) fn messages(step: &Step, id: usize, model: &Value) -> Vec<Value> {
    let (step, tokens) =
        if let Step::Full(step) = step { (&**step, 990_000) } else { (step, 1000) };
    let (block, delta, reason) = match step {
        Step::Call(name, input) => (
            json!({"type": "tool_use", "id": format!("toolu_{id:024}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        Step::Say(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
        _ => unreachable!("only Codex runs scripts"),
    };
    let usage = json!({"input_tokens": tokens, "output_tokens": 1});
    let message = json!({"id": format!("msg_{id:024}"), "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 9}}),
        json!({"type": "message_stop"}),
    ]
}

pub(super) fn responses(step: &Step, id: usize) -> Vec<Value> {
    let (step, tokens) =
        if let Step::Full(step) = step { (&**step, 270_000) } else { (step, 1000) };
    let item = match step {
        Step::Script(input) => {
            json!({"type": "custom_tool_call", "call_id": format!("call_{id}"), "name": "exec", "input": input})
        }
        Step::Say(text) => {
            json!({"type": "message", "role": "assistant", "phase": "final_answer", "content": [{"type": "output_text", "text": text}]})
        }
        _ => unreachable!("Codex calls its tools from scripts"),
    };
    let id = format!("resp_{id}");
    let usage = json!({"input_tokens": tokens, "output_tokens": 9, "total_tokens": tokens + 9});
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}

pub(super) fn chat(step: &Step, id: usize) -> Vec<Value> {
    let (delta, reason) = match step {
        Step::Call(name, input) => {
            let function = json!({"name": name, "arguments": input.to_string()});
            let call = json!({"index": 0, "id": format!("call_{id}"), "type": "function", "function": function});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
        Step::Say(text) => (json!({"role": "assistant", "content": text}), "stop"),
        _ => unreachable!("only Claude Code and Codex are given other steps"),
    };
    let usage = json!({"prompt_tokens": 1000, "completion_tokens": 9, "total_tokens": 1009});
    let chunk = |delta: Value, reason: Option<&str>| {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": reason});
        json!({"id": format!("chat_{id}"), "object": "chat.completion.chunk", "created": 1, "model": "mock-1", "choices": [choice], "usage": usage})
    };
    vec![chunk(delta, None), chunk(json!({}), Some(reason))]
}

pub(super) fn gemini(step: &Step) -> Value {
    let part = match step {
        Step::Call(name, input) => json!({"functionCall": {"name": name, "args": input}}),
        Step::Say(text) => json!({"text": text}),
        _ => unreachable!("only Claude Code and Codex are given other steps"),
    };
    json!({
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 9, "totalTokenCount": 1009},
    })
}
