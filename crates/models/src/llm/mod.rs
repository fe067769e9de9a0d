//! The language-model back ends. Each gives one answer to one prompt, with no tools.

mod anthropic;
mod claude;
mod codex;
mod ollama;
mod openai;
mod program;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use segue_session::Redacted;
use serde_json::Value;

use crate::{Address, Error, Result};

/// How often a service is tried again.
const RETRIES: usize = 3;

/// A language model that can be asked.
pub trait Backend {
    fn complete(&self, prompt: &Prompt<'_>) -> Result<Answer>;
}

/// One request to a model.
pub struct Prompt<'a> {
    pub instructions: &'a str,
    pub text: &'a Redacted<String>,
    /// The JSON Schema of the answer, for back ends that can hold a model to one.
    pub schema: &'a Value,
    /// The size of the model's context, in tokens.
    pub context: usize,
    pub max_completion: usize,
}

/// A model's answer.
#[derive(Debug, PartialEq)]
pub struct Answer {
    pub text: String,
    /// The model ran out of room.
    pub is_cut: bool,
    /// The tokens in and out, if the back end counts them.
    pub tokens: Option<(u64, u64)>,
}

/// A back end's description. Adding one means a file and a line in [`KINDS`].
pub struct Kind {
    pub name: &'static str,
    pub way: Way,
    /// Its usual model, if it does not choose one itself.
    pub model: Option<&'static str>,
    /// The sizes that are safe with nothing known of the model: its context, and its answer.
    pub sizes: (usize, usize),
    pub connect: fn(Settings) -> Result<Box<dyn Backend>>,
}

/// How a back end is reached.
pub enum Way {
    /// A program of the back end's name.
    Program,
    Service {
        /// The variable that its own clients take its address from, and the address without it.
        address: (&'static str, &'static str),
        /// Makes that variable's value an address.
        parse: fn(&str) -> Result<Address>,
        key_variable: Option<&'static str>,
    },
}

/// Every back end.
pub static KINDS: [&Kind; 6] = [
    &claude::KIND,
    &codex::KIND,
    &anthropic::KIND,
    &openai::KIND,
    &ollama::KIND,
    &openai::COMPATIBLE,
];

pub use openai::COMPATIBLE;

const LARGE: (usize, usize) = (64_000, 8000);
const SMALL: (usize, usize) = (8192, 1200);

/// What a back end needs to connect.
#[derive(Clone, Default)]
pub struct Settings {
    pub model: Option<String>,
    pub address: Option<Address>,
    pub key: Option<String>,
    pub program: Option<PathBuf>,
    /// The environment that a program gets.
    pub variables: Vec<(OsString, OsString)>,
    /// The timeout of one call.
    pub timeout: Duration,
}

impl Settings {
    fn address(&self) -> Result<Address> {
        let hint = "Give its address, as in --llm http://localhost:8080/v1.";
        self.address.clone().ok_or_else(|| Error::new("no server is named", hint))
    }

    fn key(&self, variable: &str) -> Result<String> {
        self.key.clone().ok_or_else(|| Error::new("it has no key", format!("Set {variable}.")))
    }
}

fn counts(input: &Value, output: &Value) -> Option<(u64, u64)> {
    input.as_u64().zip(output.as_u64())
}

fn unfamiliar(who: impl std::fmt::Display) -> Error {
    Error::new(
        format!("{who} gave an answer of an unfamiliar form"),
        "Check that it is that kind of back end.",
    )
}

fn declined(why: &str) -> Error {
    Error::new(format!("the model declined to answer: {why}"), "Try another model.")
}
