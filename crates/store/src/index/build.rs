//! Builds new segments from the backlog, on several threads.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;
use tantivy::Segment;
use tantivy::indexer::{AddOperation, SegmentWriter};

use super::files::IndexFiles;
use super::tables::{EventRun, NewSegment, Span};
use super::{Effort, SessionSet, documents, schema};
use crate::{Error, Result, SessionId, Store};

/// Memory for postings, shared among the threads. A segment ends when its thread has used its share.
const MEMORY_BYTES: usize = 64 << 20;
const MAX_THREADS: usize = 4;

/// A thread takes about this much text at a time. Less is not worth another thread and the segment
/// that it would add, and would scatter a small project.
const SHARE_BYTES: u64 = 4 << 20;

impl Store {
    /// Indexes these sessions' backlog, as far as there is time. Each segment is recorded as soon as it is
    /// written, so little is lost to an interruption.
    pub(super) fn index_backlog(
        &self,
        files: &IndexFiles,
        sessions: SessionSet<'_>,
        effort: &Effort<'_>,
    ) -> Result<()> {
        let shares = into_shares(self.by_neighbourhood(self.backlog(sessions)?)?);
        let threads = effort.threads.min(shares.len()).clamp(1, MAX_THREADS);
        let next_share = AtomicUsize::new(0);
        let work = || {
            let memory = MEMORY_BYTES / threads.max(2);
            let mut worker = Worker { store: self, files, memory, draft: None };
            let own_shares =
                std::iter::from_fn(|| shares.get(next_share.fetch_add(1, Ordering::Relaxed)));
            for run in own_shares.flatten().take_while(|_| effort.has_time()) {
                worker.add(run)?;
                (effort.progress)(run.bytes);
            }
            worker.finish_segment()
        };
        std::thread::scope(|scope| {
            let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            let mut result = work();
            for thread in others {
                let theirs = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                result = result.and(theirs);
            }
            result
        })
    }

    /// Sorts the runs so that a session's follow each other, and so do the sessions of a repository.
    fn by_neighbourhood(&self, mut runs: Vec<EventRun>) -> Result<Vec<EventRun>> {
        let mut neighbourhoods = HashMap::default();
        for run in &runs {
            neighbourhoods.insert(run.session, self.neighbourhood(run.session)?);
        }
        runs.sort_by_cached_key(|run| {
            (&neighbourhoods[&run.session], run.session.0, run.events.start)
        });
        Ok(runs)
    }
}

/// Divides sorted runs into shares for the threads. Within a share, runs that follow each other become one,
/// so that a session which was archived turn by turn has few spans.
fn into_shares(runs: Vec<EventRun>) -> Vec<Vec<EventRun>> {
    let mut shares = Vec::new();
    let mut share: Vec<EventRun> = Vec::new();
    let mut bytes = 0;
    for run in runs {
        bytes += run.bytes;
        match share.last_mut() {
            Some(last) if last.session == run.session && last.events.end == run.events.start => {
                last.events.end = run.events.end;
                last.bytes += run.bytes;
            }
            _ => share.push(run),
        }
        if bytes >= SHARE_BYTES {
            shares.push(std::mem::take(&mut share));
            bytes = 0;
        }
    }
    if !share.is_empty() {
        shares.push(share);
    }
    shares
}

/// One thread's work. tantivy's own threads are not used: their queue holds 10,000 documents of any size.
struct Worker<'a> {
    store: &'a Store,
    files: &'a IndexFiles,
    memory: usize,
    draft: Option<Draft>,
}

/// A segment that is still in memory.
struct Draft {
    segment: Segment,
    writer: SegmentWriter,
    memory: usize,
    /// The rows of its table of documents.
    rows: Vec<u8>,
    spans: Vec<Span>,
}

impl Worker<'_> {
    fn add(&mut self, run: &EventRun) -> Result<()> {
        let mut events = run.events.clone();
        while !events.is_empty() {
            let draft = match &mut self.draft {
                Some(draft) => draft,
                None => self.draft.insert(Draft::new(self.files.new_segment(), self.memory)?),
            };
            events.start = draft.add(self.store, run.session, events.clone())?;
            if draft.is_full() {
                self.finish_segment()?;
            }
        }
        Ok(())
    }

    fn finish_segment(&mut self) -> Result<()> {
        let Some(Draft { segment, writer, rows, spans, .. }) = self.draft.take() else {
            return Ok(());
        };
        let documents = writer.max_doc();
        writer.finalize()?;
        let name = self.files.finish(segment.id(), &rows)?;
        self.store.add_segment(&NewSegment { name, documents, spans })
    }
}

impl Draft {
    fn new(segment: Segment, memory: usize) -> Result<Self> {
        let writer = SegmentWriter::for_segment(memory, segment.clone())?;
        Ok(Self { segment, writer, memory, rows: Vec::new(), spans: Vec::new() })
    }

    fn is_full(&self) -> bool {
        self.writer.mem_usage() >= self.memory
    }

    /// Adds events as one span, until it is full. Returns the number of the first that it did not take.
    fn add(&mut self, store: &Store, session: SessionId, events: Range<u32>) -> Result<u32> {
        let first_document = self.writer.max_doc();
        let mut run = EventRun { session, events: events.clone(), bytes: 0 };
        let mut added = Ok(());
        let read = store.read_documents(session, events, |metadata, text| {
            let document = schema::document(metadata.event_kind, text);
            added = self.writer.add_document(AddOperation { opstamp: 0, document });
            documents::push_row(&mut self.rows, &metadata);
            run.bytes += text.len() as u64;
            if added.is_ok() && !self.is_full() {
                return ControlFlow::Continue(());
            }
            run.events.end = metadata.event + 1;
            ControlFlow::Break(())
        });
        match read {
            // The session was removed meanwhile, so its span will not be recorded.
            Ok(()) | Err(Error::WriteConflict) => added?,
            Err(error) => return Err(error),
        }
        let end = run.events.end;
        self.spans.push(Span { run, documents: first_document..self.writer.max_doc() });
        Ok(end)
    }
}
