//! Reads a whole transcript: at once, or in stretches that later processes go on from.

use segue_session::{LineRange, Reading, Sink};
use serde::{Deserialize, Serialize};

use crate::discover::segment_order;
use crate::lines::{self, LARGE_BUFFER, Lines};
use crate::output::{Output, Reader};
use crate::prefix::{Prefix, Sums};
use crate::read::feed;
use crate::transcript::Part;
use crate::{ReadError, Transcript};

/// Reads the whole transcript, or until the sink stops it.
pub fn read(transcript: &Transcript, sink: &mut dyn Sink) -> Result<Reading, ReadError> {
    let mut follower = Follower { keeps_cursor: false, ..Follower::new(transcript) };
    Ok(follower.read(u64::MAX, sink)?.reading)
}

/// A place in a transcript, with all that its reader knew there.
pub struct Follower<'a> {
    transcript: &'a Transcript,
    reader: Box<dyn Reader>,
    /// As it stands before the reader adds what it knows only at the end.
    reading: Reading,
    /// The newest file, once the earlier ones have been read.
    lines: Option<Lines>,
    keeps_cursor: bool,
}

/// What is known after a stretch of reading.
pub struct Stretch {
    pub reading: Reading,
    /// Nothing more can be read for now.
    pub at_end: bool,
}

/// A [`Follower`], as it is stored.
#[derive(Serialize, Deserialize)]
struct Cursor<'a> {
    segment: Option<&'a str>,
    sums: Sums,
    reading: Reading,
    reader: &'a [u8],
}

impl<'a> Follower<'a> {
    /// Starts at the first line.
    pub fn new(transcript: &'a Transcript) -> Self {
        let reader = (transcript.agent.reader)();
        Self { transcript, reader, reading: Reading::default(), lines: None, keeps_cursor: true }
    }

    /// Goes on from a [`cursor`](Self::cursor), unless the transcript no longer begins as it did.
    /// It may have been moved or compressed. `has_only_grown` if it is the same file, and longer.
    pub fn resume(transcript: &'a Transcript, cursor: &[u8], has_only_grown: bool) -> Option<Self> {
        let cursor: Cursor<'_> = postcard::from_bytes(cursor).ok()?;
        // A file's first line says how much of which older files comes before it.
        (cursor.segment == segment_order(&transcript.path) && !cursor.sums.is_empty())
            .then_some(())?;
        let mut lines = cursor.sums.rest(&transcript.path, has_only_grown).ok()??;
        let (mut follower, before) = (Self::new(transcript), lines.bytes_read);
        follower.reader.restore(cursor.reader).ok()?;
        (!cursor.sums.is_mid_line || lines.close_line().ok()?).then_some(())?;
        let bytes = cursor.reading.bytes + lines.bytes_read - before;
        Some(Self { reading: Reading { bytes, ..cursor.reading }, lines: Some(lines), ..follower })
    }

    pub fn bytes_read(&self) -> u64 {
        self.reading.bytes
    }

    /// Reads about this many more bytes of the newest file, after all of any earlier ones.
    pub fn read(&mut self, bytes: u64, sink: &mut dyn Sink) -> Result<Stretch, ReadError> {
        let newest = Part::whole(&self.transcript.path);
        let mut out = Output::new(newest.clone(), sink);
        out.reading = std::mem::take(&mut self.reading);
        let mut lines = match self.lines.take() {
            Some(lines) => lines,
            None => self.read_earlier_parts(&mut out)?,
        };
        (out.part, out.part_is_over, out.waits_for_line_end) = (newest, false, true);
        let (before, mut gap) = (lines.bytes_read, None);
        let until = before.saturating_add(bytes);
        let fed = feed(&mut lines, &mut *self.reader, &mut out, |_, read| read >= until);
        match fed {
            Err(error) if lines.bytes_read == 0 => {
                return Err(ReadError::io(&out.part.path)(error));
            }
            // A compressed file that was cut short still holds everything before the cut.
            Err(error) => gap = Some(format!("the rest after {} ({error})", out.line())),
            Ok(()) => {}
        }
        out.reading.bytes += lines.bytes_read - before;
        self.reading = out.reading.clone();
        let at_end = lines.is_over || gap.is_some();
        self.lines = Some(lines);

        if out.is_torn {
            out.begin_line();
            out.damaged();
        }
        out.reading.surprises.gaps.extend(gap);
        self.reader.finish(&mut out.reading);
        Ok(Stretch { reading: out.reading, at_end })
    }

    /// Where the last stretch ended, for [`resume`](Self::resume). It holds no secret.
    pub fn cursor(&self) -> Vec<u8> {
        let prefix = self.lines.as_ref().and_then(|lines| lines.prefix.as_ref());
        let cursor = Cursor {
            segment: segment_order(&self.transcript.path),
            sums: prefix.map(Prefix::sums).unwrap_or_default(),
            reading: Reading {
                header: self.reading.header.clone().cleaned(),
                ..self.reading.clone()
            },
            reader: &self.reader.save(),
        };
        postcard::to_stdvec(&cursor).expect("a cursor's lists have known lengths")
    }

    /// Returns the lines of the newest file.
    fn read_earlier_parts(&mut self, out: &mut Output<'_>) -> Result<Lines, ReadError> {
        let path = &self.transcript.path;
        let mut newest = lines::open(path, LARGE_BUFFER).map_err(ReadError::io(path))?;
        newest.prefix = self.keeps_cursor.then(Prefix::default);
        let parts = (self.transcript.agent.parts)(path);
        for part in parts.into_iter().take_while(|part| part.path != *path) {
            let (first, name) =
                (out.line().next(), part.path.file_name().unwrap_or_default().to_owned());
            (out.part, out.part_is_over) = (part, false);
            let fed = lines::open(&out.part.path, LARGE_BUFFER).and_then(|mut lines| {
                let fed = feed(&mut lines, &mut *self.reader, out, |_, _| false);
                out.reading.bytes += lines.bytes_read;
                fed
            });
            out.reading.branch.mark(LineRange { first, last: out.line() }, out.part.standing);
            if let Err(error) = fed {
                let gap = format!("its earlier history in {} ({error})", name.display());
                out.reading.surprises.gaps.push(gap);
            }
        }
        Ok(newest)
    }
}
