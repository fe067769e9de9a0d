//! Calls a JSON service, and tries again where its answer says that this may help.

use std::cell::Cell;
use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};
use serde_json::Value;
use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_ANSWER_BYTES: u64 = 64 << 20;

/// The longest wait before a retry. A service that asks for more is not tried again.
const MAX_WAIT: Duration = Duration::from_secs(60);

/// Words in the code of an error that has a rate limit's status, and that no wait will cure.
const SPENT: [&str; 4] = ["quota", "credit_balance", "spend_limit", "usage_limit"];

const PROXY_VARIABLES: [&str; 3] = ["all_proxy", "https_proxy", "http_proxy"];

/// An `http` or `https` address with no slash at its end.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    url: String,
    /// The host is this machine.
    is_local: bool,
}

/// A JSON service, with the headers that each call carries.
pub(crate) struct Service {
    pub(crate) address: Address,
    pub(crate) headers: Vec<(&'static str, String)>,
    /// The timeout of a whole call.
    pub(crate) timeout: Duration,
}

/// A failed attempt at a call.
struct Attempt {
    error: Error,
    /// How long it asks to be left alone, if another try may help.
    wait: Option<Duration>,
}

impl Address {
    /// Parses an address, which may hold no credentials and no query.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim().trim_end_matches('/');
        let uri = text.parse::<Uri>().ok().filter(|uri| {
            matches!(uri.scheme_str(), Some("http" | "https"))
                && uri.query().is_none()
                && uri.authority().is_some_and(|authority| !authority.as_str().contains('@'))
        });
        let hint = "Write it as in http://localhost:8080/v1, with no key, password or query in it.";
        let uri = uri.ok_or_else(|| Error::new(format!("{text} is no server's address"), hint))?;
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_own = |address: IpAddr| address.is_loopback() || address.is_unspecified();
        let is_local = host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(is_own);
        Ok(Self { url: text.into(), is_local })
    }

    /// A client that trusts what this system trusts, and uses no proxy for this machine.
    pub(crate) fn client(&self) -> Result<ConfigBuilder<AgentScope>> {
        #[expect(
            deprecated,
            reason = "it lacks post-quantum algorithms, and builds with only a C compiler"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(provider)
            .root_certs(RootCerts::PlatformVerifier);
        let client = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("segue/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(CONNECT_TIMEOUT));
        if self.is_local {
            return Ok(client.proxy(None));
        }
        require_usable_proxies()?;
        Ok(client)
    }
}

/// The client passes over a proxy that it cannot parse, and would then connect directly.
fn require_usable_proxies() -> Result<()> {
    for (name, value) in std::env::vars_os() {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        let is_proxy = PROXY_VARIABLES.contains(&&*name.to_lowercase());
        if is_proxy && !value.is_empty() && ureq::Proxy::new(&value).is_err() {
            return Err(Error::new(
                format!("{name} names no proxy that segue can use, so nothing was sent"),
                "Write it as in socks5h://host:1080 or http://host:3128, with any password percent-encoded.",
            ));
        }
    }
    Ok(())
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url)
    }
}

impl Service {
    pub(crate) fn with_bearer(address: Address, key: Option<&str>, timeout: Duration) -> Self {
        let headers = Vec::from_iter(key.map(|key| ("authorization", format!("Bearer {key}"))));
        Self { address, headers, timeout }
    }

    pub(crate) fn post(&self, path: &str, body: &Value, retries: usize) -> Result<Value> {
        let asked = Cell::new(Duration::ZERO);
        let pauses = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(500))
            .with_max_times(retries)
            .with_jitter();
        let is_worth_another = |attempt: &Attempt| {
            attempt.wait.inspect(|wait| asked.set(*wait)).is_some_and(|wait| wait <= MAX_WAIT)
        };
        let attempt = || {
            std::thread::sleep(asked.take());
            self.attempt(path, body)
        };
        attempt.retry(pauses).when(is_worth_another).call().map_err(|attempt| attempt.error)
    }

    fn attempt(&self, path: &str, body: &Value) -> std::result::Result<Value, Attempt> {
        let client = self.address.client().map_err(|error| Attempt { error, wait: None })?;
        let client = client.timeout_global(Some(self.timeout));
        // A redirect would take the text, and the key, somewhere that the user did not name.
        let client = client.http_status_as_error(false).max_redirects(0).build().new_agent();
        let request =
            client.post(format!("{}{path}", self.address)).content_type("application/json");
        let request = self
            .headers
            .iter()
            .fold(request, |request, (name, value)| request.header(*name, value));
        let mut response =
            request.send(body.to_string()).map_err(|cause| self.unreached(&cause))?;
        let body = response.body_mut().with_config().limit(MAX_ANSWER_BYTES).lossy_utf8(true);
        let text = body.read_to_string().map_err(|cause| self.unreached(&cause))?;
        let status = response.status().as_u16();
        let answer = serde_json::from_str::<Value>(&text);
        match answer {
            Ok(answer) if status == 200 && answer["error"].is_null() => Ok(answer),
            Err(_) if status == 200 => {
                let message = format!("{} did not answer in JSON", self.address);
                Err(Attempt { error: Error::new(message, "Check its address."), wait: None })
            }
            answer => {
                let header = |name| response.headers().get(name)?.to_str().ok();
                let seconds = |name, unit: f64| {
                    Duration::try_from_secs_f64(header(name)?.trim().parse::<f64>().ok()? * unit)
                        .ok()
                };
                let wait = seconds("retry-after-ms", 0.001).or_else(|| seconds("retry-after", 1.0));
                let error = answer.unwrap_or_default()["error"].take();
                let codes = [&error["code"], &error["type"], &error["details"]["error_code"]];
                let is_spent = codes
                    .iter()
                    .filter_map(|code| code.as_str())
                    .any(|code| SPENT.iter().any(|sign| code.contains(sign)));
                let is_passing = header("x-should-retry").and_then(|flag| flag.parse().ok());
                let is_passing = is_passing.unwrap_or(matches!(status, 408 | 409 | 429 | 500..));
                let said = error["message"].as_str().or(error.as_str()).unwrap_or(&text);
                let error = self.refused(status, said, wait);
                let wait =
                    if is_passing && !is_spent { Some(wait.unwrap_or_default()) } else { None };
                Err(Attempt { error, wait })
            }
        }
    }

    fn refused(&self, status: u16, said: &str, wait: Option<Duration>) -> Error {
        let hint = match (status, wait) {
            (401 | 403, _) => "Check its key.".into(),
            (300..=399 | 404, _) => "Check its address and the model's name.".into(),
            (429, Some(wait)) => format!("It asks for a wait of {} s.", wait.as_secs()),
            (402 | 429, _) => "Try again later, or check the account's limits and credit.".into(),
            (500.., _) => "Try again later.".into(),
            _ => "If the request was too long, give the model's real size with --model-context."
                .into(),
        };
        let keys = self.headers.iter().filter_map(|(_, value)| value.rsplit(' ').next());
        let said = keys.fold(said.to_owned(), |said, key| said.replace(key, "…"));
        Error::new(format!("{} answered {status}: {said}", self.address), hint)
    }

    fn unreached(&self, cause: &ureq::Error) -> Attempt {
        let (message, hint) = match cause {
            ureq::Error::Timeout(_) => (
                format!("{} did not answer in {} s", self.address, self.timeout.as_secs_f32()),
                "Raise timeout_seconds in the configuration.",
            ),
            _ => (
                format!("cannot reach {}: {cause}", self.address),
                "Check its address, and that it is running.",
            ),
        };
        // A call that timed out may still be paid for, so it is not made again.
        let is_dropped = matches!(cause, ureq::Error::Io(error) if error.kind() != std::io::ErrorKind::ConnectionRefused);
        let wait = if is_dropped { Some(Duration::ZERO) } else { None };
        Attempt { error: Error::new(message, hint), wait }
    }
}
