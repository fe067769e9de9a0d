//! The rule that keeps a new generation from losing what an older one held.
//!
//! An event is *covered* by a generation that [has its words](covers) on the same line. When a generation
//! is published, every event of the one before that it does not cover is kept as *superseded*, and so is
//! every superseded event that it does not cover. All are [redacted again](Redacted::again) on the way.

use std::ops::{ControlFlow, Range};

use foldhash::HashSet;
use rusqlite::Transaction;
use segue_search::{DocumentMetadata, Extent};
use segue_session::{Event, Line, LineRange, REDACTED, Redacted, covers};

use crate::batch::{Base, Follows};
use crate::block::{Area, Block, BlockWriter, PackedBlock, TextHash};
use crate::block_rows::{write_backlog, write_blocks};
use crate::commit::require_unchanged;
use crate::wire::{SessionRow, fingerprint};
use crate::{Result, SessionId, Store, StoredSession};

/// How much a session keeps of its earlier generations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Superseded {
    pub events: u32,
    /// The greatest of their lines.
    pub last_line: Line,
}

/// Whether an event that the index has found is a superseded one.
pub fn is_superseded(document: &DocumentMetadata) -> bool {
    Area::Superseded.numbers().contains(&document.event)
}

/// Superseded events that are ready to be written.
#[derive(Default)]
pub(crate) struct SupersededBlocks {
    /// The session's total, once they are in.
    pub(crate) total: Superseded,
    blocks: Vec<PackedBlock>,
    /// The events that the index is to take in, each range with the bytes of its text.
    backlog: Vec<(Range<u32>, u64)>,
}

impl Store {
    /// Passes on the superseded events on these lines, older generations first, until the sink stops it.
    pub fn read_superseded(
        &self,
        stored: &StoredSession,
        lines: LineRange,
        mut sink: impl FnMut(Event<'_>) -> ControlFlow<()>,
    ) -> Result<()> {
        self.walk_superseded(&stored.into(), lines, |event| Ok(sink(event)))
    }

    /// Adds events that another copy of the session has superseded, unless this one has their words
    /// already. Returns the session as it then is.
    pub fn add_superseded<'a>(
        &self,
        stored: &StoredSession,
        events: impl IntoIterator<Item = Event<'a>>,
    ) -> Result<StoredSession> {
        let base = Base::from(stored);
        let current = self.packed_blocks(stored.id, Area::Current)?;
        let mut sieve = Sieve::new(self, &current, stored.superseded);
        for packed in self.packed_blocks(stored.id, Area::Superseded)? {
            sieve.note_as_kept(&packed)?;
        }
        for event in events {
            sieve.offer(event)?;
        }
        let added = sieve.finish()?;
        if added.total == stored.superseded {
            return Ok(stored.clone());
        }
        let StoredSession { source, metadata, branch, extent, .. } = stored.clone();
        let summary = SessionRow { source, metadata, branch, extent, superseded: added.total };
        let summary = summary.encode();
        self.write(|sql| {
            require_unchanged(sql, &base, Follows::Current)?;
            let update = "UPDATE sessions SET revision = revision + 1, summary = ? WHERE id = ?";
            sql.execute(update, (summary, stored.id.0))?;
            added.write(sql, stored.id)
        })?;
        Ok(StoredSession {
            revision: stored.revision + 1,
            superseded: added.total,
            ..stored.clone()
        })
    }

    /// What a new generation does not cover of the `old` one, and of the superseded events that were
    /// `brought` from another store.
    pub(crate) fn supersede(
        &self,
        old: Option<&Base>,
        new: &[PackedBlock],
        brought: Vec<PackedBlock>,
    ) -> Result<SupersededBlocks> {
        let mut earlier = brought;
        if let Some(old) = old {
            earlier.extend(self.packed_blocks(old.id, Area::Superseded)?);
            earlier.extend(self.packed_blocks(old.id, Area::Current)?);
        }
        if earlier.is_empty() {
            return Ok(SupersededBlocks::default());
        }
        // Most blocks of most new generations are as they were, and need not be decompressed.
        let unchanged: HashSet<_> = new.iter().map(|block| (block.hash, &block.records)).collect();
        let mut sieve = Sieve::new(self, new, Superseded::default());
        for packed in &earlier {
            if !unchanged.contains(&(packed.hash, &packed.records)) {
                for event in self.unpack(packed)?.drain() {
                    sieve.offer(event?)?;
                }
            }
        }
        sieve.finish()
    }

    /// Whether these appended blocks cover a superseded event, as when a lost tail is put back.
    pub(crate) fn restores_superseded(&self, old: &Base, new: &[PackedBlock]) -> Result<bool> {
        let Some(first) = new.first() else { return Ok(false) };
        let mut generation = LineLookup::new(self, new);
        let mut restores = false;
        let lines = LineRange { first: first.first_line, last: Line::MAX };
        self.walk_superseded(old, lines, |event| {
            restores = generation.covers(&event)?;
            Ok(if restores { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(restores)
    }

    fn walk_superseded(
        &self,
        session: &Base,
        lines: LineRange,
        mut sink: impl FnMut(Event<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        if session.superseded.events == 0 || session.superseded.last_line < lines.first {
            return Ok(());
        }
        let blocks = self.packed_blocks(session.id, Area::Superseded)?;
        if blocks.is_empty() {
            return Err(self.missing(session.id));
        }
        for packed in blocks.iter().filter(|packed| packed.first_line <= lines.last) {
            let records = Block::unpack_records(&packed.records)?;
            if !records.iter().any(|record| lines.contains(record.line())) {
                continue;
            }
            for event in self.unpack(packed)?.drain() {
                let event = event?;
                if lines.contains(event.line) && sink(event)?.is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}

impl SupersededBlocks {
    pub(crate) fn write(&self, sql: &Transaction<'_>, session: SessionId) -> Result<()> {
        write_blocks(sql, session, Area::Superseded, &self.blocks, 0)?;
        for (events, bytes) in &self.backlog {
            write_backlog(sql, session, Area::Superseded.place(events.clone()), *bytes)?;
        }
        Ok(())
    }
}

/// Collects the events that a generation does not cover, each once.
struct Sieve<'a> {
    generation: LineLookup<'a>,
    fingerprints: HashSet<u64>,
    /// The texts of the session's blocks that the index has or will have.
    indexed: HashSet<TextHash>,
    writer: BlockWriter,
    last_line: Line,
}

impl<'a> Sieve<'a> {
    fn new(store: &'a Store, generation: &'a [PackedBlock], before: Superseded) -> Self {
        let extent = Extent { events: before.events, ..Extent::default() };
        Self {
            generation: LineLookup::new(store, generation),
            fingerprints: HashSet::default(),
            indexed: generation.iter().map(|block| block.hash).collect(),
            writer: BlockWriter::after(extent, None),
            last_line: before.last_line,
        }
    }

    /// Takes note of a superseded block that stays where it is.
    fn note_as_kept(&mut self, packed: &PackedBlock) -> Result<()> {
        self.indexed.insert(packed.hash);
        for event in self.generation.store.unpack(packed)?.drain() {
            self.fingerprints.insert(fingerprint(&event?));
        }
        Ok(())
    }

    fn offer(&mut self, event: Event<'_>) -> Result<()> {
        if self.generation.covers(&event)? {
            return Ok(());
        }
        // An older reader may have worded a line otherwise, and left in it the secret that it is now
        // known to have.
        let has_secret = self.generation.on_line(event.line)?.any(|text| text.contains(REDACTED));
        let event = if has_secret { Redacted::new(event) } else { Redacted::again(event) };
        if !self.generation.covers(&event)? && self.fingerprints.insert(fingerprint(&event)) {
            self.last_line = self.last_line.max(event.line);
            self.writer.push(&event);
        }
        Ok(())
    }

    fn finish(mut self) -> Result<SupersededBlocks> {
        let total = Superseded { events: self.writer.extent.events, last_line: self.last_line };
        let mut blocks = self.writer.finish();
        let mut backlog: Vec<(Range<u32>, u64)> = Vec::new();
        for block in &mut blocks {
            // Ranking pairs messages with consecutive numbers. Those of different blocks were not neighbours.
            block.first_message = Area::Superseded.numbers().start + 2 * block.first_event;
            // A turn that only moved to other lines shares its text with its copy, and is found by that.
            if !self.indexed.insert(block.hash) {
                continue;
            }
            let records = Block::unpack_records(&block.records)?;
            let end = block.first_event + records.len() as u32;
            let bytes: u64 = records.iter().map(|record| record.length as u64).sum();
            match backlog.last_mut() {
                Some((events, sum)) if events.end == block.first_event => {
                    events.end = end;
                    *sum += bytes;
                }
                _ => backlog.push((block.first_event..end, bytes)),
            }
        }
        Ok(SupersededBlocks { total, blocks, backlog })
    }
}

/// Finds a generation's texts by line. It is quick for lines that mostly ascend.
struct LineLookup<'a> {
    store: &'a Store,
    blocks: &'a [PackedBlock],
    /// The blocks that `texts` is from.
    loaded: Range<usize>,
    texts: Vec<(Line, String)>,
}

impl<'a> LineLookup<'a> {
    fn new(store: &'a Store, blocks: &'a [PackedBlock]) -> Self {
        Self { store, blocks, loaded: 0..0, texts: Vec::new() }
    }

    fn covers(&mut self, event: &Event<'_>) -> Result<bool> {
        if event.text.is_empty() {
            return Ok(true);
        }
        Ok(self.on_line(event.line)?.any(|text| covers(text, &event.text)))
    }

    fn on_line(&mut self, line: Line) -> Result<impl Iterator<Item = &str>> {
        self.load(line)?;
        let start = self.texts.partition_point(|(own, _)| *own < line);
        let texts = self.texts[start..].iter().take_while(move |(own, _)| *own == line);
        Ok(texts.map(|(_, text)| text.as_str()))
    }

    fn load(&mut self, line: Line) -> Result<()> {
        // A line may begin in the block before the first that begins with it.
        let start = self.blocks.partition_point(|block| block.first_line < line).saturating_sub(1);
        let end = self.blocks.partition_point(|block| block.first_line <= line).max(start);
        if self.loaded.start <= start && end <= self.loaded.end {
            return Ok(());
        }
        self.texts.clear();
        for packed in &self.blocks[start..end] {
            for event in self.store.unpack(packed)?.drain() {
                let event = event?;
                self.texts.push((event.line, event.text.into_owned()));
            }
        }
        self.loaded = start..end;
        Ok(())
    }
}
