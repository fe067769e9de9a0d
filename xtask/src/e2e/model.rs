//! A scripted model on loopback, for Anthropic's Messages, OpenAI's Responses and chat, and Gemini.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use super::protocols::{chat, gemini, messages, responses};

/// What the model does with one request.
#[derive(Clone)]
pub(super) enum Step {
    Say(&'static str),
    /// A tool's name and its arguments.
    Call(String, Value),
    /// A script for Codex, which calls its tools from JavaScript.
    Script(String),
    /// The same, and the context is reported as full.
    Full(Box<Step>),
    /// Whatever this makes of the request's text.
    Depending(fn(&str) -> Step),
    /// This and every later request is refused.
    Limit,
}

/// Every compaction gets this, which keeps one rule and drops all else.
pub(super) const SUMMARY: &str = "Some work was done on the cart. Always write British English.";

/// Claude Code writes its transcript in batches, about a tenth of a second apart. A real model never
/// calls a tool so soon that the prompt is not on the disk yet, and this one must not either.
const THINKING: Duration = Duration::from_millis(400);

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
            for request in server.incoming_requests() {
                answer(request, &state);
            }
        });
        Ok(model)
    }

    pub(super) fn follow(&self, script: &[Step]) {
        let mut state = lock(&self.state);
        state.script = script.iter().cloned().collect();
        state.requests.clear();
    }

    /// Since the script began: for each request, all the text in its messages.
    pub(super) fn received(&self) -> Vec<String> {
        let text = |request: &Value| {
            ["systemInstruction", "messages", "input", "contents"]
                .map(|key| strings(&request[key]))
                .concat()
        };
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
        // Gemini CLI escapes what a hook says.
        Value::String(text) => format!("{}\n", text.replace("&gt;", ">")),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(members) => members.values().map(strings).collect(),
        _ => String::new(),
    }
}

fn answer(mut request: Request, state: &Mutex<State>) {
    let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
    let path = request.url().split('?').next().unwrap_or_default().to_owned();
    let (status, kind, text) = respond(&path, &body, state);
    let header = Header::from_bytes("content-type", kind).expect("it is ASCII");
    // An agent that has gone away fails its scene by itself.
    let _ =
        request.respond(Response::from_string(text).with_status_code(status).with_header(header));
}

/// The status, the content's type, and the content.
fn respond(path: &str, body: &Value, state: &Mutex<State>) -> (u16, &'static str, String) {
    const JSON: &str = "application/json";
    let protocol = path.rsplit(['/', ':']).next().unwrap_or_default();
    if !["messages", "responses", "completions", "generateContent", "streamGenerateContent"]
        .contains(&protocol)
    {
        return (404, JSON, "{}".into());
    }
    let refusal = |status, kind| {
        (status, JSON, json!({"type": "error", "error": {"type": kind, "code": status, "message": "Rate limit reached."}}).to_string())
    };
    let next = next_step(body, &mut lock(state));
    if matches!(next.0, Step::Call(..) | Step::Script(_)) {
        std::thread::sleep(THINKING);
    }
    let events = match (next, protocol) {
        ((Step::Limit, _), "messages") => return refusal(429, "rate_limit_error"),
        ((Step::Limit, _), "responses") => return refusal(429, "usage_limit_reached"),
        // The others would try again for minutes.
        ((Step::Limit, _), _) => {
            return (
                402,
                JSON,
                json!({"error": {"code": 402, "message": "Your billing quota is used up."}})
                    .to_string(),
            );
        }
        ((step, id), "messages") => messages(&step, id, &body["model"]),
        ((step, id), "responses") => responses(&step, id),
        ((step, id), "completions") => chat(&step, id),
        ((step, _), "generateContent") => return (200, JSON, gemini(&step).to_string()),
        ((step, _), _) => vec![gemini(&step)],
    };
    let name = |event: &Value| {
        event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default()
    };
    let end = if protocol == "completions" { "data: [DONE]\n\n" } else { "" };
    (
        200,
        "text/event-stream",
        events.iter().map(|event| format!("{}data: {event}\n\n", name(event))).collect::<String>()
            + end,
    )
}

fn next_step(body: &Value, state: &mut State) -> (Step, usize) {
    state.count += 1;
    let last_from_user = body["messages"]
        .as_array()
        .and_then(|all| all.iter().rfind(|message| message["role"] == "user"));
    let is_codex_compaction =
        strings(&body["client_metadata"]).contains(r#""request_kind":"compaction""#);
    let is_claude_compaction =
        last_from_user.is_some_and(|last| strings(last).contains("TEXT ONLY"));
    let wants_title = body["text"]["format"].is_object()
        || (body["input"].is_null()
            && body["tools"][0].is_null()
            && !strings(body).contains("<transcript-"));
    let step = if is_codex_compaction {
        Step::Say(SUMMARY)
    } else if is_claude_compaction {
        Step::Say(
            "<summary>\nSome work was done on the cart. Always write British English.\n</summary>",
        )
    } else if wants_title {
        Step::Say(r#"{"title": "Work on the cart"}"#)
    } else {
        state.requests.push(body.clone());
        match state.script.front() {
            Some(Step::Limit) => Step::Limit,
            _ => match state.script.pop_front() {
                Some(Step::Depending(choose)) => choose(&strings(body)),
                step => step.unwrap_or(Step::Say("Done.")),
            },
        }
    };
    (step, state.count)
}
