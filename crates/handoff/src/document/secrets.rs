//! Detects the calls whose arguments or output may hold a secret that no redaction pattern matches.
//!
//! A handoff quotes the last calls and their output unasked, so it leaves these out.

use segue_session::paths::may_hold_secrets;

use crate::facts::CallText;
use crate::shell::{Command, Script};

/// Words that, in the name of a tool or a subcommand, say that it handles secrets.
const SIGNS: [&str; 6] = ["secret", "vault", "credential", "password", "keychain", "token"];

pub(super) fn may_be_in(call: &CallText) -> bool {
    match call {
        CallText::Command(line) => may_be_in_line(line),
        CallText::Edit(paths) => paths.iter().any(|path| may_hold_secrets(path)),
        CallText::Tool(tool, arguments) => {
            let mut words = arguments.split(|c: char| c.is_whitespace() || "\"'`\\,()".contains(c));
            has_sign(tool)
                || arguments.to_ascii_lowercase().contains("password")
                || words.any(may_hold_secrets)
        }
        CallText::Question(_) => false,
    }
}

pub(super) fn may_be_in_line(line: &str) -> bool {
    Script::parse(line).commands.iter().any(handles_secrets)
}

/// Whether the command may print a secret. `source .env` and `--env-file .env` only use the file,
/// and show nothing of it.
fn handles_secrets(command: &Command) -> bool {
    let prints_them = match command.subcommand().next() {
        Some("env" | "printenv" | "op" | "pass") => true,
        _ if command.looks => command.words.iter().any(|word| may_hold_secrets(word)),
        _ => command.check.is_none() && command.subcommand().chain(command.operands()).any(is_sign),
    };
    prints_them || command.writes.iter().any(|(path, _)| may_hold_secrets(path))
}

fn is_sign(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-') && has_sign(word)
}

fn has_sign(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SIGNS.iter().any(|sign| name.contains(sign))
}
