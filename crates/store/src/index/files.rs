//! The index's folder: opens, checks, writes and removes the files of segments.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use tantivy::directory::error::{DeleteError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    FileHandle, MmapDirectory, RamDirectory, TerminatingWrite, WatchCallback, WatchHandle, WritePtr,
};
use tantivy::fastfield::AliveBitSet;
use tantivy::index::SegmentId;
use tantivy::indexer::merge_filtered_segments;
use tantivy::{Directory, Index, IndexSettings, Segment, SegmentReader, TantivyError};

use super::documents::DocumentTable;
use super::schema;
use super::tables::SegmentRow;
use crate::folder;

/// The ending of the file with a segment's [`DocumentTable`].
const DOCUMENTS: &str = "documents";

/// The endings of all files of a segment.
const ENDINGS: [&str; 7] = [DOCUMENTS, "term", "idx", "pos", "fieldnorm", "fast", "store"];

pub(super) struct IndexFiles {
    path: PathBuf,
    disk: MmapDirectory,
    /// It lists no segments, and only carries the schema and the tokenizers.
    index: Index,
}

/// A segment whose files are mapped, and stay readable even if a merge removes them.
pub(super) struct OpenSegment {
    pub(super) reader: SegmentReader,
    pub(super) documents: DocumentTable,
}

impl IndexFiles {
    pub(super) fn open(path: PathBuf) -> tantivy::Result<Self> {
        let disk = MmapDirectory::open(&path)?;
        let settings =
            IndexSettings { docstore_compress_dedicated_thread: false, ..IndexSettings::default() };
        let mut index = Index::create(NoManifest::over(&disk), schema::schema(), settings)?;
        index.set_tokenizers(schema::tokenizers());
        Ok(Self { path, disk, index })
    }

    pub(super) fn open_segment(&self, row: &SegmentRow) -> tantivy::Result<OpenSegment> {
        unless_panic(|| {
            let reader = SegmentReader::open(&self.segment(row)?)?;
            let file = self.index.directory().open_read(&file_name(&row.name, DOCUMENTS))?;
            let Some(documents) = DocumentTable::new(file.read_bytes()?, row.documents) else {
                return Err(damage("a table of documents has the wrong size"));
            };
            Ok(OpenSegment { reader, documents })
        })
    }

    /// Whether each file of the segment has the checksum that it was written with.
    pub(super) fn is_intact(&self, row: &SegmentRow) -> bool {
        let matches = |ending| {
            let file = file_name(&row.name, ending);
            unless_panic(|| Ok(self.index.directory().validate_checksum(&file)?)).unwrap_or(false)
        };
        ENDINGS.into_iter().all(matches)
    }

    pub(super) fn new_segment(&self) -> Segment {
        self.index.new_segment()
    }

    /// Writes the postings of these segments' live documents, in the same order, as one new segment.
    pub(super) fn merge(
        &self,
        rows: &[SegmentRow],
        live: Vec<Option<AliveBitSet>>,
    ) -> tantivy::Result<SegmentId> {
        let segments: Vec<Segment> =
            rows.iter().map(|row| self.segment(row)).collect::<tantivy::Result<_>>()?;
        let settings = self.index.settings().clone();
        let merged =
            merge_filtered_segments(&segments, settings, live, NoManifest::over(&self.disk))?;
        merged.searchable_segment_ids()?.pop().ok_or_else(|| damage("a merge gave no segment"))
    }

    /// Adds the table of documents to a segment's other files, and makes all of them private and durable.
    /// Returns the segment's name.
    pub(super) fn finish(&self, segment: SegmentId, documents: &[u8]) -> tantivy::Result<String> {
        let name = segment.uuid_string();
        let mut file = self.index.directory().open_write(&file_name(&name, DOCUMENTS))?;
        file.write_all(documents)?;
        file.terminate()?;
        for ending in ENDINGS {
            folder::make_private(&self.path.join(file_name(&name, ending)))?;
        }
        self.disk.sync_directory()?;
        Ok(name)
    }

    /// Removes every file that is not of one of these segments: what merges replaced, and what a killed
    /// writer or an older format left.
    pub(super) fn remove_all_but(&self, kept: &[SegmentRow]) -> io::Result<()> {
        let kept: HashSet<&str> = kept.iter().map(|row| row.name.as_str()).collect();
        let mut result = Ok(());
        for file in folder::entries(&self.path) {
            let segment = file.file_stem().and_then(|stem| stem.to_str());
            if !segment.is_some_and(|name| kept.contains(name)) {
                result = result.and(folder::remove(&file));
            }
        }
        result
    }

    fn segment(&self, row: &SegmentRow) -> tantivy::Result<Segment> {
        let id = SegmentId::from_uuid_string(&row.name).map_err(damage)?;
        Ok(self.index.segment(self.index.new_segment_meta(id, row.documents)))
    }
}

/// Whether a segment's files seem to be in the index's folder. It is much cheaper than opening them.
pub(super) fn is_present(folder: &Path, row: &SegmentRow) -> bool {
    folder.join(file_name(&row.name, DOCUMENTS)).exists()
}

/// Turns a panic into an error. tantivy trusts its files, and may panic on one that is damaged.
pub(super) fn unless_panic<T>(read: impl FnOnce() -> tantivy::Result<T>) -> tantivy::Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(damage("a segment cannot be read")))
}

fn damage(cause: impl ToString) -> TantivyError {
    TantivyError::InternalError(cause.to_string())
}

fn file_name(segment: &str, ending: &str) -> PathBuf {
    format!("{segment}.{ending}").into()
}

/// A tantivy directory with the segments' files on the disk, and tantivy's own lists of them in memory.
/// SQLite is the only record of which segments there are, and a reader writes nothing.
#[derive(Clone, Debug)]
struct NoManifest {
    disk: MmapDirectory,
    lists: RamDirectory,
}

impl NoManifest {
    fn over(disk: &MmapDirectory) -> Self {
        Self { disk: disk.clone(), lists: RamDirectory::create() }
    }
}

impl Directory for NoManifest {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        self.disk.get_file_handle(path)
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        self.disk.open_write(path)
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        self.disk.delete(path)
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        self.disk.exists(path)
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        self.lists.atomic_read(path)
    }

    fn atomic_write(&self, path: &Path, data: &[u8]) -> io::Result<()> {
        self.lists.atomic_write(path, data)
    }

    fn sync_directory(&self) -> io::Result<()> {
        self.lists.sync_directory()
    }

    fn watch(&self, callback: WatchCallback) -> tantivy::Result<WatchHandle> {
        self.lists.watch(callback)
    }
}
