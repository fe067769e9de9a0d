//! A model in a folder, as Hugging Face lays one out.

use std::fs;
use std::path::Path;

use rayon::prelude::*;
use segue_session::Redacted;
use serde_json::Value;
use tokenizers::{Tokenizer, TruncationParams};

use super::bert::{Bert, Config, Pooling};
use super::{Device, Embedder, normalised};
use crate::{Error, Result};

/// About how many tokens a batch has on a processor: as many as its cache holds the work of.
const CPU_BATCH: usize = 512;
const GPU_BATCH: usize = 16_384;

/// A model that runs on this machine, with its tokenizer.
pub(super) struct Local {
    tokenizer: Tokenizer,
    bert: Bert,
    device: Device,
}

impl Local {
    pub(super) fn load(folder: &Path, device: Device) -> Result<Self> {
        let load = || -> tokenizers::Result<Self> {
            let read = |name: &str| {
                fs::read(folder.join(name)).map_err(|error| format!("{name}: {error}"))
            };
            let config: Config = serde_json::from_slice(&read("config.json")?)
                .map_err(|error| format!("config.json: {error}"))?;
            let pooling = read("1_Pooling/config.json")
                .ok()
                .and_then(|json| serde_json::from_slice::<Value>(&json).ok());
            let is_first = pooling.is_some_and(|pooling| pooling["pooling_mode_cls_token"] == true);
            let pooling = if is_first { Pooling::First } else { Pooling::Mean };
            let (tokenizer, bert) = rayon::join(
                || Tokenizer::from_bytes(read("tokenizer.json")?),
                || Bert::load(folder, &config, pooling, &device.open()?),
            );
            let bert = bert?;
            let mut tokenizer = tokenizer?;
            let cut = TruncationParams {
                max_length: config.max_position_embeddings,
                ..Default::default()
            };
            tokenizer.with_padding(None).with_truncation(Some(cut))?;
            Ok(Self { tokenizer, bert, device })
        };
        load().map_err(|cause| {
            Error::new(
                format!("cannot load the model in {}: {cause}", folder.display()),
                "It needs a BERT model's config.json, tokenizer.json and model.safetensors. \
                 `segue scan --embed --check` repairs a download.",
            )
        })
    }

    fn run(&self, texts: &[Redacted<String>]) -> tokenizers::Result<Vec<Vec<f32>>> {
        let encode = |text: &Redacted<String>| {
            Ok(self.tokenizer.encode_fast(text.as_str(), true)?.get_ids().to_vec())
        };
        let all: Vec<Vec<u32>> = texts.iter().map(encode).collect::<tokenizers::Result<_>>()?;
        let mut tokens = 0;
        let size = if self.device == Device::Cpu { CPU_BATCH } else { GPU_BATCH };
        let batches = all.split_inclusive(|ids| {
            tokens += ids.len();
            let is_full = tokens >= size;
            tokens *= usize::from(!is_full);
            is_full
        });
        let batches: Vec<&[Vec<u32>]> = batches.collect();
        // A batch for each core keeps them busier than all cores on one batch.
        let vectors: candle_core::Result<Vec<_>> = match self.device {
            Device::Cpu => {
                batches.par_iter().with_max_len(1).map(|batch| self.bert.forward(batch)).collect()
            }
            _ => batches.iter().map(|batch| self.bert.forward(batch)).collect(),
        };
        Ok(vectors?.into_iter().flatten().map(normalised).collect())
    }
}

impl Embedder for Local {
    fn embed(&self, texts: &[Redacted<String>]) -> Result<Vec<Vec<f32>>> {
        // From outside the pool, each product would wait for a thread of it to wake.
        rayon::scope(|_| self.run(texts)).map_err(|cause| {
            let message = format!("the model failed on the {}: {cause}", self.device.name());
            Error::new(message, "`segue calibrate --force` tests each device again.")
        })
    }
}
