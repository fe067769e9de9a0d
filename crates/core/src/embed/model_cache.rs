//! What a process that answers many requests keeps between them: the model, and the vectors.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use foldhash::HashMap;
use segue_models::embed::{Device, Embedder, Model};
use segue_search::meaning::VectorBlock;
use segue_store::{Store, VectorBlockKey};

/// About 150,000 windows. Any more are read again for each search.
const MAX_KEPT_BYTES: usize = 64 << 20;

/// Enough blocks to be worth sharing out among the cores.
const BATCH: usize = 256;

/// The loaded model and the vectors of the last search.
#[derive(Default)]
pub struct ModelCache {
    /// A local model, with its identity.
    model: Mutex<Option<(String, Arc<dyn Embedder>)>>,
    vector_blocks: Mutex<HashMap<VectorBlockKey, VectorBlock>>,
    /// How many bytes of vectors may be kept.
    room: AtomicUsize,
}

impl ModelCache {
    /// The one cache of this process.
    pub(crate) fn shared() -> &'static Self {
        static SHARED: LazyLock<ModelCache> = LazyLock::new(ModelCache::default);
        &SHARED
    }

    /// Makes this process keep vectors between searches, which pays only in a server.
    pub fn keep_vectors() {
        Self::shared().room.store(MAX_KEPT_BYTES, Relaxed);
    }

    /// The model, loaded on the processor, since a query is over before another device has started.
    pub(crate) fn embedder(&self, model: &Model) -> segue_models::Result<Arc<dyn Embedder>> {
        let mut loaded = self.model.lock().unwrap_or_else(PoisonError::into_inner);
        let identity = model.identity();
        if let Some((known, embedder)) = &*loaded
            && *known == identity
            && model.folder().is_some()
        {
            return Ok(embedder.clone());
        }
        let embedder: Arc<dyn Embedder> = model.load(Device::Cpu, true)?.into();
        *loaded = Some((identity, embedder.clone()));
        Ok(embedder)
    }

    /// Passes these blocks on in batches, each block with its session. Afterwards it keeps only these.
    pub(crate) fn each_batch(
        &self,
        store: &Store,
        keys: &[VectorBlockKey],
        mut visit: impl FnMut(&[(u32, VectorBlock)]),
    ) -> segue_store::Result<()> {
        let mut kept = self.vector_blocks.lock().unwrap_or_else(PoisonError::into_inner);
        let mut before = std::mem::take(&mut *kept);
        let mut bytes = 0;
        for keys in keys.chunks(BATCH) {
            let mut batch = Vec::new();
            for key in keys {
                let block = match before.remove(key) {
                    Some(block) => block,
                    None => store.vector_block(key)?,
                };
                batch.push((key.session, block));
            }
            visit(&batch);
            for (key, (_, block)) in keys.iter().zip(batch) {
                bytes += block.vectors.len() + size_of_val(&block.windows[..]);
                if bytes < self.room.load(Relaxed) {
                    kept.insert(*key, block);
                }
            }
        }
        Ok(())
    }
}
