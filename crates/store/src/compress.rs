//! The compression of blocks, cursors and folds.

use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};

use crate::{Error, Result};

const COMPRESSION_LEVEL: i32 = 1;

/// No block is this large, so one that says it is has been damaged.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;

thread_local! {
    // Setting either up costs more than a small block does.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new({
        let mut compressor = Compressor::new(COMPRESSION_LEVEL).expect("the level is valid");
        compressor.include_checksum(true).expect("checksums are supported");
        compressor
    });
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// Compresses with a checksum, since SQLite has none.
pub(crate) fn compress(bytes: &[u8]) -> Vec<u8> {
    let mut packed = COMPRESSOR
        .with_borrow_mut(|zstd| zstd.compress(bytes))
        .expect("the buffer is large enough");
    packed.shrink_to_fit();
    packed
}

pub(crate) fn decompress(bytes: &[u8]) -> Result<Vec<u8>> {
    let size = zstd::zstd_safe::get_frame_content_size(bytes).ok().flatten();
    let size = size
        .filter(|size| *size < MAX_UNPACKED_BYTES)
        .ok_or_else(|| Error::damaged("a block has no size"))?;
    DECOMPRESSOR
        .with_borrow_mut(|zstd| zstd.decompress(bytes, size as usize))
        .map_err(Error::damaged)
}
