//! A language model that the user has asked for, and the count of what it has cost.

use std::cell::{OnceCell, RefCell};
use std::time::Duration;

use crate::Sizes;
use schemars::JsonSchema;
use segue_handoff::Usage;
use segue_models::Address;
use segue_models::llm::{Answer, Backend, COMPATIBLE, KINDS, Kind, Prompt, Settings, Way};
use segue_session::text::clean;
use segue_session::tokens;
use serde::Serialize;
use serde_json::Value;

use segue_config::ModelConfig;
use segue_history::View;
use segue_history::{Error, Progress, Result};
use segue_session::Schema;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Debug)]
pub struct LlmRequest<'a> {
    /// A back end's name, that with `:MODEL`, or a server's address.
    pub backend: &'a str,
    pub model: Option<&'a str>,
    /// In tokens.
    pub context: Option<usize>,
    pub max_completion: Option<usize>,
}

/// Nothing is called until a use case is given one.
pub struct Llm<'a> {
    kind: &'static Kind,
    settings: Settings,
    backend: OnceCell<Box<dyn Backend>>,
    context: usize,
    pub(crate) max_completion: usize,
    pub sizes: Sizes,
    pub progress: &'a dyn Progress,
    pub(crate) usage: RefCell<Usage>,
}

/// What a run would spend.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Estimate {
    /// With its model and its address.
    pub backend: String,
    pub sessions: usize,
    /// Without retries. For `bench`, the most that there can be.
    pub calls: usize,
    /// Chunks that an earlier run has paid for.
    pub cached_chunks: usize,
    /// In o200k tokens, which a model's own count may exceed by a third.
    pub input_tokens: usize,
    pub max_output_tokens: usize,
}

impl Schema for Estimate {
    const NAME: &'static str = "segue.estimate/1";
}

/// Refuses sizes that cannot work.
pub fn llm<'a>(
    view: &View,
    request: &LlmRequest<'_>,
    progress: &'a dyn Progress,
) -> Result<Llm<'a>> {
    let (kind, config, model) = backend_named(view, request.backend)?;
    let model = request.model.or(model).or(config.model.as_deref()).or(kind.model);
    let mut settings = Settings {
        model: model.map(str::to_owned),
        timeout: config.timeout.unwrap_or(DEFAULT_TIMEOUT),
        ..Settings::default()
    };
    match kind.way {
        Way::Program if config.url.is_some() => {
            return Err(Error::Usage(
                format!("{} is a program, and takes no url", kind.name),
                "Give that table another name.".into(),
            ));
        }
        Way::Program => {
            settings.program = view.invocation.on_path(kind.name);
            settings.variables =
                view.invocation.environment.variables.clone().into_iter().collect();
        }
        Way::Service { address: (variable, usual), parse, key_variable } => {
            let named =
                view.invocation.environment.variable(variable).and_then(|address| address.to_str());
            let named =
                named.or(Some(usual)).filter(|address| !address.is_empty() && config.url.is_none());
            settings.address = named.map(parse).transpose()?.or(config.url.clone());
            settings.key = config.key(key_variable, &view.invocation.environment);
            if let Some(variable) = config.key_variable.as_ref().filter(|_| settings.key.is_none())
            {
                return Err(Error::Usage(
                    format!("{variable}, which is to hold the key, is not set"),
                    "Set it, or take key_variable out.".into(),
                ));
            }
        }
    }
    let context = request.context.or(config.context).unwrap_or(kind.sizes.0);
    let max_completion = request
        .max_completion
        .or(config.max_completion)
        .unwrap_or(kind.sizes.1.min(context / 4).max(200));
    let sizes = Sizes::within(context, max_completion)
        .map_err(|small| Error::Usage(small.to_string(), small.hint()))?;
    let backend = [
        Some(kind.name.to_owned()),
        model.map(|model| format!("({model})")),
        settings.address.as_ref().map(|address| format!("at {address}")),
    ];
    let usage = Usage {
        backend: backend.into_iter().flatten().collect::<Vec<_>>().join(" "),
        ..Usage::default()
    };
    Ok(Llm {
        kind,
        settings,
        backend: OnceCell::new(),
        context,
        max_completion,
        sizes,
        progress,
        usage: usage.into(),
    })
}

/// With the model, if the name has one.
fn backend_named<'n>(
    view: &View,
    name: &'n str,
) -> Result<(&'static Kind, ModelConfig, Option<&'n str>)> {
    let configured = |name: &str| {
        let refused = |cause| {
            Error::Usage(cause, format!("Mend it in {}.", view.invocation.config.path.display()))
        };
        view.invocation.config.llms.get(name).cloned().transpose().map_err(refused)
    };
    if name.contains("://") {
        let url =
            Address::parse(name).map_err(|error| Error::Usage(error.to_string(), error.hint))?;
        let mut config = ModelConfig::default();
        config.url = Some(url);
        return Ok((&COMPATIBLE, config, None));
    }
    let (name, model) =
        name.split_once(':').map_or((name, None), |(name, model)| (name, Some(model)));
    let name = name
        .to_lowercase()
        .replace("openai-compatible", COMPATIBLE.name)
        .replace("claude-code", "claude");
    match (KINDS.into_iter().find(|kind| kind.name == name), configured(&name)?) {
        (Some(kind), config) => Ok((kind, config.unwrap_or_default(), model)),
        (None, Some(config)) if config.url.is_some() => Ok((&COMPATIBLE, config, model)),
        _ => {
            let names = KINDS.iter().map(|kind| kind.name).chain(
                view.invocation
                    .config
                    .llms
                    .iter()
                    .filter(|(_, own)| own.as_ref().is_ok_and(|own| own.url.is_some()))
                    .map(|(name, _)| &**name),
            );
            let hint = format!(
                "Use an address such as http://localhost:8080/v1, or one of {}.",
                names.collect::<Vec<_>>().join(", ")
            );
            Err(Error::Usage(format!("there is no back end named \"{name}\""), hint))
        }
    }
}

impl Llm<'_> {
    pub fn usage(&self) -> Usage {
        self.usage.borrow().clone()
    }

    /// Of no call yet.
    pub fn estimate(&self) -> Estimate {
        Estimate { backend: self.usage().backend, ..Estimate::default() }
    }

    pub fn add_call(&self, estimate: &mut Estimate, input_tokens: usize) {
        estimate.calls += 1;
        estimate.input_tokens += input_tokens;
        estimate.max_output_tokens = estimate.max_output_tokens.saturating_add(self.max_completion);
    }

    /// Every text leaves through here, and is redacted both ways.
    pub fn ask(&self, instructions: &str, text: &str, schema: &Value) -> Result<Answer> {
        let backend = match self.backend.get() {
            Some(backend) => backend,
            None => {
                let connected = (self.kind.connect)(self.settings.clone())?;
                self.backend.get_or_init(|| connected)
            }
        };
        let text = &clean(text);
        let answer = backend.complete(&Prompt {
            instructions,
            text,
            schema,
            context: self.context,
            max_completion: self.max_completion,
        });
        let answer = answer.inspect_err(|_| self.usage.borrow_mut().failed_calls += 1)?;
        let counted = || {
            (
                (tokens::count(instructions) + tokens::count(text)) as u64,
                tokens::count(&answer.text) as u64,
            )
        };
        let ((input, output), mut usage) =
            (answer.tokens.unwrap_or_else(counted), self.usage.borrow_mut());
        usage.calls += 1;
        usage.input_tokens = usage.input_tokens.saturating_add(input);
        usage.output_tokens = usage.output_tokens.saturating_add(output);
        usage.estimated |= answer.tokens.is_none();
        Ok(Answer { text: crate::cleaned(&answer.text, answer.is_cut), ..answer })
    }
}

pub fn not_json() -> segue_models::Error {
    segue_models::Error::new(
        "its answer was not the JSON that it was asked for, twice",
        "Try a stronger model.",
    )
}
