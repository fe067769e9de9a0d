//! Reads tensors from a safetensors file, each straight into its own memory.
//!
//! The libraries either read the whole file and copy it, or map it, which is unsafe. Most of it is a
//! table of words of which a query needs a dozen rows.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use candle_core::{DType, Device, Error, Result, Tensor, bail};
use serde::Deserialize;
use serde_json::Value;

use super::WEIGHTS_FILE;

const MAX_HEADER_BYTES: u64 = 16 << 20;

/// A safetensors file's header, from which tensors are read on demand.
pub(super) struct Weights {
    path: PathBuf,
    /// The offset of the tensors' data, which follows the header.
    data_start: u64,
    data_length: u64,
    entries: HashMap<String, Value>,
}

/// One tensor's description in the header.
#[derive(Deserialize)]
struct TensorInfo {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: (u64, u64),
}

impl Weights {
    pub(super) fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(WEIGHTS_FILE);
        let mut file =
            File::open(&path).map_err(|error| Error::msg(format!("{WEIGHTS_FILE}: {error}")))?;
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length).min(MAX_HEADER_BYTES);
        let mut header = Vec::new();
        file.by_ref().take(length).read_to_end(&mut header)?;
        let Ok(entries) = serde_json::from_slice(&header) else {
            bail!("{WEIGHTS_FILE} is not in that format")
        };
        let data_start = 8 + length;
        let data_length = file.metadata()?.len().saturating_sub(data_start);
        Ok(Self { path, data_start, data_length, entries })
    }

    pub(super) fn tensor(&self, name: &str, device: &Device) -> Result<Tensor> {
        let (info, dtype) = self.info(name)?;
        let count = info.shape.iter().product();
        self.read(&info, dtype, &[0], count)?.reshape(info.shape)?.to_device(device)
    }

    /// These rows of a table.
    pub(super) fn rows(&self, name: &str, rows: &[u32], device: &Device) -> Result<Tensor> {
        let (info, dtype) = self.info(name)?;
        let [height, width] = info.shape[..] else { bail!("{name} is no table") };
        if rows.iter().any(|row| *row as usize >= height) {
            bail!("its tokenizer is another model's");
        }
        self.read(&info, dtype, rows, width)?.reshape((rows.len(), width))?.to_device(device)
    }

    fn info(&self, name: &str) -> Result<(TensorInfo, DType)> {
        let found = self.entries.get(name).or_else(|| self.entries.get(&format!("bert.{name}")));
        let Some(Ok(info)) = found.map(TensorInfo::deserialize) else {
            bail!("{WEIGHTS_FILE} has no {name}")
        };
        let dtype: DType = info.dtype.to_lowercase().parse().map_err(Error::msg)?;
        let bytes = info
            .shape
            .iter()
            .try_fold(dtype.size_in_bytes(), |bytes, side| bytes.checked_mul(*side));
        let (start, end) = info.data_offsets;
        if end > self.data_length
            || end.checked_sub(start) != bytes.map(|bytes| bytes as u64)
            || start == end
        {
            bail!("{WEIGHTS_FILE} is cut short or damaged");
        }
        Ok((info, dtype))
    }

    fn read(&self, info: &TensorInfo, dtype: DType, rows: &[u32], width: usize) -> Result<Tensor> {
        let count = rows.len() * width;
        let row_bytes = width * dtype.size_in_bytes();
        let mut values = vec![0f32; (rows.len() * row_bytes).div_ceil(4)];
        let bytes = &mut bytemuck::cast_slice_mut(&mut values)[..rows.len() * row_bytes];
        let mut file = File::open(&self.path)?;
        for (row, bytes) in rows.iter().zip(bytes.chunks_mut(row_bytes)) {
            file.seek(SeekFrom::Start(
                self.data_start + info.data_offsets.0 + u64::from(*row) * row_bytes as u64,
            ))?;
            file.read_exact(bytes)?;
        }
        match dtype {
            DType::F32 => Tensor::from_vec(values, count, &Device::Cpu),
            _ => {
                Tensor::from_raw_buffer(bytes, dtype, &[count], &Device::Cpu)?.to_dtype(DType::F32)
            }
        }
    }
}
