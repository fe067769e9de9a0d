use std::time::{Duration, Instant};

use segue_models::embed::{Device, Model, Provider};
use segue_models::llm::{Answer, KINDS, Prompt, Settings};
use segue_models::{Address, Result};
use segue_session::Redacted;
use serde_json::{Value, json};

use crate::mock::{Mock, Reply, reply};

const KEY: &str = "made-up-key";

fn ask_at(name: &str, address: &Address, timeout: Duration) -> Result<Answer> {
    let kind = KINDS.iter().find(|kind| kind.name == name).unwrap();
    let settings = Settings {
        model: Some("m".into()),
        address: Some(address.clone()),
        key: Some(KEY.into()),
        timeout,
        ..Settings::default()
    };
    let schema = &json!({"type": "object"});
    (kind.connect)(settings)?.complete(&Prompt {
        instructions: "Do.",
        text: &Redacted::text("Text."),
        schema,
        context: 9000,
        max_completion: 700,
    })
}

fn ask(name: &str, mock: &Mock) -> Result<Answer> {
    ask_at(name, &mock.address, Duration::from_secs(60))
}

/// What each service answers, with 11 tokens in and 3 out.
fn answer(name: &str, is_cut: bool) -> Reply {
    let finish = if is_cut { "length" } else { "stop" };
    reply(
        200,
        match name {
            "anthropic" => json!({
                "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Yes."}],
                "stop_reason": if is_cut { "max_tokens" } else { "end_turn" },
                "usage": {"input_tokens": 5, "cache_read_input_tokens": 6, "output_tokens": 3},
            }),
            "ollama" => {
                json!({"message": {"content": "Yes."}, "done": true, "done_reason": finish, "prompt_eval_count": 11, "eval_count": 3})
            }
            _ => json!({
                "choices": [{"message": {"content": "Yes.", "refusal": null}, "finish_reason": finish}],
                "usage": {"prompt_tokens": 11, "completion_tokens": 3},
            }),
        },
    )
}

fn error(status: u16, code: &str) -> Reply {
    reply(status, json!({"error": {"type": code, "message": format!("No \u{1b}[31m{KEY}.")}}))
}

#[test]
fn each_service_is_asked_in_its_own_form() {
    for (name, path, key, limit) in [
        ("anthropic", "/v1/messages", "x-api-key", "/max_tokens"),
        ("openai", "/chat/completions", "authorization", "/max_completion_tokens"),
        ("compatible", "/chat/completions", "authorization", "/max_tokens"),
        ("ollama", "/api/chat", "authorization", "/options/num_predict"),
    ] {
        let mock = Mock::new(&[answer(name, false), answer(name, true)]);
        for is_cut in [false, true] {
            assert_eq!(
                ask(name, &mock).unwrap(),
                Answer { text: "Yes.".into(), is_cut, tokens: Some((11, 3)) },
                "{name}"
            );
        }
        let seen = &mock.seen()[0];
        assert!(seen.path == path && seen.headers[key].ends_with(KEY), "{name}");
        assert_eq!(
            (seen.body.pointer(limit), &seen.body["model"]),
            (Some(&json!(700)), &json!("m"))
        );
        assert_eq!(seen.body["options"]["num_ctx"] == 9000, name == "ollama");
        assert_eq!(seen.headers.contains_key("anthropic-version"), name == "anthropic");
    }
}

#[test]
fn a_passing_fault_is_tried_again_no_sooner_than_it_asks() {
    let limited = Reply { header: Some(("retry-after", "3")), ..error(429, "rate_limit_error") };
    let mock = Mock::new(&[limited, error(529, "overloaded_error"), answer("anthropic", false)]);
    let start = Instant::now();
    assert_eq!(ask("anthropic", &mock).unwrap().text, "Yes.");
    assert!(start.elapsed() >= Duration::from_secs(3) && mock.seen().len() == 3);
}

#[test]
fn a_lasting_fault_is_reported_at_once_and_without_the_key() {
    let with = |header, reply| Reply { header: Some(header), ..reply };
    let refusal = json!({"choices": [{"message": {"content": null, "refusal": "I cannot."}}]});
    for (reply, said) in [
        (error(401, "invalid_api_key"), "Check its key"),
        (error(400, "context_length_exceeded"), "--model-context"),
        (error(429, "insufficient_quota"), "credit"),
        (error(429, "credit_balance_exhausted"), "credit"),
        (with(("retry-after", "3600"), error(429, "rate_limit_exceeded")), "3600 s"),
        (with(("x-should-retry", "false"), error(500, "server_error")), "later"),
        (with(("location", "/elsewhere"), reply(307, "")), "its address"),
        (reply(200, "<html>"), "did not answer in JSON"),
        (reply(200, "{}"), "unfamiliar"),
        (reply(200, refusal), "declined"),
    ] {
        let mock = Mock::new(&[reply]);
        let error = ask("openai", &mock).unwrap_err();
        let text = format!("{error} {}", error.hint);
        assert!(text.contains(said) && !text.contains(KEY) && !text.contains('\u{1b}'), "{text}");
        assert_eq!(mock.seen().len(), 1, "{text}");
    }
}

#[test]
fn a_silent_server_is_given_up_on() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = Address::parse(&format!("http://{}", listener.local_addr().unwrap())).unwrap();
    let error = ask_at("ollama", &address, Duration::from_millis(100)).unwrap_err();
    assert!(error.to_string().ends_with("did not answer in 0.1 s"), "{error}");
}

#[test]
fn a_server_that_knows_no_schemas_is_asked_without_one() {
    let unknown = reply(400, json!({"error": "response_format is not supported"}));
    let mock = Mock::new(&[unknown, answer("compatible", false)]);
    ask("compatible", &mock).unwrap();
    let has_schema = mock.seen().into_iter().map(|seen| seen.body["response_format"].is_object());
    assert_eq!(Vec::from_iter(has_schema), [true, false]);
}

#[test]
fn an_endpoints_vectors_are_put_in_order_and_counted() {
    let row = |index: u8, embedding: Value| json!({"index": index, "embedding": embedding});
    let both = json!({"data": [row(1, json!([0, 2])), row(0, json!([3, 4]))]});
    let mock = Mock::new(&[reply(200, both), reply(200, json!({"data": [row(0, json!([1, 0]))]}))]);
    let provider = Provider::Endpoint {
        address: mock.address.clone(),
        model: "m".into(),
        key: None,
        timeout: Duration::from_secs(60),
    };
    let embedder = Model::new(provider).load(Device::Cpu, false).unwrap();
    let texts = ["a", "b"].map(Redacted::text);
    assert_eq!(embedder.embed(&texts).unwrap(), [[0.6, 0.8], [0.0, 1.0]]);
    assert!(embedder.embed(&texts).unwrap_err().to_string().contains("one vector for each"));
    assert!(!mock.seen()[0].headers.contains_key("authorization"));
}
