//! Reads a pack that anyone may have written.

use std::io::{BufRead, BufReader, Error, Read, Result};

use segue_session::{Event, Line, ParseResult, SessionName};
use sha2::{Digest, Sha256};

use super::limits::{Limit, MAX_BYTES, MAX_LINE_BYTES, MAX_PATCH_BYTES, MAX_SESSIONS};
use super::record::{PackManifest, READABLE_FORMATS, Record};

/// A pack that is being read, a session at a time.
///
/// Only once [`next_session`](Self::next_session) has given `None` is all that was read known to be whole.
pub struct PackReader<R: Read> {
    input: BufReader<zstd::Decoder<'static, BufReader<R>>>,
    line: Vec<u8>,
    hash: Sha256,
    bytes: u64,
    sessions: Vec<SessionName>,
}

/// An event of a session in a pack.
pub enum PackedEvent<'a> {
    Current(Event<'a>),
    /// Only an earlier version of the transcript had it.
    Superseded(Event<'a>),
}

impl<R: Read> PackReader<R> {
    /// Reads as far as the manifest.
    pub fn new(input: R) -> Result<(Self, PackManifest)> {
        let input = BufReader::new(zstd::Decoder::new(input)?);
        let mut reader =
            Self { input, line: Vec::new(), hash: Sha256::new(), bytes: 0, sessions: Vec::new() };
        let format =
            reader.next_line(64).ok().and_then(|line| serde_json::from_slice::<String>(line).ok());
        match format.filter(|format| format.starts_with("segue.pack/")) {
            None => return Err(Error::other("it is not a pack, or was cut short")),
            Some(format) if !READABLE_FORMATS.contains(&format.as_str()) => {
                return Err(Error::other("a newer segue wrote it"));
            }
            Some(_) => {}
        }
        let is_commit = |id: &String| {
            matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        match reader.record()? {
            Record::Manifest(manifest) if manifest.patch.len() > MAX_PATCH_BYTES => {
                Err(Limit::Patch.passed("is"))
            }
            Record::Manifest(manifest) if manifest.base.iter().all(is_commit) => {
                Ok((reader, *manifest))
            }
            _ => Err(damaged()),
        }
    }

    /// The next session's name. Its events must be read before this is called again.
    pub fn next_session(&mut self) -> Result<Option<SessionName>> {
        let expected = hex::encode(self.hash.clone().finalize());
        match self.record()? {
            Record::Session(name) => {
                if self.sessions.len() == MAX_SESSIONS {
                    return Err(Limit::Sessions.passed("is"));
                }
                if !name.is_plain() || self.sessions.contains(&name) {
                    return Err(damaged());
                }
                self.sessions.push(name.clone());
                Ok(Some(name))
            }
            Record::Sha256(sum) if sum == expected => match self.input.fill_buf() {
                Ok([]) => Ok(None),
                _ => Err(damaged()),
            },
            Record::Sha256(_) => Err(Error::other("it fails its checksum")),
            _ => Err(damaged()),
        }
    }

    /// Passes on the events of the session that was last named.
    pub fn events(&mut self, mut sink: impl FnMut(PackedEvent<'_>)) -> Result<ParseResult> {
        let mut last = Line(0);
        loop {
            match self.record()? {
                Record::Event(event) => {
                    let event = Event::from(event);
                    if event.line < last {
                        return Err(damaged());
                    }
                    last = event.line;
                    sink(PackedEvent::Current(event));
                }
                Record::Superseded(event) => sink(PackedEvent::Superseded(event.into())),
                Record::End(parsed) => {
                    let parsed = ParseResult::from(*parsed);
                    return if parsed.last_line >= last { Ok(parsed) } else { Err(damaged()) };
                }
                _ => return Err(damaged()),
            }
        }
    }

    fn record(&mut self) -> Result<Record<'_>> {
        serde_json::from_slice(self.next_line(MAX_LINE_BYTES)?).map_err(|_| damaged())
    }

    fn next_line(&mut self, most: u64) -> Result<&[u8]> {
        self.line.clear();
        let count = self
            .input
            .by_ref()
            .take(most)
            .read_until(b'\n', &mut self.line)
            .map_err(|_| damaged())? as u64;
        self.bytes += count;
        self.hash.update(&self.line);
        if self.bytes > MAX_BYTES {
            Err(Limit::Whole.passed("is"))
        } else if self.line.ends_with(b"\n") {
            Ok(&self.line)
        } else if count == most {
            Err(Limit::Line.passed("is"))
        } else {
            Err(damaged())
        }
    }
}

fn damaged() -> Error {
    Error::other("it is damaged, or was cut short")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pack::format::record::FORMAT;

    #[test]
    fn the_last_byte_that_a_pack_may_have_is_read_and_no_more() -> Result<()> {
        let manifest = r#"{"manifest":{"session":"pi:a","handoff":"","root":"","patch":""}}"#;
        let pack = zstd::encode_all(format!("{FORMAT:?}\n{manifest}\n\n\n").as_bytes(), 1)?;
        let (mut reader, _) = PackReader::new(&*pack)?;
        reader.bytes = MAX_BYTES - 1;
        reader.next_line(MAX_LINE_BYTES)?;
        let error = reader.next_line(MAX_LINE_BYTES).expect_err("it is a byte too many");
        assert!(error.to_string().ends_with("more than 2 GiB unpacked"), "{error}");
        Ok(())
    }
}
