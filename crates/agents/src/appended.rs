//! Reads an append-only file of lines incrementally, restoring its reader's state from a cursor.

use segue_session::{LineRange, ParseResult, Redacted, Sink};
use serde::{Deserialize, Serialize};

use crate::lines::{self, LARGE_BUFFER, Lines};
use crate::output::{Output, Reader};
use crate::prefix::{Prefix, Sums};
use crate::read::feed;
use crate::transcript::{Part, segment_order};
use crate::{ReadError, Stretch, Transcript};

/// A position in an append-only transcript, with its reader's state at that position.
pub(crate) struct Appended<'a> {
    transcript: &'a Transcript,
    reader: Box<dyn Reader>,
    /// The result so far, without what the reader adds at the end.
    parsed: ParseResult,
    /// The newest file, once the earlier ones have been read.
    lines: Option<Lines>,
    keeps_cursor: bool,
}

/// An [`Appended`], as it is stored.
#[derive(Serialize, Deserialize)]
struct Cursor<'a> {
    segment: Option<&'a str>,
    sums: Sums,
    #[serde(rename = "reading")]
    parsed: ParseResult,
    reader: &'a [u8],
}

impl<'a> Appended<'a> {
    pub(crate) fn new(transcript: &'a Transcript, reader: Box<dyn Reader>) -> Self {
        Self { transcript, reader, parsed: ParseResult::default(), lines: None, keeps_cursor: true }
    }

    /// Starts a read that will not be resumed, and so keeps no cursor.
    pub(crate) fn once(transcript: &'a Transcript, reader: Box<dyn Reader>) -> Self {
        Self { keeps_cursor: false, ..Self::new(transcript, reader) }
    }

    pub(crate) fn resume(mut self, cursor: &[u8], has_only_grown: bool) -> Option<Self> {
        let transcript = self.transcript;
        let cursor: Cursor<'_> = postcard::from_bytes(cursor).ok()?;
        // A file's first line says how much of which older files comes before it.
        if cursor.segment != segment_order(&transcript.path) || cursor.sums.is_empty() {
            return None;
        }
        let mut lines = cursor.sums.rest(&transcript.path, has_only_grown).ok()??;
        let before = lines.bytes_read;
        self.reader.restore(cursor.reader).ok()?;
        if cursor.sums.is_mid_line && !lines.close_line().ok()? {
            return None;
        }
        let bytes = cursor.parsed.bytes + lines.bytes_read - before;
        Some(Self { parsed: ParseResult { bytes, ..cursor.parsed }, lines: Some(lines), ..self })
    }

    pub(crate) fn bytes_read(&self) -> u64 {
        self.parsed.bytes
    }

    /// Reads about this many more bytes of the newest file, after all of any earlier ones.
    pub(crate) fn read(&mut self, bytes: u64, sink: &mut dyn Sink) -> Result<Stretch, ReadError> {
        let newest = Part::whole(&self.transcript.path);
        let mut out = Output::new(newest.clone(), sink);
        out.parsed = std::mem::take(&mut self.parsed);
        self.transcript.describe(out.header());
        let mut lines = match self.lines.take() {
            Some(lines) => lines,
            None => self.read_earlier_parts(&mut out)?,
        };
        out.part = newest;
        out.part_is_over = false;
        out.waits_for_line_end = true;
        let before = lines.bytes_read;
        let mut gap = None;
        let until = before.saturating_add(bytes);
        let fed = feed(&mut lines, &mut *self.reader, &mut out, |_, read| read >= until);
        out.was_locked_out.take().map_or(Ok(()), Err)?;
        match fed {
            Err(error) if lines.bytes_read == 0 => {
                return Err(ReadError::io(&out.part.path)(error));
            }
            // A compressed file that was cut short still holds everything before the cut.
            Err(error) => gap = Some(format!("the rest after {} ({error})", out.line())),
            Ok(()) => {}
        }
        out.parsed.bytes += lines.bytes_read - before;
        self.parsed = out.parsed.clone();
        let at_end = lines.is_over || gap.is_some();
        self.lines = Some(lines);

        if out.is_torn {
            out.begin_line();
            out.damaged();
        }
        out.parsed.diagnostics.gaps.extend(gap);
        self.reader.finish(&mut out.parsed);
        Ok(Stretch { parsed: out.parsed, at_end })
    }

    pub(crate) fn cursor(&self) -> Vec<u8> {
        let prefix = self.lines.as_ref().and_then(|lines| lines.prefix.as_ref());
        let cursor = Cursor {
            segment: segment_order(&self.transcript.path),
            sums: prefix.map(Prefix::sums).unwrap_or_default(),
            parsed: ParseResult {
                header: Redacted::new(self.parsed.header.clone()).into_inner(),
                ..self.parsed.clone()
            },
            reader: &self.reader.save(),
        };
        postcard::to_stdvec(&cursor).expect("a cursor's lists have known lengths")
    }

    /// Reads the session's older files, and returns the lines of the newest.
    fn read_earlier_parts(&mut self, out: &mut Output<'_>) -> Result<Lines, ReadError> {
        let path = &self.transcript.path;
        let mut newest = lines::open(path, LARGE_BUFFER).map_err(ReadError::io(path))?;
        newest.prefix = self.keeps_cursor.then(Prefix::default);
        if !lines::is_compressed(path) {
            newest.size = path.metadata().ok().map(|metadata| metadata.len());
        }
        let parts = (self.transcript.agent.parts)(path);
        for part in parts.into_iter().take_while(|part| part.path != *path) {
            let first = out.line().next();
            let name = part.path.file_name().unwrap_or_default().to_owned();
            out.part = part;
            out.part_is_over = false;
            let fed = lines::open(&out.part.path, LARGE_BUFFER).and_then(|mut lines| {
                let fed = feed(&mut lines, &mut *self.reader, out, |_, _| false);
                out.parsed.bytes += lines.bytes_read;
                fed
            });
            out.parsed.branch.mark(LineRange { first, last: out.line() }, out.part.liveness);
            if let Err(error) = fed {
                let gap = format!("its earlier history in {} ({error})", name.display());
                out.parsed.diagnostics.gaps.push(gap);
            }
        }
        Ok(newest)
    }
}
