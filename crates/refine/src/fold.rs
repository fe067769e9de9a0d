//! Takes a model through a session a chunk at a time, and keeps each answer as it comes.

use jiff::Timestamp;
use segue_handoff::Note;
use segue_history::projects::project_of_session;
use segue_history::{History, Result, Source, View};
use segue_models::Error as ModelError;
use segue_session::{REDACTION_VERSION, hash};
use serde::{Deserialize, Serialize};

use crate::answer::{RawAnswer, schema};
use crate::llm::{Estimate, Llm, not_json};
use crate::notebook::Notebook;
use crate::prompt::{INSTRUCTIONS, REMINDER, prompt};
use crate::rows::{Row, hash_of, rows_of};
use crate::sizes::frame_tokens;

/// A model's answer for some rows, as it is cached. It is checked again each time that it is used.
#[derive(Serialize, Deserialize)]
struct Chunk {
    /// How many rows it is for, and their hash.
    rows: usize,
    hash: u64,
    answer: String,
    /// The limit on its length, if it was cut short by that.
    cut_at: Option<usize>,
}

/// A session's rows, and the notes on as many of them as a model has read.
#[derive(Default)]
pub struct Folded {
    pub notebook: Notebook,
    rows: Vec<Row>,
    rows_done: usize,
    chunks_done: u32,
    /// Some answer was cut short.
    is_cut: bool,
}

/// The model's notes on a whole session. It is asked only about what no cached answer covers.
pub fn fold(history: &History, source: &Source, llm: &Llm<'_>) -> Result<Folded> {
    let view = history.view();
    let invocation = &view.invocation;
    let mut folded = Folded::from_cache(view, source, llm)?;
    llm.count_cached(folded.chunks_done as usize);
    let project = project_of_session(view, source, &source.header()?);
    let is_excluded = invocation.config.exclude.cover_checkout(&project);
    if is_excluded {
        invocation.warn(
            "this session's project is excluded: its text is sent as you asked, and the answers are not cached",
        );
    }
    llm.progress.begin("Reading", bytes_of(folded.unread()));
    while !folded.unread().is_empty() {
        let (rows, _) = llm.sizes.next_chunk(folded.unread());
        let bytes = bytes_of(&folded.unread()[..rows]);
        let number = folded.chunks_done;
        let chunk = folded.ask_about(rows, llm)?;
        if !is_excluded && let Err(error) = cache(history, source, llm, number, &chunk) {
            invocation.warn(format!("the model's answers cannot be cached: {error}"));
        }
        llm.progress.advance(bytes);
    }
    if folded.is_cut {
        invocation.warn(
            "an answer was cut short, and only its whole items were read; a larger --max-completion asks again",
        );
    }
    Ok(folded)
}

/// Adds what [`fold`] would spend to an estimate.
pub fn estimate_fold(
    view: &View,
    source: &Source,
    llm: &Llm<'_>,
    estimate: &mut Estimate,
) -> Result<()> {
    let folded = Folded::from_cache(view, source, llm)?;
    estimate.sessions += 1;
    estimate.cached_chunks += folded.chunks_done as usize;
    let mut done = folded.rows_done;
    while done < folded.rows.len() {
        let (rows, tokens) = llm.sizes.next_chunk(&folded.rows[done..]);
        let notes = if done > 0 { llm.sizes.notes } else { 0 };
        llm.add_call(estimate, tokens + notes + frame_tokens());
        done += rows;
    }
    Ok(())
}

impl Folded {
    /// The time of the row that a note cites.
    pub fn time_of(&self, note: &Note) -> Option<Timestamp> {
        self.rows.get(self.rows.partition_point(|row| row.line < note.line))?.time
    }

    /// The session, folded as far as it still begins with the chunks that were answered.
    fn from_cache(view: &View, source: &Source, llm: &Llm<'_>) -> Result<Self> {
        let mut folded = Self::default();
        source.read_live(|event| {
            if !view.quotes_withheld(&event.text) {
                folded.rows.extend(rows_of(&event));
            }
        })?;
        let Some(store) = view.store()? else { return Ok(folded) };
        for chunk in store.chunks::<Chunk>(&source.name, cache_key(llm))? {
            let is_same =
                folded.unread().get(..chunk.rows).is_some_and(|rows| hash_of(rows) == chunk.hash);
            let has_more_room = chunk.cut_at.is_some_and(|then| llm.max_completion > then);
            if !is_same || has_more_room || !folded.take(&chunk) {
                break;
            }
        }
        Ok(folded)
    }

    fn unread(&self) -> &[Row] {
        &self.rows[self.rows_done..]
    }

    /// Has the model read the next rows, and takes its answer. One that is no JSON gets a second try.
    fn ask_about(&mut self, rows: usize, llm: &Llm<'_>) -> Result<Chunk> {
        let next = &self.unread()[..rows];
        let hash = hash_of(next);
        let text = prompt(&self.notebook, next, llm.sizes.notes);
        for reminder in ["", REMINDER] {
            let answer = llm.ask(INSTRUCTIONS, &format!("{text}{reminder}"), &schema())?;
            let cut_at = if answer.is_cut { Some(llm.max_completion) } else { None };
            let chunk = Chunk { rows, hash, answer: answer.text, cut_at };
            if self.take(&chunk) {
                return Ok(chunk);
            }
            if answer.is_cut {
                let cause = "its answer was cut short before any note";
                return Err(ModelError::new(cause, "Raise --max-completion.").into());
            }
        }
        Err(not_json().into())
    }

    /// Takes the answer for the next rows. False, with nothing changed, if it is not usable.
    fn take(&mut self, chunk: &Chunk) -> bool {
        let end = self.rows_done + chunk.rows;
        let answer = RawAnswer { text: &chunk.answer, is_cut: chunk.cut_at.is_some() };
        if !self.notebook.take(answer, &self.rows[..end], self.rows_done) {
            return false;
        }
        self.rows_done = end;
        self.chunks_done += 1;
        self.is_cut |= answer.is_cut;
        true
    }
}

fn cache(
    history: &History,
    source: &Source,
    llm: &Llm<'_>,
    number: u32,
    chunk: &Chunk,
) -> Result<()> {
    Ok(history.store_to_write()?.keep_chunk(&source.name, cache_key(llm), number, chunk)?)
}

/// A hash of all that an answer depends on beside its rows.
fn cache_key(llm: &Llm<'_>) -> u64 {
    hash(&(llm.usage().backend, INSTRUCTIONS, REDACTION_VERSION))
}

fn bytes_of(rows: &[Row]) -> u64 {
    rows.iter().map(|row| row.to_string().len() as u64).sum()
}
