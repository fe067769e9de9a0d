//! Skips the bulky fields of a record without parsing them.

use memchr::memmem::Finder;

use super::Raw;

/// Cuts a record before a bulky field, which is then parsed only if it is asked for. Merely
/// stepping over such fields would otherwise take a quarter of a handoff's time.
pub(crate) struct Cutter {
    /// The comma, the key and the colon. Their bare quotes cannot stand inside any string.
    key: Finder<'static>,
    /// How every record begins. A crash can tear a line, and the next record then follows on it.
    record: Finder<'static>,
    closing: &'static str,
}

impl Cutter {
    pub(crate) fn new(key: &'static str, record: &'static str, closing: &'static str) -> Self {
        Self { key: Finder::new(key), record: Finder::new(record), closing }
    }

    /// The record without the field and all after it, and the field's value. `None` unless the
    /// field starts within `scope` bytes, and the rest of the line shows no sign of a tear.
    pub(crate) fn cut<'a>(&self, line: &'a str, scope: usize) -> Option<(String, Raw<'a>)> {
        let at = self.key.find(&line.as_bytes()[..line.len().min(scope)])?;
        let rest = &line[at + self.key.needle().len()..];
        let is_whole = rest.ends_with(self.closing)
            && self.record.find(rest.as_bytes()).is_none()
            && memchr::memchr(0, rest.as_bytes()).is_none();
        if !is_whole {
            return None;
        }
        Some(([&line[..at], self.closing].concat(), Raw(rest)))
    }
}
