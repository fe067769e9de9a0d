//! A language model that the user has asked for, and the count of what it has cost.

use std::cell::{OnceCell, RefCell};

use schemars::JsonSchema;
use segue_config::Invocation;
use segue_handoff::Usage;
use segue_history::{Error, Progress, Result};
use segue_models::llm::{Answer, Backend, Kind, Prompt, Settings};
use segue_session::{Redacted, Schema, tokens};
use serde::Serialize;
use serde_json::Value;

use crate::answer::redacted;
use crate::backend::NamedBackend;
use crate::sizes::Sizes;

/// The smallest limit on an answer that is chosen by default, in tokens.
const MIN_DEFAULT_COMPLETION: usize = 200;

/// The model that the command line asks for.
#[derive(Clone, Copy, Debug)]
pub struct LlmRequest<'a> {
    /// A back end's name, that with `:MODEL`, or a server's address.
    pub backend: &'a str,
    pub model: Option<&'a str>,
    /// In tokens.
    pub context: Option<usize>,
    pub max_completion: Option<usize>,
}

/// A language model. Nothing is connected until it is first asked.
pub struct Llm<'a> {
    kind: &'static Kind,
    settings: Settings,
    backend: OnceCell<Box<dyn Backend>>,
    context: usize,
    pub(crate) max_completion: usize,
    pub sizes: Sizes,
    pub(crate) progress: &'a dyn Progress,
    usage: RefCell<Usage>,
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

impl<'a> Llm<'a> {
    /// Fails for a back end that is unknown or badly configured, and for sizes that cannot work.
    pub fn new(
        invocation: &Invocation,
        request: &LlmRequest<'_>,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        invocation.config.require_understood()?;
        let named = NamedBackend::find(invocation, request.backend)?;
        let settings = named.settings(invocation, request.model)?;
        let NamedBackend { kind, config, .. } = named;
        let (usual_context, usual_completion) = kind.sizes;
        let context = request.context.or(config.context).unwrap_or(usual_context);
        let default_completion = usual_completion.min(context / 4).max(MIN_DEFAULT_COMPLETION);
        let max_completion =
            request.max_completion.or(config.max_completion).unwrap_or(default_completion);
        let sizes = Sizes::within(context, max_completion)
            .map_err(|small| Error::usage(small.to_string(), small.hint()))?;
        let usage = Usage { backend: describe(kind, &settings), ..Usage::default() };
        Ok(Self {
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

    /// What it has cost so far.
    pub fn usage(&self) -> Usage {
        self.usage.borrow().clone()
    }

    /// An estimate of no call yet.
    pub fn estimate(&self) -> Estimate {
        Estimate { backend: self.usage().backend, ..Estimate::default() }
    }

    /// Adds one call to an estimate.
    pub fn add_call(&self, estimate: &mut Estimate, input_tokens: usize) {
        estimate.calls += 1;
        estimate.input_tokens += input_tokens;
        estimate.max_output_tokens = estimate.max_output_tokens.saturating_add(self.max_completion);
    }

    /// Counts chunks that an earlier run has paid for.
    pub(crate) fn count_cached(&self, chunks: usize) {
        self.usage.borrow_mut().cached_chunks += chunks;
    }

    /// Makes one call. Every text leaves through here, and is redacted both ways.
    pub fn ask(&self, instructions: &str, text: &str, schema: &Value) -> Result<Answer> {
        let text = &Redacted::text(text);
        let prompt = Prompt {
            instructions,
            text,
            schema,
            context: self.context,
            max_completion: self.max_completion,
        };
        let answer = self.backend()?.complete(&prompt);
        let mut usage = self.usage.borrow_mut();
        let answer = answer.inspect_err(|_| usage.failed_calls += 1)?;
        let (input, output) = answer.tokens.unwrap_or_else(|| {
            let input = tokens::count(instructions) + tokens::count(text);
            (input as u64, tokens::count(&answer.text) as u64)
        });
        usage.calls += 1;
        usage.input_tokens = usage.input_tokens.saturating_add(input);
        usage.output_tokens = usage.output_tokens.saturating_add(output);
        usage.estimated |= answer.tokens.is_none();
        Ok(Answer { text: redacted(&answer.text, answer.is_cut), ..answer })
    }

    fn backend(&self) -> Result<&dyn Backend> {
        if let Some(backend) = self.backend.get() {
            return Ok(&**backend);
        }
        let connected = (self.kind.connect)(self.settings.clone())?;
        Ok(&**self.backend.get_or_init(|| connected))
    }
}

/// Such as "ollama (qwen3) at http://localhost:11434". It is a part of the key of cached answers.
fn describe(kind: &Kind, settings: &Settings) -> String {
    let mut description = kind.name.to_owned();
    if let Some(model) = &settings.model {
        description += &format!(" ({model})");
    }
    if let Some(address) = &settings.address {
        description += &format!(" at {address}");
    }
    description
}

/// The error for a model that has twice answered in another form than it was asked for.
pub fn not_json() -> segue_models::Error {
    segue_models::Error::new(
        "its answer was not the JSON that it was asked for, twice",
        "Try a stronger model.",
    )
}
