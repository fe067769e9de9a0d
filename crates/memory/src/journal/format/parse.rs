//! Reads a file of the journal as people and merges leave it. No text is dropped for being out of shape.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use segue_code::{Anchor, Fingerprint};
use segue_session::{Line, paths};

use super::{Entry, Field, field, heading, is_fence, is_merge_marker, is_own_heading};
use crate::{Kind, MemoryId, Named};

#[derive(Debug, Default)]
pub struct Parsed {
    /// In the order of the file, each with its first line.
    pub entries: Vec<(Line, Entry)>,
    /// The first line of a merge conflict that is still in it. Both sides were read.
    pub conflict: Option<Line>,
}

/// `kind` is for text with no heading that names one, and `name` is the file's, which may begin with a date.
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
    (1..).map(Line).zip(lines).for_each(|(number, line)| reader.line(number, line.trim_end()));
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

struct Reader {
    kind: Kind,
    day: Option<Timestamp>,
    parsed: Parsed,
    part: Part,
    /// Of the current entry's heading. 0 if it has none.
    level: usize,
    /// A conflict's second side has begun, and has had no line yet.
    is_other_side: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Text,
    Code,
    More,
}

impl Reader {
    fn line(&mut self, number: Line, line: &str) {
        if is_merge_marker(line) {
            self.parsed.conflict = self.parsed.conflict.or(line.starts_with('<').then_some(number));
            self.is_other_side = line.starts_with('=') && self.parsed.conflict.is_some();
            self.part = if self.part == Part::More { Part::Text } else { self.part };
            return;
        }
        // An entry with no time of its own is no older than the one above it.
        let time = self.parsed.entries.last().map_or(self.day, |(_, last)| last.time);
        let level = line.len() - line.trim_start_matches('#').len();
        let title = heading(line)
            .filter(|_| self.part != Part::Code || is_own_heading(line))
            .map(|title| titled(title, self.kind, time));
        // A deeper heading is a part of its entry, unless it names a kind or a time.
        match title.filter(|entry| entry.text.is_empty() || self.level < 2 || level <= self.level) {
            Some(entry) => {
                self.parsed.entries.push((number, entry));
                (self.part, self.level, self.is_other_side) = (Part::Text, level, false);
            }
            None => {
                if self.parsed.entries.is_empty() {
                    self.parsed.entries.push((number, Entry::new(self.kind, "", time)));
                }
                self.add(line);
            }
        }
    }

    fn add(&mut self, line: &str) {
        let Some((_, entry)) = self.parsed.entries.last_mut() else { return };
        let is_other_side = !line.is_empty() && std::mem::take(&mut self.is_other_side);
        let append = |text: &mut String, line: &str| {
            let mark =
                if is_other_side && !text.trim().is_empty() { "[merge conflict] " } else { "" };
            text.extend([mark, line.strip_prefix('\\').unwrap_or(line), "\n"]);
        };
        if self.part == Part::Code || (self.part == Part::Text && is_fence(line)) {
            self.part =
                if self.part == Part::Code && is_fence(line) { Part::Text } else { Part::Code };
            return entry.text.extend([line, "\n"]);
        }
        let indented = line.strip_prefix("  ").filter(|_| self.part == Part::More);
        match field(line).filter(|_| indented.is_none()) {
            Some((Field::More, value)) => {
                append(entry.more.get_or_insert_default(), value);
                self.part = Part::More;
            }
            Some((field, value)) if set(entry, field, value) => self.part = Part::Text,
            _ if self.part == Part::More => {
                append(entry.more.get_or_insert_default(), indented.unwrap_or(line))
            }
            _ => append(&mut entry.text, line),
        }
    }
}

/// False if the value is none that the field can have, and so is text.
fn set(entry: &mut Entry, field: Field, value: &str) -> bool {
    let word = Some(value.trim_matches('`')).filter(|word| !word.is_empty() && !word.contains(' '));
    let is_commit =
        |word: &&str| (7..=64).contains(&word.len()) && word.chars().all(|c| c.is_ascii_hexdigit());
    match field {
        Field::Branch => word.map(|word| entry.branch = Some(word.to_owned())),
        Field::Commit => word.filter(is_commit).map(|word| entry.commit = Some(word.to_owned())),
        Field::Id => word.and_then(MemoryId::parse).map(|id| entry.id = Some(id)),
        Field::File => anchor(value).map(|anchor| entry.anchors.push(anchor)),
        Field::More => None,
    }
    .is_some()
}

/// Only a file inside the project can be named.
fn anchor(value: &str) -> Option<Anchor> {
    let (value, comment) = value.split_once("<!--").unwrap_or((value, ""));
    // Words after "File:" are prose.
    (!value.trim().contains(' ') || value.starts_with('`') || !comment.is_empty()).then_some(())?;
    let anchor = Anchor::parse(value.trim().trim_matches('`'));
    let path = paths::join("", &anchor.path);
    let is_inside = !path.is_empty()
        && !paths::is_absolute(&path)
        && !path.starts_with("..")
        && !path.contains(':');
    let fingerprint = Fingerprint::parse(comment.trim_end_matches("-->").trim());
    is_inside.then_some(Anchor { path, fingerprint, ..anchor })
}

/// A heading has a kind and a time, in either order or alone. Any other words in it begin the text.
fn titled(title: &str, usual: Kind, day: Option<Timestamp>) -> Entry {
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
        Some(time) => Entry::new(kind, "", Some(time)),
        None if rest.trim_matches(BETWEEN).is_empty() => Entry::new(kind, "", day),
        None => Entry::new(kind, &format!("{title}\n"), day),
    }
}

/// With no offset it is taken for UTC. A date such as 03/04/2026 is in doubt, and is none.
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
