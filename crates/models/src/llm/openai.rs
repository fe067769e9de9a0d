//! OpenAI's Chat Completions API, and the servers that copy it.

use std::cell::Cell;

use serde_json::json;

use super::{
    Answer, Backend, Kind, LARGE, Prompt, RETRIES, SMALL, Settings, Way, counts, declined,
    unfamiliar,
};
use crate::http::Service;
use crate::{Address, Result};

const KEY: &str = "OPENAI_API_KEY";

pub(super) static KIND: Kind = Kind {
    name: "openai",
    way: Way::Service {
        address: ("OPENAI_BASE_URL", "https://api.openai.com/v1"),
        parse: Address::parse,
        key_variable: Some(KEY),
    },
    model: Some("gpt-6.1-terra"),
    sizes: LARGE,
    connect: |settings| settings.key(KEY).and_then(|_| connect(settings, true)),
};

/// Any server that copies the API. It is not given OpenAI's key, unless the configuration says so.
pub static COMPATIBLE: Kind = Kind {
    name: "compatible",
    way: Way::Service {
        address: ("OPENAI_BASE_URL", ""),
        parse: Address::parse,
        key_variable: None,
    },
    model: None,
    sizes: SMALL,
    connect: |settings| connect(settings, false),
};

/// A client for the API.
struct Chat {
    service: Service,
    model: Option<String>,
    is_openai: bool,
    takes_schema: Cell<bool>,
}

fn connect(settings: Settings, is_openai: bool) -> Result<Box<dyn Backend>> {
    let service =
        Service::with_bearer(settings.address()?, settings.key.as_deref(), settings.timeout);
    Ok(Box::new(Chat { service, model: settings.model, is_openai, takes_schema: true.into() }))
}

impl Backend for Chat {
    fn complete(&self, prompt: &Prompt<'_>) -> Result<Answer> {
        // OpenAI's reasoning models refuse the older name of the limit, and any temperature.
        let mut request = if self.is_openai {
            json!({"max_completion_tokens": prompt.max_completion, "store": false})
        } else {
            json!({"max_tokens": prompt.max_completion, "temperature": 0})
        };
        request["messages"] = json!([
            {"role": "system", "content": prompt.instructions},
            {"role": "user", "content": prompt.text},
        ]);
        if let Some(model) = &self.model {
            request["model"] = json!(model);
        }
        if self.takes_schema.get() {
            let schema = json!({"name": "answer", "strict": true, "schema": prompt.schema});
            request["response_format"] = json!({"type": "json_schema", "json_schema": schema});
        }
        let is_about_schema =
            |said: String| said.contains("response_format") || said.contains("json_schema");
        let answer = match self.service.post("/chat/completions", &request, RETRIES) {
            Err(error)
                if is_about_schema(error.to_string()) && self.takes_schema.replace(false) =>
            {
                return self.complete(prompt);
            }
            answer => answer?,
        };
        let choice = &answer["choices"][0];
        let usage = &answer["usage"];
        let message = &choice["message"];
        let finish = choice["finish_reason"].as_str();
        match message["refusal"].as_str().or(finish.filter(|finish| *finish == "content_filter")) {
            Some(why) if !why.is_empty() => Err(declined(why)),
            _ if !message.is_object() => Err(unfamiliar(&self.service.address)),
            _ => Ok(Answer {
                text: message["content"].as_str().unwrap_or_default().into(),
                is_cut: finish == Some("length"),
                tokens: counts(&usage["prompt_tokens"], &usage["completion_tokens"]),
            }),
        }
    }
}
