//! Catches the index up with the backlog. Whoever gets the lock does it.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use tantivy::indexer::{AddOperation, IndexWriterOptions, NoMergePolicy, SegmentWriter};
use tantivy::{Index, IndexSettings, IndexWriter, Segment, SegmentMeta, Term};

use super::lookup::is_sound;
use super::schema::{self, SESSION};
use super::{Backlog, merge};
use crate::folder::{self, Lock};
use crate::{Error, Result, Store};

/// Shared among the threads. A segment is written out when its thread has used its share.
const MEMORY_BYTES: usize = 64 << 20;
const MAX_THREADS: usize = 4;

/// A commit follows about this much text, so that little is lost to an interruption.
const ROUND_BYTES: u64 = 192 << 20;

/// Less than this is not worth another thread, and the segment that it would add.
const BYTES_PER_THREAD: u64 = 4 << 20;

pub struct Effort<'a> {
    /// No more is begun after this.
    pub until: Option<Instant>,
    pub threads: usize,
    /// How long to wait for another process that is at it.
    pub timeout: Duration,
    /// Test every checksum first, and start afresh if one fails.
    pub is_thorough: bool,
    /// Told the bytes of text that have been taken in since it was last.
    pub progress: &'a (dyn Fn(u64) + Sync),
}

impl Store {
    pub fn catch_up(&self, effort: &Effort<'_>) -> Result<()> {
        let _lock = self.folder.lock(Lock::Index, effort.timeout)?;
        let (mut writer, sequence) = self.writer(effort.is_thorough)?;
        let backlog = self.backlog_after(sequence)?;
        let mut rest = &backlog[..];
        while !rest.is_empty() && effort.has_time() {
            let mut bytes = 0;
            let round = rest
                .iter()
                .take_while(|row| {
                    let has_room = bytes < ROUND_BYTES;
                    bytes += row.bytes;
                    has_room
                })
                .count();
            let threads =
                effort.threads.min(1 + (bytes / BYTES_PER_THREAD) as usize).clamp(1, MAX_THREADS);
            let (done, left) =
                rest.split_at(self.take_in(&writer, &rest[..round], threads, effort)?);
            for removal in done.iter().filter(|row| row.events.is_empty()) {
                writer.delete_term(Term::from_field_u64(SESSION, removal.session.0.into()));
            }
            let Some(last) = done.last() else { break };
            let mut commit = writer.prepare_commit()?;
            commit.set_payload(&last.payload());
            commit.commit()?;
            rest = left;
        }
        for segments in
            merge::due(&writer.index().searchable_segment_metas()?, effort.until.is_some())
        {
            writer.merge(&segments).wait()?;
        }
        self.close(writer)
    }

    /// Rewrites each segment that holds an event of a removed session, which takes its terms off the disk.
    pub(crate) fn purge_index(&self, timeout: Duration) -> Result<()> {
        if !self.folder.index().exists() {
            return Ok(());
        }
        let _lock = self.folder.lock(Lock::Index, timeout)?;
        let (mut writer, sequence) = self.writer(true)?;
        let Some(last) = self.backlog("sequence = ?", sequence)?.pop() else {
            return self.close(writer);
        };
        for removal in self.backlog_after(sequence)?.iter().filter(|row| row.events.is_empty()) {
            writer.delete_term(Term::from_field_u64(SESSION, removal.session.0.into()));
        }
        let mut commit = writer.prepare_commit()?;
        commit.set_payload(&last.payload());
        commit.commit()?;
        let segments = writer.index().searchable_segment_metas()?;
        let tainted: Vec<_> = segments
            .into_iter()
            .filter(SegmentMeta::has_deletes)
            .map(|segment| segment.id())
            .collect();
        for segment in tainted {
            writer.merge(&[segment]).wait()?;
        }
        self.close(writer)
    }

    /// A writer, and the last row that its index has taken in.
    fn writer(&self, is_thorough: bool) -> Result<(IndexWriter, i64)> {
        let path = self.folder.index();
        let usable =
            self.open_index()?.filter(|(index, meta, _)| !is_thorough || is_sound(index, meta));
        let (mut index, sequence) = match usable {
            Some((index, _, sequence)) => (index, sequence),
            None => {
                folder::remove(&path)?;
                folder::create_private(&path)?;
                let settings = IndexSettings {
                    docstore_compress_dedicated_thread: false,
                    ..IndexSettings::default()
                };
                (
                    Index::builder()
                        .schema(schema::schema())
                        .settings(settings)
                        .create_in_dir(&path)?,
                    0,
                )
            }
        };
        index.set_tokenizers(schema::tokenizers());
        let writer = index
            .writer_with_options(IndexWriterOptions::builder().num_merge_threads(1).build())?;
        writer.set_merge_policy(Box::new(NoMergePolicy));
        // What a killed writer left behind would make the next commit fail.
        writer.garbage_collect_files().wait()?;
        let is_temporary = |file: &std::path::PathBuf| {
            file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(".tmp"))
        };
        folder::entries(&path).filter(is_temporary).try_for_each(|file| folder::remove(&file))?;
        Ok((writer, sequence))
    }

    fn close(&self, writer: IndexWriter) -> Result<()> {
        writer.garbage_collect_files().wait()?;
        writer.wait_merging_threads()?;
        Ok(folder::entries(&self.folder.index())
            .try_for_each(|file| folder::make_private(&file))?)
    }

    /// Returns how many of the rows were taken in before the time ran out.
    ///
    /// The writer's own threads are not used: their queue holds 10,000 documents of any size.
    fn take_in(
        &self,
        writer: &IndexWriter,
        rows: &[Backlog],
        threads: usize,
        effort: &Effort<'_>,
    ) -> Result<usize> {
        let next = AtomicUsize::new(0);
        let work = || {
            let mut segments =
                Segments { writer, open: None, memory: MEMORY_BYTES / threads.max(2) };
            while effort.has_time()
                && let Some(row) = rows.get(next.fetch_add(1, Ordering::Relaxed))
            {
                let mut added = Ok(());
                let read =
                    self.read_documents(row.session, row.events.clone(), |document, text| {
                        added = segments.add(schema::document(&document, text));
                        if added.is_ok() {
                            ControlFlow::Continue(())
                        } else {
                            ControlFlow::Break(())
                        }
                    });
                // The removal of a session that was overtaken is further on in the backlog.
                read.or_else(|error| {
                    if matches!(error, Error::WriteConflict) { Ok(()) } else { Err(error) }
                })?;
                added?;
                (effort.progress)(row.bytes);
            }
            segments.finish()
        };
        std::thread::scope(|scope| {
            let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            let joined = others.into_iter().map(|thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            [work()].into_iter().chain(joined).collect::<Result<()>>()
        })?;
        Ok(next.into_inner().min(rows.len()))
    }
}

impl Effort<'_> {
    fn has_time(&self) -> bool {
        self.until.is_none_or(|until| Instant::now() < until)
    }
}

/// The segments that one thread writes.
struct Segments<'a> {
    writer: &'a IndexWriter,
    open: Option<(Segment, SegmentWriter)>,
    memory: usize,
}

impl Segments<'_> {
    fn add(&mut self, document: tantivy::TantivyDocument) -> Result<()> {
        let (_, open) = match &mut self.open {
            Some(open) => open,
            None => {
                let segment = self.writer.new_segment();
                self.open
                    .insert((segment.clone(), SegmentWriter::for_segment(self.memory, segment)?))
            }
        };
        open.add_document(AddOperation { opstamp: 0, document })?;
        if open.mem_usage() >= self.memory { self.finish() } else { Ok(()) }
    }

    fn finish(&mut self) -> Result<()> {
        let Some((segment, open)) = self.open.take() else { return Ok(()) };
        let segment = segment.with_max_doc(open.max_doc());
        open.finalize()?;
        segment.meta().untrack_temp_docstore();
        Ok(self.writer.add_segment(segment.meta().clone())?)
    }
}
