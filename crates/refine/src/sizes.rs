//! How a model's context is shared out.

use segue_session::tokens;

use crate::prompt::INSTRUCTIONS;
use crate::rows::Row;

/// The notes that go with a chunk take a fifth of the room, within these bounds.
const MIN_NOTES: usize = 200;
const MAX_NOTES: usize = 2000;

const MIN_CHUNK: usize = 500;
const MIN_COMPLETION: usize = 100;

/// The fences, the request after them, and a chat's own marks.
const FRAME: usize = 150;

/// The room in one call for the notes so far and for the next rows, in o200k tokens.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub notes: usize,
    pub chunk: usize,
}

/// The error for a context that has no room for a chunk.
#[derive(Debug, thiserror::Error)]
#[error(
    "a context of {context} tokens is too small for an answer of {completion} ({MIN_COMPLETION} or more), instructions of \
     {instructions}, notes of {notes}, a chunk of {MIN_CHUNK} and a margin of {margin} for the model's own tokenizer"
)]
pub struct TooSmall {
    context: usize,
    completion: usize,
    instructions: usize,
    notes: usize,
    margin: usize,
}

impl TooSmall {
    /// The smallest context that would do, as a sentence.
    pub fn hint(&self) -> String {
        let completion = self.completion.max(MIN_COMPLETION);
        let least =
            (self.instructions + self.notes + MIN_CHUNK + self.margin).saturating_add(completion);
        format!("With --max-completion {completion}, --model-context must be {least} or more.")
    }
}

impl Sizes {
    /// Shares out a context, of which the answer may take `completion`.
    pub fn within(context: usize, completion: usize) -> Result<Self, TooSmall> {
        let instructions = frame_tokens();
        let least = instructions + MIN_NOTES + MIN_CHUNK;
        // Other tokenizers take up to a third more tokens for the same text.
        let room = context.saturating_sub(completion) / 4 * 3;
        let margin = least.div_ceil(3) * 4 - least;
        if room < least || completion < MIN_COMPLETION {
            return Err(TooSmall { context, completion, instructions, notes: MIN_NOTES, margin });
        }
        let notes = ((room - instructions) / 5).clamp(MIN_NOTES, MAX_NOTES);
        Ok(Self { notes, chunk: room - instructions - notes })
    }

    /// How many of these rows the next chunk has, which is at least one, and their tokens.
    pub fn next_chunk(&self, rows: &[Row]) -> (usize, usize) {
        let mut count = 0;
        let mut total = 0;
        for cost in rows.iter().map(|row| tokens::count(&row.to_string())) {
            if count > 0 && total + cost > self.chunk {
                break;
            }
            count += 1;
            total += cost;
        }
        (count, total)
    }
}

/// About what a call takes beside its notes and its rows.
pub(crate) fn frame_tokens() -> usize {
    tokens::count(INSTRUCTIONS) + FRAME
}
