//! Reads a file of the journal as people and merges leave it. No text is dropped for being out of shape.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use segue_code::{Anchor, Fingerprint};
use segue_session::{Line, paths};

use super::entry::JournalEntry;
use super::syntax::{Field, field, heading, is_fence, is_merge_marker, is_own_heading};
use crate::{Kind, MemoryId, Named};

/// What one file holds.
#[derive(Debug, Default)]
pub struct Parsed {
    /// In the order of the file, each with its first line.
    pub entries: Vec<(Line, JournalEntry)>,
    /// The first line of a merge conflict that is still in it. Both sides were read.
    pub conflict: Option<Line>,
}

/// Parses a file. `kind` is for text with no heading that names one, and `name` is the file's, which may begin with a date.
pub fn read(text: &str, kind: Kind, name: &str) -> Parsed {
    let mut reader = Reader {
        kind,
        day: name.get(..10).and_then(time),
        parsed: Parsed::default(),
        part: Part::Text,
        level: 0,
        is_other_side: false,
    };
    let lines = text.lines().flat_map(|line| line.split('\r'));
    for (number, line) in (1..).zip(lines) {
        reader.line(Line(number), line.trim_end());
    }
    let mut parsed = reader.parsed;
    for (_, entry) in &mut parsed.entries {
        entry.more =
            entry.more.as_deref().map(str::trim).filter(|more| !more.is_empty()).map(str::to_owned);
        entry.text = entry.text.trim().to_owned();
        if entry.text.is_empty() {
            entry.text = entry.more.take().unwrap_or_default();
        }
    }
    parsed.entries.retain(|(_, entry)| !entry.text.is_empty());
    parsed
}

/// The state of a parse between two lines.
struct Reader {
    /// The kind of an entry that names none.
    kind: Kind,
    /// The date in the file's name.
    day: Option<Timestamp>,
    parsed: Parsed,
    part: Part,
    /// The level of the current entry's heading. 0 if it has none.
    level: usize,
    /// A conflict's second side has begun, and has had no line yet.
    is_other_side: bool,
}

/// The part of an entry that the next line continues.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Text,
    Code,
    More,
}

impl Reader {
    fn line(&mut self, number: Line, line: &str) {
        if is_merge_marker(line) {
            return self.merge_marker(number, line);
        }
        // An entry with no time of its own is no older than the one above it.
        let time = self.parsed.entries.last().map_or(self.day, |(_, last)| last.time);
        if let Some(title) = heading(line)
            && (self.part != Part::Code || is_own_heading(line))
        {
            let entry = titled(title, self.kind, time);
            let level = line.len() - line.trim_start_matches('#').len();
            // A deeper heading is a part of its entry, unless it names a kind or a time.
            if entry.text.is_empty() || self.level < 2 || level <= self.level {
                self.parsed.entries.push((number, entry));
                self.part = Part::Text;
                self.level = level;
                self.is_other_side = false;
                return;
            }
        }
        if self.parsed.entries.is_empty() {
            self.parsed.entries.push((number, JournalEntry::new(self.kind, "", time)));
        }
        self.add(line);
    }

    fn merge_marker(&mut self, number: Line, line: &str) {
        if line.starts_with('<') {
            self.parsed.conflict.get_or_insert(number);
        }
        self.is_other_side = line.starts_with('=') && self.parsed.conflict.is_some();
        if self.part == Part::More {
            self.part = Part::Text;
        }
    }

    /// Adds a line to the current entry.
    fn add(&mut self, line: &str) {
        let Some((_, entry)) = self.parsed.entries.last_mut() else { return };
        let is_other_side = !line.is_empty() && std::mem::take(&mut self.is_other_side);
        let append = |text: &mut String, line: &str| {
            if is_other_side && !text.trim().is_empty() {
                text.push_str("[merge conflict] ");
            }
            text.extend([line.strip_prefix('\\').unwrap_or(line), "\n"]);
        };
        if self.part == Part::Code || (self.part == Part::Text && is_fence(line)) {
            let is_closing = self.part == Part::Code && is_fence(line);
            self.part = if is_closing { Part::Text } else { Part::Code };
            return entry.text.extend([line, "\n"]);
        }
        if self.part == Part::More
            && let Some(indented) = line.strip_prefix("  ")
        {
            return append(entry.more.get_or_insert_default(), indented);
        }
        match field(line) {
            Some((Field::More, value)) => {
                append(entry.more.get_or_insert_default(), value);
                self.part = Part::More;
            }
            Some((field, value)) if set(entry, field, value) => self.part = Part::Text,
            _ if self.part == Part::More => append(entry.more.get_or_insert_default(), line),
            _ => append(&mut entry.text, line),
        }
    }
}

/// Sets a field. False if the value is none that the field can have, and so is text.
fn set(entry: &mut JournalEntry, field: Field, value: &str) -> bool {
    let word = value.trim_matches('`');
    let is_word = !word.is_empty() && !word.contains(' ');
    let is_commit = (7..=64).contains(&word.len()) && word.chars().all(|c| c.is_ascii_hexdigit());
    match field {
        Field::Branch if is_word => entry.branch = Some(word.to_owned()),
        Field::Commit if is_commit => entry.commit = Some(word.to_owned()),
        Field::Id if is_word => {
            let Some(id) = MemoryId::parse(word) else { return false };
            entry.id = Some(id);
        }
        Field::File => {
            let Some(anchor) = anchor(value) else { return false };
            entry.anchors.push(anchor);
        }
        _ => return false,
    }
    true
}

/// The anchor that a `File` field names. Only a file inside the project can be named.
fn anchor(value: &str) -> Option<Anchor> {
    let (value, comment) = value.split_once("<!--").unwrap_or((value, ""));
    let is_prose = value.trim().contains(' ') && !value.starts_with('`') && comment.is_empty();
    if is_prose {
        return None;
    }
    let anchor = Anchor::parse(value.trim().trim_matches('`'));
    let path = paths::join("", &anchor.path);
    if path.is_empty() || paths::is_absolute(&path) || path.starts_with("..") || path.contains(':')
    {
        return None;
    }
    let fingerprint = Fingerprint::parse(comment.trim_end_matches("-->").trim());
    Some(Anchor { path, fingerprint, ..anchor })
}

/// The entry that a heading begins. It has a kind and a time, in either order or alone. Any other words in it begin the text.
fn titled(title: &str, usual: Kind, day: Option<Timestamp>) -> JournalEntry {
    const BETWEEN: [char; 8] = [' ', ',', ':', '-', '—', '·', '(', ')'];
    let named = |words: &str| Kind::named(words.trim_matches(BETWEEN));
    let gaps = || title.match_indices(' ').map(|(at, _)| at).take(8);
    let leading = gaps()
        .take(2)
        .chain([title.len()])
        .filter_map(|at| Some((named(&title[..at])?, &title[at..])));
    let trailing = gaps().filter_map(|at| Some((named(&title[at..])?, &title[..at])));
    let found = leading.last().or_else(|| {
        trailing.into_iter().find(|(_, rest)| time(rest.trim_matches(BETWEEN)).is_some())
    });
    let (kind, rest) = found.unwrap_or((usual, title));
    match time(rest.trim_matches(BETWEEN)) {
        Some(time) => JournalEntry::new(kind, "", Some(time)),
        None if rest.trim_matches(BETWEEN).is_empty() => JournalEntry::new(kind, "", day),
        None => JournalEntry::new(kind, &format!("{title}\n"), day),
    }
}

/// A time as people write it. With no offset it is taken for UTC. A date such as 03/04/2026 is in doubt, and is none.
fn time(text: &str) -> Option<Timestamp> {
    const DAYS: [&str; 8] = [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y.%m.%d",
        "%d %B %Y",
        "%d %b %Y",
        "%B %d, %Y",
        "%b %d, %Y",
        "%d.%m.%Y",
    ];
    let text = text.trim_end_matches("UTC").trim_end_matches("utc").trim();
    let spelled = |day: &&str| {
        let timed = [" %H:%M:%S", " %H:%M"]
            .iter()
            .find_map(|clock| DateTime::strptime(format!("{day}{clock}"), text).ok());
        timed.or_else(|| Date::strptime(day, text).ok().map(DateTime::from))
    };
    let civil = || {
        text.parse::<DateTime>()
            .ok()
            .or_else(|| DAYS.iter().find_map(spelled))
            .filter(|time| time.year() >= 1970)
    };
    text.parse().ok().or_else(|| TimeZone::UTC.to_timestamp(civil()?).ok())
}
