//! Events and headers with every text in them redacted.

use crate::{Event, Header, Redacted};

impl Event<'_> {
    /// The event with every text in it redacted and made printable.
    #[must_use]
    pub fn cleaned(self) -> Self {
        Redacted::new(self).into_inner()
    }
}

impl Header {
    /// The header with every text in it redacted and made printable.
    #[must_use]
    pub fn cleaned(self) -> Self {
        Redacted::new(self).into_inner()
    }
}
