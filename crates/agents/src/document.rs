//! Loads a file that is one JSON document.

use std::io::{self, Read};
use std::path::Path;

use crate::json::Fields;
use crate::lines;

/// The largest document that is loaded. JavaScript, which writes them, can make no longer string.
const MAX_DOCUMENT_BYTES: u64 = 512 << 20;

pub(crate) fn load(path: &Path) -> io::Result<String> {
    let size = path.metadata()?.len();
    let mut bytes = Vec::new();
    if size <= MAX_DOCUMENT_BYTES {
        bytes.reserve(size as usize + 1);
        lines::text(path)?.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > MAX_DOCUMENT_BYTES {
        return Err(io::Error::other("it is larger than 512 MiB"));
    }
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

/// A small file that a session can do without. It is empty if it cannot be read.
pub(crate) fn sidecar(path: &Path) -> String {
    load(path).unwrap_or_default()
}

pub(crate) fn parse(text: &str) -> io::Result<Fields<'_>> {
    serde_json::from_str(text).map_err(|error| {
        let cause = if error.is_eof() { "it is half-written" } else { "it is not a JSON object" };
        io::Error::new(io::ErrorKind::InvalidData, format!("{cause} (line {})", error.line()))
    })
}
