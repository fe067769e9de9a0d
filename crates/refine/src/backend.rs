//! Finds the back end that a name stands for, and its settings.

use std::time::Duration;

use segue_config::{Invocation, ModelConfig};
use segue_history::{Error, Result};
use segue_models::Address;
use segue_models::llm::{COMPATIBLE, KINDS, Kind, Settings, Way};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// A back end as the command line and the configuration give it.
pub(crate) struct NamedBackend<'a> {
    pub(crate) kind: &'static Kind,
    pub(crate) config: ModelConfig,
    /// The model that follows a colon in its name.
    model: Option<&'a str>,
}

impl<'a> NamedBackend<'a> {
    /// `typed` is a built-in or configured name, that with `:MODEL`, or a server's address.
    pub(crate) fn find(invocation: &Invocation, typed: &'a str) -> Result<Self> {
        if typed.contains("://") {
            let url = Address::parse(typed)
                .map_err(|error| Error::usage(error.to_string(), error.hint))?;
            let mut config = ModelConfig::default();
            config.url = Some(url);
            return Ok(Self { kind: &COMPATIBLE, config, model: None });
        }
        let (name, model) = match typed.split_once(':') {
            Some((name, model)) => (name, Some(model)),
            None => (typed, None),
        };
        let name = name
            .to_lowercase()
            .replace("openai-compatible", COMPATIBLE.name)
            .replace("claude-code", "claude");
        let config = match invocation.config.llms.get(&name) {
            Some(Ok(config)) => config.clone(),
            Some(Err(cause)) => {
                return Err(Error::usage(
                    cause,
                    format!("Fix it in {}.", invocation.config.path.display()),
                ));
            }
            None => ModelConfig::default(),
        };
        match KINDS.into_iter().find(|kind| kind.name == name) {
            Some(kind) => Ok(Self { kind, config, model }),
            None if config.url.is_some() => Ok(Self { kind: &COMPATIBLE, config, model }),
            None => Err(no_such_backend(invocation, &name)),
        }
    }

    /// What it is connected with. `model` is the one that a flag names.
    pub(crate) fn settings(
        &self,
        invocation: &Invocation,
        model: Option<&str>,
    ) -> Result<Settings> {
        let Self { kind, config, .. } = self;
        let environment = &invocation.environment;
        let model = model.or(self.model).or(config.model.as_deref()).or(kind.model);
        let mut settings = Settings {
            model: model.map(str::to_owned),
            timeout: config.timeout.unwrap_or(DEFAULT_TIMEOUT),
            ..Settings::default()
        };
        match kind.way {
            Way::Program if config.url.is_some() => {
                return Err(Error::usage(
                    format!("{} is a program, and takes no url", kind.name),
                    "Give that table another name.",
                ));
            }
            Way::Program => {
                settings.program = invocation.on_path(kind.name);
                settings.variables = environment.variables.clone().into_iter().collect();
            }
            Way::Service { address: (variable, usual), parse, key_variable } => {
                let address = environment
                    .variable(variable)
                    .and_then(|address| address.to_str())
                    .unwrap_or(usual);
                settings.address = config.url.clone();
                if settings.address.is_none() && !address.is_empty() {
                    settings.address = Some(parse(address)?);
                }
                settings.key = config.key(key_variable, environment);
                if let Some(variable) = &config.key_variable
                    && settings.key.is_none()
                {
                    return Err(Error::usage(
                        format!("{variable}, which is to hold the key, is not set"),
                        "Set it, or take key_variable out.",
                    ));
                }
            }
        }
        Ok(settings)
    }
}

fn no_such_backend(invocation: &Invocation, name: &str) -> Error {
    let mut names = Vec::from_iter(KINDS.iter().map(|kind| kind.name));
    for (name, config) in &invocation.config.llms {
        if config.as_ref().is_ok_and(|config| config.url.is_some()) {
            names.push(name);
        }
    }
    Error::usage(
        format!("there is no back end named \"{name}\""),
        format!("Use an address such as http://localhost:8080/v1, or one of {}.", names.join(", ")),
    )
}
