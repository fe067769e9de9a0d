//! Events and headers with every text in them redacted.

use crate::{Event, Header, Redacted};

impl Event<'_> {
    #[must_use]
    pub fn cleaned(self) -> Self {
        Redacted::new(self).into_inner()
    }
}

impl Header {
    #[must_use]
    pub fn cleaned(self) -> Self {
        Redacted::new(self).into_inner()
    }
}
