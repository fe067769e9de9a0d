//! A plain look through a transcript's bytes, which is ten times quicker than reading its records.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;

use memchr::memmem::Finder;
use segue_session::Event;

use crate::Transcript;
use crate::format::Reads;
use crate::lines::{self, LARGE_BUFFER};

/// Whether the transcript may hold any of these texts. The first `known` bytes of its newest file
/// are known not to. False is certain, and true is not.
pub fn mentions(transcript: &Transcript, texts: &[&str], known: u64) -> io::Result<bool> {
    let finders: Vec<Finder<'_>> =
        texts.iter().map(|text| Finder::new(unescaped_run(text))).collect();
    let longest = finders.iter().map(|finder| finder.needle().len()).max().unwrap_or(0);
    search_bytes(transcript, known, longest, &|bytes| {
        finders.iter().any(|finder| finder.find(bytes).is_some())
    })
}

/// Whether `is_match` accepts any piece of the transcript's bytes, beyond the first `known` of its newest
/// file. The pieces overlap, so that whatever is up to `overlap` bytes long lies whole in one of them.
pub fn search_bytes(
    transcript: &Transcript,
    known: u64,
    overlap: usize,
    is_match: &dyn Fn(&[u8]) -> bool,
) -> io::Result<bool> {
    if let Reads::Whole(_) = transcript.format.reads {
        let mut is_found = false;
        let mut look = |event: Event<'_>| {
            is_found |= is_match(event.text.as_bytes());
            if is_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        return crate::read(transcript, &mut look).map(|_| is_found).map_err(io::Error::other);
    }
    if known > 0 && !lines::is_compressed(&transcript.path) {
        let mut file = File::open(&transcript.path)?;
        file.seek(SeekFrom::Start(known.saturating_sub(overlap as u64)))?;
        return holds(file, overlap, is_match);
    }
    for part in (transcript.agent.parts)(&transcript.path) {
        if part.path.exists() && holds(lines::text(&part.path)?, overlap, is_match)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The longest part of the text that JSON spells as it is, whichever program wrote it.
fn unescaped_run(text: &str) -> &str {
    let runs = text.split(|c: char| !(c.is_ascii_alphanumeric() || "_-.".contains(c)));
    runs.max_by_key(|run| run.len()).unwrap_or_default()
}

fn holds(
    mut bytes: impl Read,
    overlap: usize,
    is_match: &dyn Fn(&[u8]) -> bool,
) -> io::Result<bool> {
    let mut buffer = Vec::with_capacity(overlap + LARGE_BUFFER);
    while bytes.by_ref().take(LARGE_BUFFER as u64).read_to_end(&mut buffer)? > 0 {
        if is_match(&buffer) {
            return Ok(true);
        }
        buffer.drain(..buffer.len().saturating_sub(overlap));
    }
    Ok(false)
}
