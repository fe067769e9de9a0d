//! Writes the lines of a pack.

use std::io::{Result, Write};

use segue_session::{Event, ParseResult, Redacted, SessionName};
use sha2::{Digest, Sha256};

use super::limits::{Limit, MAX_BYTES, MAX_LINE_BYTES, MAX_SESSIONS};
use super::record::{FORMAT, PackManifest, Record};

/// A pack that is being written. It refuses to write what a reader would refuse to read.
pub struct PackWriter<W: Write> {
    out: zstd::Encoder<'static, W>,
    hash: Sha256,
    bytes: u64,
    sessions: usize,
}

impl<W: Write> PackWriter<W> {
    pub fn new(out: W, manifest: PackManifest) -> Result<Self> {
        let mut writer =
            Self { out: zstd::Encoder::new(out, 6)?, hash: Sha256::new(), bytes: 0, sessions: 0 };
        writer.line(serde_json::to_vec(FORMAT)?)?;
        writer.record(&Record::Manifest(manifest.into()))?;
        Ok(writer)
    }

    /// Begins a session, whose events follow.
    pub fn begin(&mut self, name: &SessionName) -> Result<()> {
        self.sessions += 1;
        if self.sessions > MAX_SESSIONS {
            return Err(Limit::Sessions.passed("would be"));
        }
        self.record(&Record::Session(name.clone()))
    }

    pub fn event(&mut self, event: &Redacted<Event<'_>>) -> Result<()> {
        self.record(&Record::Event((&**event).into()))
    }

    pub fn superseded(&mut self, event: &Redacted<Event<'_>>) -> Result<()> {
        self.record(&Record::Superseded((&**event).into()))
    }

    /// Ends the session.
    pub fn end(&mut self, parsed: Redacted<ParseResult>) -> Result<()> {
        self.record(&Record::End(Box::new(parsed.into_inner().into())))
    }

    /// Writes the checksum.
    pub fn finish(mut self) -> Result<W> {
        self.record(&Record::Sha256(hex::encode(self.hash.clone().finalize())))?;
        self.out.finish()
    }

    fn record(&mut self, record: &Record<'_>) -> Result<()> {
        self.line(serde_json::to_vec(record)?)
    }

    fn line(&mut self, mut line: Vec<u8>) -> Result<()> {
        line.push(b'\n');
        self.bytes += line.len() as u64;
        if line.len() as u64 > MAX_LINE_BYTES {
            return Err(Limit::Line.passed("would be"));
        }
        if self.bytes > MAX_BYTES {
            return Err(Limit::Whole.passed("would be"));
        }
        self.hash.update(&line);
        self.out.write_all(&line)
    }
}
