//! Takes a model through a session a chunk at a time, and keeps each answer as it comes.

use crate::{INSTRUCTIONS, Notebook, REMINDER, Row, hash_of, prompt, rows_of, schema};
use jiff::Timestamp;
use segue_handoff::Note;
use segue_models::Error as ModelError;
use segue_session::REDACTION_VERSION;
use serde::{Deserialize, Serialize};

use crate::llm::{Estimate, Llm, not_json};
use segue_history::History;
use segue_history::Result;
use segue_history::Source;
use segue_history::View;
use segue_history::projects::project_of_session;
use segue_session::hash;

/// The answer for so many rows. It is checked anew each time that it is used.
#[derive(Serialize, Deserialize)]
struct Chunk {
    rows: usize,
    hash: u64,
    answer: String,
    /// The most that it could take, if it was cut short by that.
    cut_at: Option<usize>,
}

#[derive(Default)]
pub struct Folded {
    rows: Vec<Row>,
    pub notebook: Notebook,
    /// How many rows and how many chunks the notebook has taken in.
    done: usize,
    chunks: u32,
    is_cut: bool,
}

pub fn fold(history: &History, source: &Source, llm: &Llm<'_>) -> Result<Folded> {
    let view = history.view();
    let (mut folded, schema) = (fold_as_cached(view, source, llm)?, schema());
    llm.usage.borrow_mut().cached_chunks += folded.chunks as usize;
    let is_excluded = view.invocation.config.exclude.cover_checkout(&project_of_session(
        view,
        source,
        &source.header()?,
    ));
    if is_excluded {
        view.invocation.warn("this session's project is excluded: its text is sent as you asked, and the answers are not cached");
    }
    let bytes = |rows: &[Row]| rows.iter().map(|row| row.to_string().len() as u64).sum();
    llm.progress.begin("Reading", bytes(&folded.rows[folded.done..]));
    while folded.done < folded.rows.len() {
        let (rows, _) = llm.sizes.next_chunk(&folded.rows[folded.done..]);
        let own = &folded.rows[folded.done..][..rows];
        let (text, hash, size) =
            (prompt(&folded.notebook, own, llm.sizes.notes), hash_of(own), bytes(own));
        let ask = |reminder: &str| {
            let answer = llm.ask(INSTRUCTIONS, &format!("{text}{reminder}"), &schema)?;
            Ok::<_, segue_history::Error>(Chunk {
                rows,
                hash,
                answer: answer.text,
                cut_at: answer.is_cut.then_some(llm.max_completion),
            })
        };
        let mut chunk = ask("")?;
        if !folded.take(&chunk) {
            chunk = if chunk.cut_at.is_some() { chunk } else { ask(REMINDER)? };
            folded.take(&chunk).then_some(()).ok_or_else(|| unusable(&chunk))?;
        }
        let keep = || {
            history
                .store_to_write()?
                .keep_chunk(&source.name, (reader(llm), folded.chunks - 1), &chunk)
                .map_err(segue_history::Error::from)
        };
        if !is_excluded && let Err(error) = keep() {
            view.invocation.warn(format!("the model's answers cannot be cached: {error}"));
        }
        llm.progress.advance(size);
    }
    if folded.is_cut {
        view.invocation.warn("an answer was cut short, and only its whole items were read; a larger --max-completion asks again");
    }
    Ok(folded)
}

/// Adds what [`fold`](Self::fold) would spend.
pub fn estimate_fold(
    view: &View,
    source: &Source,
    llm: &Llm<'_>,
    estimate: &mut Estimate,
) -> Result<()> {
    let Folded { rows, mut done, chunks, .. } = fold_as_cached(view, source, llm)?;
    (estimate.sessions, estimate.cached_chunks) =
        (estimate.sessions + 1, estimate.cached_chunks + chunks as usize);
    while done < rows.len() {
        let (count, tokens) = llm.sizes.next_chunk(&rows[done..]);
        llm.add_call(estimate, tokens + llm.sizes.overhead(done > 0));
        done += count;
    }
    Ok(())
}

/// As far as the session still begins with the chunks that were answered.
fn fold_as_cached(view: &View, source: &Source, llm: &Llm<'_>) -> Result<Folded> {
    let mut folded = Folded::default();
    source.read_live(|event| folded.rows.extend(rows_of(&event)))?;
    let cached =
        view.store()?.map(|store| store.chunks::<Chunk>(&source.name, reader(llm))).transpose()?;
    for chunk in cached.into_iter().flatten() {
        let rows = folded.rows[folded.done..].get(..chunk.rows);
        let has_more_room = chunk.cut_at.is_some_and(|then| llm.max_completion > then);
        if has_more_room
            || rows.is_none_or(|rows| hash_of(rows) != chunk.hash)
            || !folded.take(&chunk)
        {
            break;
        }
    }
    Ok(folded)
}

impl Folded {
    fn take(&mut self, chunk: &Chunk) -> bool {
        let end = self.done + chunk.rows;
        let is_taken = self.notebook.take(
            (&chunk.answer, chunk.cut_at.is_some()),
            &self.rows[..end],
            self.done,
        );
        if is_taken {
            (self.done, self.chunks) = (end, self.chunks + 1);
            self.is_cut |= chunk.cut_at.is_some();
        }
        is_taken
    }

    pub fn time_of(&self, note: &Note) -> Option<Timestamp> {
        self.rows.get(self.rows.partition_point(|row| row.line < note.line))?.time
    }
}

fn reader(llm: &Llm<'_>) -> u64 {
    hash(&(llm.usage().backend, INSTRUCTIONS, REDACTION_VERSION))
}

fn unusable(chunk: &Chunk) -> ModelError {
    match chunk.cut_at.is_some() {
        true => {
            ModelError::new("its answer was cut short before any note", "Raise --max-completion.")
        }
        false => not_json(),
    }
}
