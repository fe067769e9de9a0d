//! Results go to stdout, and everything else to stderr.

use std::io::{self, BufWriter, IsTerminal, Write};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use segue_core::{History, Schema, Tagged};
use segue_session::text::{clean, one_line, printable};

use crate::pager::Pager;

pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const ALERT: Style = AnsiColor::Yellow.on_default();
pub(crate) const MATCH: Style = AnsiColor::Red.on_default().bold();
pub(crate) const COMMAND: Style = AnsiColor::Cyan.on_default().bold();
const ERROR: Style = AnsiColor::Red.on_default().bold();

pub(crate) struct Terminal {
    pub(crate) wants_json: bool,
    pager: Option<Pager>,
}

impl Terminal {
    pub(crate) fn new(wants_json: bool) -> Self {
        Self { wants_json, pager: None }
    }

    /// From now on results are held for a pager, until something else is said or they are released.
    pub(crate) fn page(&mut self) {
        self.pager = Pager::new().filter(|_| !self.wants_json);
    }

    pub(crate) fn release(&self) -> io::Result<()> {
        self.pager.as_ref().map_or(Ok(()), Pager::release)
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

    pub(crate) fn can_ask(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Asks a question of yes or no. With nobody there to ask, the command itself is the consent.
    pub(crate) fn confirms(&self, question: &str) -> io::Result<bool> {
        if !self.can_ask() {
            return Ok(true);
        }
        let answer = self.ask(&format!("{question} [y/N]"))?.unwrap_or_default();
        Ok(matches!(&*answer.to_lowercase(), "y" | "yes"))
    }

    /// `None` at the end of the input.
    pub(crate) fn ask(&self, question: &str) -> io::Result<Option<String>> {
        self.release()?;
        write!(io::stderr(), "{} ", one_line(&clean(question)))?;
        let mut answer = String::new();
        Ok((io::stdin().read_line(&mut answer)? > 0).then(|| answer.trim().to_owned()))
    }

    pub(crate) fn note(&self, message: &str) {
        self.say(DIM, "", message);
    }

    pub(crate) fn warnings(&self, history: &History) {
        history
            .view()
            .invocation
            .take_warnings()
            .iter()
            .for_each(|warning| self.say(ALERT, "Warning: ", warning));
    }

    pub(crate) fn error(&self, message: &str, hint: Option<&str>) {
        self.say(ERROR, "Error: ", message);
        hint.into_iter().for_each(|hint| self.say(BOLD, "Hint: ", hint));
    }

    /// Messages hold paths and names from transcripts, so they are cleaned like any other text.
    fn say(&self, style: Style, label: &str, message: &str) {
        let _ = self.release();
        // With stderr closed there is nobody left to tell.
        let _ =
            writeln!(anstream::stderr(), "{style}{label}{style:#}{}", one_line(&clean(message)));
    }
}

/// A path or a name, made safe for one line of a terminal.
pub(crate) fn line(text: &str) -> String {
    one_line(&printable(text))
}

/// "812 B", "2.0 MB".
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

/// "now", "5m", "3h" or "12d".
pub(crate) fn age(then: Timestamp, now: Timestamp) -> String {
    match now.duration_since(then).as_mins() {
        ..1 => "now".into(),
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}

/// "3h ago", or the day once that says more.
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
