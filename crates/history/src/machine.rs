//! Which machine a session was worked on.

use crate::View;
use crate::catalog::Entry;

impl View {
    /// Whether it is from the machine that a filter names. `here` stands for this one.
    pub fn is_from(&self, entry: &Entry, wanted: Option<&str>) -> bool {
        wanted.map(str::trim).is_none_or(|wanted| {
            let own = self.invocation.machine();
            let wanted = if wanted.eq_ignore_ascii_case("here") { &own } else { wanted };
            machine_of(entry).unwrap_or(&own).to_lowercase() == wanted.to_lowercase()
        })
    }
}

/// `None` unless it came by a sync.
pub fn machine_of(entry: &Entry) -> Option<&str> {
    entry.stored.as_ref().filter(|_| entry.transcript.is_none())?.source.machine.as_deref()
}
