//! What the commands that can use a language model share: its flags, and saying what it costs.

use segue_core::{Progress, Usage, View};
use segue_refine::{Estimate, Llm, LlmRequest};
use segue_session::text::counted;

use crate::failure::Failure;
use crate::input::parse_budget;
use crate::terminal::{Terminal, line};

#[derive(clap::Args)]
#[command(next_help_heading = "Language model")]
pub(super) struct Flags {
    /// Use a model: claude, codex, anthropic, openai, ollama, a name from the configuration, or a server's address
    ///
    /// `NAME:MODEL` also names the model, as in ollama:qwen3. A server needs OpenAI's interface, as at
    /// http://localhost:8080/v1. Redacted text of the session is sent there.
    #[arg(long, value_name = "BACKEND")]
    llm: Option<String>,

    /// The back end's model
    #[arg(long, value_name = "NAME", requires = "llm")]
    model: Option<String>,

    /// The model's context in tokens [default: 64,000, and 8,192 for Ollama and servers]
    #[arg(long, value_name = "N", requires = "llm", value_parser = parse_budget)]
    model_context: Option<usize>,

    /// The most tokens of one answer [default: 8,000, and 1,200 for Ollama and servers]
    #[arg(long, value_name = "N", requires = "llm", value_parser = parse_budget)]
    max_completion: Option<usize>,

    /// Print the calls and tokens that it would take, and make none
    #[arg(long, requires = "llm")]
    pub(super) dry_run: bool,
}

impl Flags {
    /// The model that the flags name, if they name one.
    pub(super) fn llm<'a>(
        &self,
        view: &View,
        progress: &'a dyn Progress,
    ) -> Result<Option<Llm<'a>>, Failure> {
        let Some(request) = self.request() else { return Ok(None) };
        Ok(Some(Llm::new(&view.invocation, &request, progress)?))
    }

    pub(super) fn request(&self) -> Option<LlmRequest<'_>> {
        Some(LlmRequest {
            backend: self.llm.as_deref()?,
            model: self.model.as_deref(),
            context: self.model_context,
            max_completion: self.max_completion,
        })
    }

    /// Whether the calls are to be made. A dry run prints the estimate instead, and a person who is
    /// there is asked first.
    pub(super) fn goes_on(
        &self,
        estimate: &Estimate,
        terminal: &mut Terminal,
    ) -> Result<bool, Failure> {
        if self.dry_run {
            print_estimate(estimate, terminal)?;
            return Ok(false);
        }
        if estimate.calls == 0 {
            return Ok(true);
        }
        if !terminal.can_ask() {
            terminal.note(&cost(estimate, "will"));
        } else if !terminal.confirms(&format!("{} Go on?", cost(estimate, "would")))? {
            return Err(Failure::Failed(
                "nothing was sent".into(),
                "Name fewer sessions to spend less.",
            ));
        }
        Ok(true)
    }
}

pub(super) fn print_estimate(estimate: &Estimate, terminal: &mut Terminal) -> std::io::Result<()> {
    terminal.json_or_text(estimate, &format!("{}\n", cost(estimate, "would")))
}

/// An estimate as a sentence, whose verb is "will" or "would".
fn cost(estimate: &Estimate, verb: &str) -> String {
    let Estimate { backend, calls, input_tokens, max_output_tokens, .. } = estimate;
    format!(
        "{} {verb} make {} to {}, with about {input_tokens} tokens in and at most {max_output_tokens} out{}.",
        counted(estimate.sessions, "session"),
        counted(*calls, "call"),
        line(backend),
        cached(estimate.cached_chunks),
    )
}

/// Says what was spent, whether or not the work succeeded.
pub(super) fn receipt(llm: &Llm<'_>, terminal: &Terminal) {
    let Usage {
        backend,
        calls,
        failed_calls,
        cached_chunks,
        input_tokens,
        output_tokens,
        estimated,
    } = llm.usage();
    let about = if estimated { "about " } else { "" };
    let failed = if failed_calls > 0 {
        format!("; {failed_calls} more failed, and may be charged")
    } else {
        String::new()
    };
    terminal.note(&format!(
        "{backend}: {}, {about}{input_tokens} tokens in and {output_tokens} out{}{failed}.",
        counted(calls, "call"),
        cached(cached_chunks)
    ));
}

fn cached(chunks: usize) -> String {
    if chunks == 0 {
        String::new()
    } else {
        format!("; {} from the cache", counted(chunks, "chunk"))
    }
}
