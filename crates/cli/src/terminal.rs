//! Results go to stdout, and everything else to stderr.

use std::io::{self, BufWriter, IsTerminal, Write};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use segue_core::{Schema, Tagged, View};
use segue_handoff::quote::ago;
use segue_session::text::{clean, one_line, printable};

use crate::failure::Failure;
use crate::pager::Pager;

pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const ALERT: Style = AnsiColor::Yellow.on_default();
pub(crate) const MATCH: Style = AnsiColor::Red.on_default().bold();
pub(crate) const COMMAND: Style = AnsiColor::Cyan.on_default().bold();
const ERROR: Style = AnsiColor::Red.on_default().bold();

/// A sweep that is younger than this is not worth a note.
const RECENT_SWEEP_MINUTES: i64 = 10;

/// A command's standard streams.
pub(crate) struct Terminal {
    pub(crate) wants_json: bool,
    pager: Option<Pager>,
}

impl Terminal {
    pub(crate) fn new(wants_json: bool) -> Self {
        Self { wants_json, pager: None }
    }

    /// Holds results for a pager from now on, until something else is said or they are released.
    pub(crate) fn page(&mut self) {
        if !self.wants_json {
            self.pager = Pager::new();
        }
    }

    pub(crate) fn release(&self) -> io::Result<()> {
        match &self.pager {
            Some(pager) => pager.release(),
            None => Ok(()),
        }
    }

    /// Stdout for text with styles, which are dropped when it is not a terminal or `NO_COLOR` is set.
    pub(crate) fn styled(&mut self) -> Box<dyn Write> {
        match self.pager.clone() {
            Some(pager) => Box::new(AutoStream::new(
                Box::new(pager) as Box<dyn Write>,
                AutoStream::choice(&io::stdout()),
            )),
            None => Box::new(BufWriter::new(AutoStream::auto(io::stdout().lock()))),
        }
    }

    /// Stdout for text that is written as it is.
    pub(crate) fn plain(&mut self) -> Box<dyn Write> {
        match self.pager.clone() {
            Some(pager) => Box::new(pager),
            None => Box::new(BufWriter::new(io::stdout().lock())),
        }
    }

    pub(crate) fn text(&mut self, text: &str) -> io::Result<()> {
        let mut out = self.plain();
        out.write_all(text.as_bytes())?;
        out.flush()
    }

    pub(crate) fn json(&mut self, result: &impl Schema) -> io::Result<()> {
        self.text(&(serde_json::to_string(&Tagged::new(result))? + "\n"))
    }

    /// Prints a result as JSON if that is wanted, and otherwise as this text.
    pub(crate) fn json_or_text(&mut self, result: &impl Schema, text: &str) -> io::Result<()> {
        if self.wants_json { self.json(result) } else { self.text(text) }
    }

    /// Whether a person is there to answer a question.
    pub(crate) fn can_ask(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Fails unless the user answers yes. `outcome` is what holds otherwise, such as "nothing was removed".
    pub(crate) fn require_yes(&self, question: &str, outcome: &str) -> Result<(), Failure> {
        if !self.can_ask() {
            self.note(question);
            return Err(Failure::without_terminal(outcome));
        }
        if !self.confirms(question)? {
            return Err(Failure::Failed(outcome.into(), "Answer y, or add --yes."));
        }
        Ok(())
    }

    /// Asks a question of yes or no. With nobody there to ask, the answer is no.
    pub(crate) fn confirms(&self, question: &str) -> io::Result<bool> {
        if !self.can_ask() {
            return Ok(false);
        }
        let answer = self.ask(&format!("{question} [y/N]"))?.unwrap_or_default();
        Ok(matches!(&*answer.to_lowercase(), "y" | "yes"))
    }

    /// Asks a question, and returns the line that was typed. `None` at the end of the input.
    pub(crate) fn ask(&self, question: &str) -> io::Result<Option<String>> {
        self.release()?;
        write!(io::stderr(), "{} ", one_line(&clean(question)))?;
        let mut answer = String::new();
        if io::stdin().read_line(&mut answer)? == 0 {
            return Ok(None);
        }
        Ok(Some(answer.trim().to_owned()))
    }

    pub(crate) fn note(&self, message: &str) {
        self.say(DIM, "", message);
    }

    /// Says, after an answer that found nothing, that other projects' sessions may have changed unnoticed.
    pub(crate) fn note_last_sweep(&self, last_sweep: Option<Timestamp>, view: &View) {
        let Some(time) = last_sweep else { return };
        let age = view.invocation.now.duration_since(time);
        if age.as_mins() >= RECENT_SWEEP_MINUTES {
            self.note(&format!(
                "Sessions in other projects were last checked for work here {}; `segue scan` checks now.",
                ago(age)
            ));
        }
    }

    /// Prints the warnings that the run has gathered so far.
    pub(crate) fn warnings(&self, view: &View) {
        for warning in view.invocation.take_warnings() {
            self.say(ALERT, "Warning: ", &warning);
        }
    }

    pub(crate) fn error(&self, message: &str, hint: Option<&str>) {
        self.say(ERROR, "Error: ", message);
        if let Some(hint) = hint {
            self.say(BOLD, "Hint: ", hint);
        }
    }

    /// Writes one line to stderr. Messages hold paths and names from transcripts, so they are
    /// redacted like any other text.
    fn say(&self, style: Style, label: &str, message: &str) {
        let _ = self.release();
        // With stderr closed there is nobody left to tell.
        let _ =
            writeln!(anstream::stderr(), "{style}{label}{style:#}{}", one_line(&clean(message)));
    }
}

/// Whether a person is at a terminal that can show a whole screen.
pub(crate) fn is_interactive() -> bool {
    io::stdin().is_terminal()
        && io::stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// A path or a name, made safe for one line of a terminal.
pub(crate) fn line(text: &str) -> String {
    one_line(&printable(text))
}

/// A number of bytes, such as "812 B" or "2.0 MB".
pub(crate) fn size(bytes: u64) -> String {
    match bytes {
        0..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{} kB", bytes / 1_000),
        1_000_000..1_000_000_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

/// The day in the user's time zone.
pub(crate) fn day(time: Timestamp) -> String {
    TimeZone::system().to_datetime(time).date().to_string()
}

/// The day and the minute in the user's time zone.
pub(crate) fn minute(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M %Z").to_string()
}

/// The time since then: "now", "5m", "3h" or "12d".
pub(crate) fn age(then: Timestamp, now: Timestamp) -> String {
    match now.duration_since(then).as_mins() {
        ..1 => "now".into(),
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}

/// A time as "3h ago", or as its day once that says more.
pub(crate) fn when(then: Timestamp, now: Timestamp) -> String {
    match now.duration_since(then).as_mins() {
        ..1 => "just now".into(),
        1..20_160 => format!("{} ago", age(then, now)),
        _ => day(then),
    }
}

/// The width of the terminal that results go to, if they go to one.
pub(crate) fn columns() -> Option<usize> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
}
