//! How an agent is started with a handoff.
//!
//! Every user of a machine can read a program's arguments, so the handoff is never one. It is the program's standard
//! input, or else lies in a private file that a short prompt points to.

use std::borrow::Cow;
use std::path::PathBuf;

use segue_session::{HANDOFF, HANDOFF_REQUEST};

use crate::Environment;
use crate::markup::{split_at_first, split_document};

/// The fixed words of the [`pointing_prompt`]: before the session's name, before the file's, and at its end.
const BEFORE_SESSION: &str = " It is the handoff of ";
const BEFORE_FILE: &str = ". Read all of ";
const AFTER_FILE: &str = " first, unless you already have its text.";

/// An agent's program, and the routes by which a handoff reaches it.
pub struct Launch {
    /// The names that its program goes by, of which only the first shows that it is installed.
    pub programs: &'static [&'static str],
    /// The arguments before a first prompt.
    pub prompt: &'static [&'static str],
    /// The arguments before the id of a session of its own to go on with.
    pub resume: &'static [&'static str],
    /// Where a person pastes the handoff if there is no such program.
    pub chat: Option<&'static str>,
    pub stdin: StdinRoute,
    /// Makes plain text of whatever it would act on in a prompt. A handoff quotes output that anyone may have written.
    pub escape: fn(&str) -> String,
    /// The route wherever standard input is not enough.
    pub file: FileRoute,
    /// How the handoff reaches its model, for the docs.
    pub route: &'static str,
}

/// What a program does with a prompt on its standard input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StdinRoute {
    /// Nothing of use: it ignores it, or gives up the terminal.
    None,
    /// It sends it, and takes its keys from `/dev/tty`.
    Prompt,
    /// Some versions do that and others ignore it, so the file is given as well.
    SomeVersions,
    /// It sends it only in this subcommand, when given `-` for a prompt.
    Subcommand(&'static str),
}

/// How a program is given a handoff in a file.
pub struct FileRoute {
    /// A folder that it reads in without asking, for a program that would ask about segue's store.
    pub readable_folder: Option<fn(&Environment) -> PathBuf>,
    /// The file's path within a folder of its own.
    pub name: &'static str,
    /// The arguments that attach the file, or allow it to be read.
    pub arguments: fn(&HandoffFile) -> Vec<String>,
    /// How a prompt names a file.
    pub mention: fn(&str) -> String,
    /// A list of folders, joined by commas, whose files it gives to its model.
    pub folders_variable: Option<&'static str>,
    /// The most that it takes from a file without cutting it.
    pub limits: Option<TextLimits>,
}

/// The size of a text, as programs limit it.
#[derive(Clone, Copy)]
pub struct TextLimits {
    pub lines: usize,
    pub line_bytes: usize,
}

/// Where a handoff has been written.
pub struct HandoffFile {
    pub path: PathBuf,
    /// Holds nothing else.
    pub own_folder: PathBuf,
    /// Holds that folder, and those of earlier handoffs to agents that were started in the same place.
    pub lasting_folder: PathBuf,
}

impl Launch {
    /// A program that is told to read a file. Descriptions state how they differ from it.
    pub(crate) const fn new(
        programs: &'static [&'static str],
        prompt: &'static [&'static str],
        resume: &'static [&'static str],
    ) -> Self {
        Self {
            programs,
            prompt,
            resume,
            chat: None,
            stdin: StdinRoute::None,
            escape: str::to_owned,
            file: FileRoute::PLAIN,
            route: "The prompt names a private file, for the model to read.",
        }
    }

    pub(crate) const fn or_paste_into(self, chat: &'static str) -> Self {
        Self { chat: Some(chat), ..self }
    }
}

impl FileRoute {
    pub(crate) const PLAIN: Self = Self {
        readable_folder: None,
        name: "handoff.md",
        arguments: |_| Vec::new(),
        mention: |path| format!("\"{path}\""),
        folders_variable: None,
        limits: None,
    };
}

/// The prompt that points to the handoff of a session, in the file that `mention` names.
///
/// It names the session, so the chain is known even if the transcript never comes to hold the handoff.
pub fn pointing_prompt(session: &str, mention: &str) -> String {
    format!("{HANDOFF_REQUEST}{BEFORE_SESSION}{session}{BEFORE_FILE}{mention}{AFTER_FILE}")
}

/// Parts a message into what is left beside a [`pointing_prompt`], and the session that it names.
pub(crate) fn split_pointing_prompt(message: &str) -> Option<(String, &str)> {
    let (before, rest) = split_at_first(message, HANDOFF_REQUEST)?;
    let (session, rest) = rest.strip_prefix(BEFORE_SESSION)?.split_once(BEFORE_FILE)?;
    let (_, after) = rest.split_once(AFTER_FILE)?;
    Some((format!("{before}{after}"), session))
}

/// A prompt, with the handoff that it points to if the agent has put that among the `attached` files.
pub(crate) fn with_attached_handoff<'a>(prompt: &'a str, attached: &str) -> Cow<'a, str> {
    if split_pointing_prompt(prompt).is_some()
        && let Some((_, handoff)) = split_document(attached, HANDOFF)
    {
        return format!("{handoff}\n{prompt}").into();
    }
    prompt.into()
}
