//! Feeds a transcript's lines to its reader, and looks at either end of it.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::Path;

use segue_session::{Event, Header, ParseResult, Sink};

use crate::format::{Reads, Signature};
use crate::json::Fields;
use crate::lines::{self, Lines, Record, SMALL_BUFFER};
use crate::output::{Output, Reader};
use crate::transcript::{Part, segment_order};
use crate::{ReadError, Transcript, replay, torn};

/// How far [`read_head`] goes before it gives up.
const MAX_HEAD_BYTES: u64 = 1 << 20;

/// Reads just far enough to learn the session's id and folder.
pub fn read_header(transcript: &Transcript) -> Result<Header, ReadError> {
    if matches!(transcript.format.signature, Signature::Asked) {
        let mut header = Header::default();
        transcript.describe(&mut header);
        return Ok(header);
    }
    let is_whole = matches!(transcript.format.reads, Reads::Whole(_));
    let flow = if is_whole { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    read_start(transcript, &transcript.path, &mut |_: Event<'_>| flow, |header| {
        header.cwd.is_some()
    })
}

/// Reads the start of the transcript's first file, until the sink stops it.
pub fn read_head(transcript: &Transcript, sink: &mut dyn Sink) -> Result<Header, ReadError> {
    // Finding a session's other files means walking its store, which only a later segment needs.
    let parts = segment_order(&transcript.path).map(|_| (transcript.agent.parts)(&transcript.path));
    let first = parts.into_iter().flatten().find(|part| part.own);
    read_start(transcript, first.as_ref().map_or(&transcript.path, |part| &part.path), sink, |_| {
        false
    })
}

fn read_start(
    transcript: &Transcript,
    path: &Path,
    sink: &mut dyn Sink,
    enough: fn(&Header) -> bool,
) -> Result<Header, ReadError> {
    let mut reader = match transcript.format.reads {
        Reads::Lines(reader) => reader(),
        Reads::Whole(read) => return Ok(replay::whole(transcript, read, sink)?.header),
    };
    let mut out = Output::new(Part::whole(path), sink);
    transcript.describe(out.header());
    let done = |header: &Header, bytes| bytes > MAX_HEAD_BYTES || (bytes > 0 && enough(header));
    lines::open(path, SMALL_BUFFER)
        .and_then(|mut lines| feed(&mut lines, &mut *reader, &mut out, done))
        .map_err(ReadError::io(path))?;
    Ok(out.parsed.header)
}

/// Reads the lines in the last `bytes` of the transcript, and says whether those were all of it.
///
/// The events' lines count from where this read began, and rewinds before that are not seen.
pub fn read_tail(
    transcript: &Transcript,
    bytes: u64,
    sink: &mut dyn Sink,
) -> Result<(ParseResult, bool), ReadError> {
    let path = &transcript.path;
    let mut reader = match transcript.format.reads {
        Reads::Lines(reader) => reader(),
        Reads::Whole(read) => return Ok((replay::whole(transcript, read, sink)?, true)),
    };
    let mut out = Output::new(Part::whole(path), sink);
    let mut read = || {
        let mut file = File::open(path)?;
        let start = file.metadata()?.len().saturating_sub(bytes);
        // A compressed file can be read only from its start.
        let whole = start == 0 || lines::is_compressed(path);
        let mut lines = if whole {
            lines::open(path, SMALL_BUFFER)?
        } else {
            file.seek(SeekFrom::Start(start))?;
            let mut lines = Lines::new(file, SMALL_BUFFER);
            lines.next()?;
            lines
        };
        feed(&mut lines, &mut *reader, &mut out, |_, _| false).map(|()| whole)
    };
    let whole = read().map_err(ReadError::io(path))?;
    reader.finish(&mut out.parsed);
    Ok((out.parsed, whole))
}

pub(crate) fn feed(
    lines: &mut Lines,
    reader: &mut dyn Reader,
    out: &mut Output<'_>,
    done: impl Fn(&Header, u64) -> bool,
) -> io::Result<()> {
    while !out.stopped && !done(&out.parsed.header, lines.bytes_read) {
        if let Some(size) = lines.size {
            out.bytes_left(size.saturating_sub(lines.bytes_read));
        }
        let Some(record) = lines.next()? else { break };
        if matches!(record, Record::Unfinished) && out.waits_for_line_end {
            out.is_torn = true;
            break;
        }
        out.begin_line();
        match record {
            Record::Blank => {}
            Record::TooLong | Record::Unfinished => out.damaged(),
            Record::Text { text, repaired } => match reader.record(&text, out) {
                Ok(()) if repaired => out.damaged(),
                Ok(()) => {}
                // Sound JSON in a shape that the reader does not expect is a sign of a new format.
                Err(_) => {
                    out.damaged();
                    if let Some(record_type) = Fields::parse(&text).text("type") {
                        out.unfamiliar(&record_type);
                    }
                    for record in torn::whole_records(&text) {
                        reader.record(record, out).ok();
                    }
                }
            },
        }
        if out.part_is_over {
            out.parsed.last_line = out.line().previous();
            break;
        }
    }
    Ok(())
}
