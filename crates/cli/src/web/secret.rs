//! A random word that lets a request in.

use std::io;

use subtle::ConstantTimeEq;

/// 128 random bits, in hexadecimal.
pub(super) struct Secret(String);

impl Secret {
    pub(super) fn new() -> io::Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(io::Error::other)?;
        Ok(Self(hex::encode(bytes)))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }

    /// Compares in constant time, which tells nothing of how much was right.
    pub(super) fn is(&self, given: &str) -> bool {
        given.as_bytes().ct_eq(self.0.as_bytes()).into()
    }
}
