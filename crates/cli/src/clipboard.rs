//! Puts text on the clipboard of the machine that the user sits at.

use std::env;
use std::fs::OpenOptions;
use std::io::{self, IsTerminal, Write};
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};

/// The way by which a text was copied.
pub(crate) enum Copied {
    ToClipboard,
    /// The terminal was asked to, and does not say whether it did.
    ThroughTerminal,
}

pub(crate) fn copy(text: &str) -> io::Result<Copied> {
    let is_remote = ["SSH_CONNECTION", "SSH_TTY"].iter().any(|name| env::var_os(name).is_some());
    if !is_remote && copy_locally(text) {
        return Ok(Copied::ToClipboard);
    }
    // OSC 52. tmux passes it on only if configured to, but always passes on its own buffer.
    if env::var_os("TMUX").is_some() && pipe_to(&["tmux", "load-buffer", "-w", "-"], text) {
        return Ok(Copied::ThroughTerminal);
    }
    let request = format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text));
    if io::stderr().is_terminal() {
        io::stderr().write_all(request.as_bytes())?;
    } else {
        let terminal = if cfg!(windows) { "CONOUT$" } else { "/dev/tty" };
        OpenOptions::new().write(true).open(terminal)?.write_all(request.as_bytes())?;
    }
    Ok(Copied::ThroughTerminal)
}

#[cfg(any(target_os = "macos", windows))]
fn copy_locally(text: &str) -> bool {
    arboard::Clipboard::new().and_then(|mut clipboard| clipboard.set_text(text)).is_ok()
}

/// Here a clipboard empties when its owner exits, so the text goes to a program that stays for it.
#[cfg(not(any(target_os = "macos", windows)))]
fn copy_locally(text: &str) -> bool {
    let programs: [&[&str]; 3] =
        [&["wl-copy"], &["xclip", "-selection", "clipboard"], &["xsel", "--clipboard", "--input"]];
    programs.iter().any(|program| pipe_to(program, text))
}

/// Whether the program ran, took all of the text and succeeded.
fn pipe_to(program: &[&str], text: &str) -> bool {
    let mut command = Command::new(program[0]);
    command.args(&program[1..]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let Ok(mut child) = command.spawn() else { return false };
    let is_written =
        child.stdin.take().is_some_and(|mut stdin| stdin.write_all(text.as_bytes()).is_ok());
    child.wait().is_ok_and(|status| status.success()) && is_written
}
