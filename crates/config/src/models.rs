//! The tables `[embeddings]` and `[llm.NAME]`. They say where text is sent, so only the user's own file has them.

use std::path::Path;
use std::time::Duration;

use segue_agents::Environment;
use segue_models::Address;
use segue_models::embed::{DEFAULT, MODELS, Model, Provider};
use toml::Value;

use crate::values::{Parsed, members, number, plain};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// Either table.
#[derive(Clone, Default)]
pub struct ModelConfig {
    pub model: Option<String>,
    pub url: Option<Address>,
    /// The variable that holds its key.
    pub key_variable: Option<String>,
    pub timeout: Option<Duration>,
    pub context: Option<usize>,
    pub max_completion: Option<usize>,
    query_prefix: Option<String>,
    passage_prefix: Option<String>,
}

impl ModelConfig {
    /// A key that it does not know is an error, since a misspelt `url` would send text elsewhere.
    pub(crate) fn read(table: &str, value: Value) -> Parsed<Self> {
        let (mut config, is_embeddings) = (Self::default(), plain(table) == "embeddings");
        for (key, value) in members(table, value)? {
            let text = || {
                value.as_str().map(str::to_owned).ok_or(format!("{table}.{key} must be in quotes"))
            };
            let amount = || {
                number(&value)
                    .filter(|amount| (0.001..1e9).contains(amount))
                    .ok_or(format!("{table}.{key} must be a number above 0"))
            };
            match (&*plain(&key), is_embeddings) {
                ("model", _) => {
                    config.model = Some(text()?.trim().to_owned()).filter(|name| !name.is_empty())
                }
                ("url" | "base_url" | "endpoint", _) => {
                    let address = Address::parse(
                        text()?
                            .trim()
                            .trim_end_matches('/')
                            .trim_end_matches("/embeddings")
                            .trim_end_matches("/chat/completions"),
                    );
                    config.url = Some(
                        address
                            .map_err(|error| format!("{table}.{key}: {error}. {}", error.hint))?,
                    );
                }
                ("key_variable", _) => config.key_variable = Some(text()?),
                ("timeout_seconds", _) => config.timeout = Some(Duration::from_secs_f64(amount()?)),
                ("query_prefix", true) => config.query_prefix = Some(text()?),
                ("passage_prefix", true) => config.passage_prefix = Some(text()?),
                ("context", false) => config.context = Some(amount()? as usize),
                ("max_completion", false) => config.max_completion = Some(amount()? as usize),
                _ => {
                    let own = if is_embeddings {
                        "query_prefix and passage_prefix"
                    } else {
                        "context and max_completion"
                    };
                    return Err(format!(
                        "[{table}] has no setting {key}; it has model, url, key_variable, timeout_seconds, {own}"
                    ));
                }
            }
        }
        Ok(config)
    }

    pub fn key(&self, usual: Option<&str>, environment: &Environment) -> Option<String> {
        let key = environment.variable(self.key_variable.as_deref().or(usual)?)?;
        Some(key.to_string_lossy().trim().to_owned()).filter(|key| !key.is_empty())
    }

    /// A folder is named from `base`, and a published model is downloaded into `models`.
    pub fn embedding_model(
        &self,
        (base, models): (&Path, &Path),
        environment: &Environment,
    ) -> Model {
        let name = self.model.as_deref().unwrap_or(DEFAULT.name);
        let published = MODELS.into_iter().find(|model| {
            [model.name, model.repository].iter().any(|own| own.eq_ignore_ascii_case(name))
        });
        let usual = Model::new(match (self.url.clone(), published) {
            (Some(address), _) => Provider::Endpoint {
                address,
                model: self.model.clone().unwrap_or_default(),
                key: self.key(None, environment),
                timeout: self.timeout.unwrap_or(DEFAULT_TIMEOUT),
            },
            (None, Some(published)) => Provider::Published(published, models.join(published.name)),
            (None, None) => Provider::Folder(base.join(environment.expand(Path::new(name)))),
        });
        Model {
            query_prefix: self.query_prefix.clone().unwrap_or(usual.query_prefix),
            passage_prefix: self.passage_prefix.clone().unwrap_or(usual.passage_prefix),
            ..usual
        }
    }
}
