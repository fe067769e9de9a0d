//! Which code made what is stored of a session.

/// The versions of the reader, the digest and the redaction that a session was stored with.
///
/// The default is older than any segue's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Versions {
    pub reader: u16,
    pub digest: u16,
    pub redaction: u16,
}

impl Versions {
    /// Whether any of the three is lower. What a newer segue did is not outdated, so two that share
    /// a store do not redo each other's work.
    pub fn is_older_than(self, other: Self) -> bool {
        self.reader < other.reader || self.digest < other.digest || self.redaction < other.redaction
    }

    /// The one number that rows and bundles hold.
    pub const fn packed(self) -> i64 {
        (self.reader as i64) << 32 | (self.digest as i64) << 16 | self.redaction as i64
    }

    pub const fn from_packed(packed: i64) -> Self {
        Self {
            reader: (packed >> 32) as u16,
            digest: (packed >> 16) as u16,
            redaction: packed as u16,
        }
    }
}
