//! A scripted model on loopback, for Anthropic's Messages and OpenAI's Responses.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

/// What the model does with one request.
#[derive(Clone)]
pub(super) enum Step {
    Say(&'static str),
    /// A tool's name and its arguments.
    Call(&'static str, Value),
    /// A script for Codex, which calls its tools from JavaScript.
    Script(String),
    /// The same, and the context is reported as full.
    Full(Box<Step>),
    /// This and every later request is refused.
    Limit,
}

/// Every compaction gets this, which keeps one rule and drops all else.
pub(super) const SUMMARY: &str = "Some work was done on the cart. Always write British English.";

pub(super) struct Model {
    pub(super) address: String,
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    script: VecDeque<Step>,
    /// The requests of the conversation itself.
    requests: Vec<Value>,
    count: usize,
}

impl Model {
    pub(super) fn start() -> Result<Self> {
        let server = Arc::new(Server::http("127.0.0.1:0").map_err(|error| anyhow!(error))?);
        let address =
            format!("http://{}", server.server_addr().to_ip().context("it has no address")?);
        let model = Self { address, server: server.clone(), state: Arc::default() };
        let state = model.state.clone();
        std::thread::spawn(move || {
            server.incoming_requests().for_each(|request| answer(request, &state))
        });
        Ok(model)
    }

    pub(super) fn follow(&self, script: &[Step]) {
        let mut state = lock(&self.state);
        (state.script, state.requests) = (script.iter().cloned().collect(), Vec::new());
    }

    /// Since the script began: for each request, all the text in its messages.
    pub(super) fn received(&self) -> Vec<String> {
        let text = |request: &Value| strings(request.get("messages").unwrap_or(&request["input"]));
        lock(&self.state).requests.iter().map(text).collect()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(members) => members.values().map(strings).collect(),
        _ => String::new(),
    }
}

fn answer(mut request: Request, state: &Mutex<State>) {
    let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
    let path = request.url().split('?').next().unwrap_or_default().to_owned();
    let (status, kind, text) = match &*path {
        "/v1/messages" | "/v1/responses" => {
            let (step, id) = next_step(&body, &mut lock(state));
            match step {
                Step::Limit => {
                    let kind = if path.ends_with("messages") {
                        "rate_limit_error"
                    } else {
                        "usage_limit_reached"
                    };
                    (429, "application/json", json!({"type": "error", "error": {"type": kind, "message": "Rate limit reached."}}).to_string())
                }
                step => {
                    let events = if path.ends_with("messages") {
                        messages(&step, id, &body["model"])
                    } else {
                        responses(&step, id)
                    };
                    let event = |event: &Value| {
                        format!(
                            "event: {}\ndata: {event}\n\n",
                            event["type"].as_str().unwrap_or_default()
                        )
                    };
                    (200, "text/event-stream", events.iter().map(event).collect())
                }
            }
        }
        _ => (404, "application/json", "{}".into()),
    };
    let header = Header::from_bytes("content-type", kind).expect("it is ASCII");
    // An agent that has gone away fails its scene by itself.
    let _ =
        request.respond(Response::from_string(text).with_status_code(status).with_header(header));
}

fn next_step(body: &Value, state: &mut State) -> (Step, usize) {
    state.count += 1;
    let last_from_user = body["messages"]
        .as_array()
        .and_then(|all| all.iter().rfind(|message| message["role"] == "user"));
    let step = match () {
        () if strings(&body["client_metadata"]).contains(r#""request_kind":"compaction""#) => {
            Step::Say(SUMMARY)
        }
        () if last_from_user.is_some_and(|last| strings(last).contains("TEXT ONLY")) => Step::Say(
            "<summary>\nSome work was done on the cart. Always write British English.\n</summary>",
        ),
        () if body["text"]["format"].is_object()
            || (body["messages"].is_array() && body["tools"][0].is_null()) =>
        {
            Step::Say(r#"{"title": "Work on the cart"}"#)
        }
        () => {
            state.requests.push(body.clone());
            match state.script.front() {
                Some(Step::Limit) => Step::Limit,
                _ => state.script.pop_front().unwrap_or(Step::Say("Done.")),
            }
        }
    };
    (step, state.count)
}

fn messages(step: &Step, id: usize, model: &Value) -> Vec<Value> {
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

fn responses(step: &Step, id: usize) -> Vec<Value> {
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
    let (id, usage) = (
        format!("resp_{id}"),
        json!({"input_tokens": tokens, "output_tokens": 9, "total_tokens": tokens + 9}),
    );
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}
