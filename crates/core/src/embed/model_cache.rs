//! What a process that answers many requests keeps between them: the model, and the vectors.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use foldhash::HashMap;
use segue_models::embed::{Device, Embedder, Model};
use segue_search::meaning::VectorBlock;
use segue_store::{Store, VectorBlockKey};

/// About 150,000 windows. Any more are read again for each search.
const MAX_KEPT_BYTES: usize = 64 << 20;

/// Enough strips to be worth sharing out among the cores.
const BATCH: usize = 256;

#[derive(Default)]
pub struct ModelCache {
    model: Mutex<Option<(String, Arc<dyn Embedder>)>>,
    vector_blocks: Mutex<HashMap<VectorBlockKey, VectorBlock>>,
    room: AtomicUsize,
}

impl ModelCache {
    /// The process's own.
    pub(crate) fn shared() -> &'static Self {
        static SHARED: LazyLock<ModelCache> = LazyLock::new(ModelCache::default);
        &SHARED
    }

    /// Makes this process keep vectors between searches, which pays only in a server.
    pub fn keep_vectors() {
        Self::shared().room.store(MAX_KEPT_BYTES, Relaxed);
    }

    /// On the processor, since a query is over before another device has started.
    pub(crate) fn embedder(&self, model: &Model) -> segue_models::Result<Arc<dyn Embedder>> {
        let (mut known, identity) =
            (self.model.lock().unwrap_or_else(PoisonError::into_inner), model.identity());
        match known.as_ref().filter(|(own, _)| *own == identity && model.folder().is_some()) {
            Some((_, embedder)) => Ok(embedder.clone()),
            None => Ok(known.insert((identity, model.load(Device::Cpu, true)?.into())).1.clone()),
        }
    }

    /// Passes these strips on, each with its session, and keeps only them.
    pub(crate) fn each_batch(
        &self,
        store: &Store,
        keys: &[VectorBlockKey],
        mut visit: impl FnMut(&[(u32, VectorBlock)]),
    ) -> segue_store::Result<()> {
        let mut kept = self.vector_blocks.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut before, mut bytes) = (std::mem::take(&mut *kept), 0);
        for keys in keys.chunks(BATCH) {
            let vector_block = |key: &VectorBlockKey| {
                Ok((key.session, before.remove(key).map_or_else(|| store.vector_block(key), Ok)?))
            };
            let vector_blocks: Vec<_> =
                keys.iter().map(vector_block).collect::<segue_store::Result<_>>()?;
            visit(&vector_blocks);
            for (key, (_, vector_block)) in keys.iter().zip(vector_blocks) {
                bytes += vector_block.vectors.len() + size_of_val(&vector_block.windows[..]);
                kept.extend((bytes < self.room.load(Relaxed)).then_some((*key, vector_block)));
            }
        }
        Ok(())
    }
}
