//! Ollama's own API, which alone lets a request set the size of the context.

use serde_json::json;

use super::{Answer, Backend, Kind, Prompt, RETRIES, SMALL, Way, counts, unfamiliar};
use crate::http::Service;
use crate::{Address, Error, Result};

pub(super) static KIND: Kind = Kind {
    name: "ollama",
    way: Way::Service { address: ("OLLAMA_HOST", "127.0.0.1"), parse: address, key_variable: None },
    model: None,
    sizes: SMALL,
    connect: |settings| {
        let service =
            Service::with_bearer(settings.address()?, settings.key.as_deref(), settings.timeout);
        let hint = "Name one that `ollama list` shows, as in --llm ollama:qwen3.";
        let model = settings.model.ok_or_else(|| Error::new("no model is named", hint))?;
        Ok(Box::new(Ollama { service, model }))
    },
};

struct Ollama {
    service: Service,
    model: String,
}

/// Parses Ollama's address. Ollama lets the scheme, the host and the port be left out. With a
/// scheme, the port is that scheme's.
fn address(text: &str) -> Result<Address> {
    let text = text.trim().trim_matches(['"', '\'']);
    if text.contains("://") {
        return Address::parse(text);
    }
    let (place, path) = text.split_once('/').unwrap_or((text, ""));
    let (host, port) = match place.rsplit_once(':') {
        _ if place.parse::<std::net::Ipv6Addr>().is_ok() => (format!("[{place}]"), "11434"),
        Some((host, port)) if !port.ends_with(']') => (host.to_owned(), port),
        _ => (place.to_owned(), "11434"),
    };
    // The same variable tells its server where to listen.
    let host = if matches!(&*host, "" | "0.0.0.0") { "127.0.0.1" } else { &host };
    Address::parse(&format!("http://{host}:{port}/{path}"))
}

impl Backend for Ollama {
    fn complete(&self, prompt: &Prompt<'_>) -> Result<Answer> {
        let request = json!({
            "model": self.model,
            "messages": [
                {"role": "system", "content": prompt.instructions},
                {"role": "user", "content": prompt.text},
            ],
            "stream": false,
            // Thinking would use up the answer's tokens. gpt-oss takes only levels.
            "think": if self.model.contains("gpt-oss") { json!("low") } else { json!(false) },
            "format": prompt.schema,
            // Beyond its usual context, it drops the start of a prompt without a word.
            "options": {"num_ctx": prompt.context, "num_predict": prompt.max_completion, "temperature": 0},
        });
        let answer = self.service.post("/api/chat", &request, RETRIES)?;
        Ok(Answer {
            text: answer["message"]["content"]
                .as_str()
                .ok_or_else(|| unfamiliar(&self.service.address))?
                .into(),
            is_cut: answer["done_reason"] == "length" || answer["done"] == false,
            tokens: counts(&answer["prompt_eval_count"], &answer["eval_count"]),
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn its_host_is_read_as_ollama_reads_it() {
        for (typed, address) in [
            ("box", "http://box:11434"),
            ("0.0.0.0", "http://127.0.0.1:11434"),
            (":80", "http://127.0.0.1:80"),
            (" \"box:1/a/\" ", "http://box:1/a"),
            ("::1", "http://[::1]:11434"),
            ("[::1]:5", "http://[::1]:5"),
            ("https://box/", "https://box"),
        ] {
            assert_eq!(super::address(typed).unwrap().to_string(), address);
        }
    }
}
