//! Holds a command's output back, and shows it through a pager if it is longer than the screen.

use std::cell::RefCell;
use std::env;
use std::io::{self, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::rc::Rc;

use terminal_size::{Height, Width, terminal_size_of};
use unicode_width::UnicodeWidthStr;

/// A writer that holds its bytes until they are released. Its clones share them.
#[derive(Clone)]
pub(crate) struct Pager {
    /// The user's own shell line.
    line: String,
    held: Rc<RefCell<Vec<u8>>>,
}

impl Pager {
    /// `None` unless a person is at a terminal, and wants one.
    pub(crate) fn new() -> Option<Self> {
        let line = ["SEGUE_PAGER", "PAGER"].into_iter().find_map(|name| env::var(name).ok());
        let line = match line {
            Some(line) => line,
            None if which::which("less").is_ok() => "less".into(),
            None => return None,
        };
        if line.trim().is_empty() || !crate::terminal::is_interactive() {
            return None;
        }
        Some(Self { line, held: Rc::default() })
    }

    /// Shows what is held. If the pager fails, it is printed.
    pub(crate) fn release(&self) -> io::Result<()> {
        let bytes = self.held.take();
        if fills_screen(&bytes) && self.page(&bytes).is_ok_and(|status| status.success()) {
            return Ok(());
        }
        anstream::stdout().write_all(&bytes)?;
        io::stdout().flush()
    }

    fn page(&self, bytes: &[u8]) -> io::Result<ExitStatus> {
        let [shell, flag] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
        // Without R, less shows colours as their codes.
        let options = format!("-R {}", env::var("LESS").unwrap_or("-FX".into()));
        // Ctrl-C is the pager's, which would otherwise be left with the terminal.
        let _ = ctrlc::set_handler(|| ());
        let mut command = Command::new(shell);
        let mut pager =
            command.args([flag, &self.line]).env("LESS", options).stdin(Stdio::piped()).spawn()?;
        // The reader may quit before the end.
        if let Some(mut input) = pager.stdin.take() {
            let _ = input.write_all(bytes);
        }
        pager.wait()
    }
}

fn fills_screen(bytes: &[u8]) -> bool {
    let Some((Width(columns), Height(rows))) = terminal_size_of(io::stdout()) else { return false };
    let text = anstream::adapter::strip_str(&String::from_utf8_lossy(bytes)).to_string();
    let rows_of = |line: &str| line.width().div_ceil(columns.into()).max(1);
    text.lines().map(rows_of).sum::<usize>() >= rows.into()
}

impl Write for Pager {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.held.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
