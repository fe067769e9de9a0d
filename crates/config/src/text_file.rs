//! A file that a person saved.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytes;

/// Its text, in whatever encoding its byte order mark names. Past `max_bytes`, which are whole MiB, it is refused.
pub fn read_text(file: impl Read, max_bytes: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    if DecodeReaderBytes::new(file).take(max_bytes + 1).read_to_end(&mut bytes)? as u64 > max_bytes
    {
        return Err(io::Error::other(format!("it is larger than {} MiB", max_bytes >> 20)));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not saved as UTF-8 or UTF-16"))
}
