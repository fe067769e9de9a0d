//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Answer, Backend, Kind, LARGE, Prompt, RETRIES, Way, counts, declined, unfamiliar};
use crate::http::Service;
use crate::{Address, Result};

const KEY: &str = "ANTHROPIC_API_KEY";

pub(super) static KIND: Kind = Kind {
    name: "anthropic",
    way: Way::Service {
        address: ("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
        parse: Address::parse,
        key_variable: Some(KEY),
    },
    model: Some("claude-haiku-4-5"),
    sizes: LARGE,
    connect: |settings| {
        let headers =
            vec![("x-api-key", settings.key(KEY)?), ("anthropic-version", "2023-06-01".into())];
        let service = Service { address: settings.address()?, headers, timeout: settings.timeout };
        Ok(Box::new(Anthropic { service, model: settings.model }))
    },
};

struct Anthropic {
    service: Service,
    model: Option<String>,
}

impl Backend for Anthropic {
    fn complete(&self, prompt: &Prompt<'_>) -> Result<Answer> {
        let request = json!({
            "model": self.model,
            "max_tokens": prompt.max_completion,
            "system": prompt.instructions,
            "messages": [{"role": "user", "content": prompt.text}],
        });
        let answer = self.service.post("/v1/messages", &request, RETRIES)?;
        let blocks =
            answer["content"].as_array().ok_or_else(|| unfamiliar(&self.service.address))?;
        let stop = answer["stop_reason"].as_str().unwrap_or_default();
        if stop == "refusal" {
            return Err(declined(stop));
        }
        Ok(Answer {
            text: blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
            is_cut: matches!(stop, "max_tokens" | "model_context_window_exceeded"),
            tokens: tokens(&answer["usage"]),
        })
    }
}

/// The tokens in and out. What was read from a cache or written to one is counted apart from the
/// rest of the input.
pub(super) fn tokens(usage: &Value) -> Option<(u64, u64)> {
    let cached =
        ["cache_creation_input_tokens", "cache_read_input_tokens"].map(|name| usage[name].as_u64());
    let (input, output) = counts(&usage["input_tokens"], &usage["output_tokens"])?;
    Some((cached.into_iter().flatten().fold(input, u64::saturating_add), output))
}
