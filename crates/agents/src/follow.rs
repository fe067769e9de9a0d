//! Reads a transcript: at once, or in batches that a later process can resume.

use segue_session::{ParseResult, Sink};

use crate::appended::Appended;
use crate::format::Reads;
use crate::replay::{self, Replay};
use crate::{ReadError, Transcript};

/// Reads the whole transcript, or until the sink stops it.
pub fn read(transcript: &Transcript, sink: &mut dyn Sink) -> Result<ParseResult, ReadError> {
    match transcript.format.reads {
        Reads::Lines(reader) => {
            Ok(Appended::once(transcript, reader()).read(u64::MAX, sink)?.parsed)
        }
        Reads::Whole(read) => replay::whole(transcript, read, sink),
    }
}

/// An incremental reader of one transcript, which can be saved as a cursor and resumed.
pub struct Follower<'a>(Strategy<'a>);

/// How a format is read incrementally.
enum Strategy<'a> {
    Appended(Box<Appended<'a>>),
    Replay(Replay<'a>),
}

/// The state of the parse after one call of [`Follower::read`].
pub struct Stretch {
    pub parsed: ParseResult,
    /// Nothing more can be read for now.
    pub at_end: bool,
}

impl<'a> Follower<'a> {
    /// Starts at the first line.
    pub fn new(transcript: &'a Transcript) -> Self {
        Self(match transcript.format.reads {
            Reads::Lines(reader) => Strategy::Appended(Appended::new(transcript, reader()).into()),
            Reads::Whole(read) => Strategy::Replay(Replay::new(transcript, read)),
        })
    }

    /// Resumes from a [`cursor`](Self::cursor). `None` if the transcript no longer begins as it
    /// did, though it may have been moved or compressed. Pass `has_only_grown` if it is the same
    /// file, and longer.
    pub fn resume(transcript: &'a Transcript, cursor: &[u8], has_only_grown: bool) -> Option<Self> {
        Some(Self(match Self::new(transcript).0 {
            Strategy::Appended(start) => {
                Strategy::Appended(start.resume(cursor, has_only_grown)?.into())
            }
            Strategy::Replay(start) => Strategy::Replay(start.resume(cursor)?),
        }))
    }

    /// How much of the transcript has been read, after decompression.
    pub fn bytes_read(&self) -> u64 {
        match &self.0 {
            Strategy::Appended(appended) => appended.bytes_read(),
            Strategy::Replay(replay) => replay.passed.bytes,
        }
    }

    /// Reads about this many more bytes.
    pub fn read(&mut self, bytes: u64, sink: &mut dyn Sink) -> Result<Stretch, ReadError> {
        match &mut self.0 {
            Strategy::Appended(appended) => appended.read(bytes, sink),
            Strategy::Replay(replay) => replay.read(bytes, sink),
        }
    }

    /// The position and the reader's state, serialised for [`resume`](Self::resume). It holds no
    /// secret.
    pub fn cursor(&self) -> Vec<u8> {
        match &self.0 {
            Strategy::Appended(appended) => appended.cursor(),
            Strategy::Replay(replay) => {
                postcard::to_stdvec(&replay.passed).expect("it is three numbers")
            }
        }
    }
}
