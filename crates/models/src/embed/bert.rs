//! BERT's forward pass. The texts of a batch are laid end to end, so none is padded.

use std::ops::Range;
use std::path::Path;

use candle_core::{Device, Result, Tensor, bail};
use rayon::prelude::*;
use serde::Deserialize;

use super::kernels::{add_bias, gelu, softmax};
use super::weights::Weights;

const FEW_TOKENS: usize = 32;

/// The fields of a model's `config.json` that are used.
#[derive(Deserialize)]
pub(super) struct Config {
    model_type: String,
    #[serde(default)]
    hidden_act: String,
    #[serde(default)]
    num_hidden_layers: usize,
    #[serde(default)]
    num_attention_heads: usize,
    #[serde(default)]
    layer_norm_eps: f32,
    #[serde(default)]
    pub(super) max_position_embeddings: usize,
}

/// How the tokens' vectors become one for the text.
#[derive(Clone, Copy)]
pub(super) enum Pooling {
    Mean,
    First,
}

/// A loaded BERT model.
pub(super) struct Bert {
    weights: Weights,
    /// The position embeddings, with the first segment's embedding added.
    positions: Tensor,
    norm: Pair,
    layers: Vec<Layer>,
    heads: usize,
    epsilon: f32,
    pooling: Pooling,
}

/// A weight and its bias.
struct Pair(Tensor, Tensor);

/// The weights of one encoder layer.
struct Layer {
    query: Pair,
    key: Pair,
    value: Pair,
    attended: Pair,
    attended_norm: Pair,
    inner: Pair,
    output: Pair,
    output_norm: Pair,
}

impl Bert {
    pub(super) fn load(
        folder: &Path,
        config: &Config,
        pooling: Pooling,
        device: &Device,
    ) -> Result<Self> {
        let Config { model_type, hidden_act, .. } = config;
        if model_type != "bert"
            || !hidden_act.starts_with("gelu")
            || config.num_attention_heads == 0
        {
            bail!("it is a {model_type} model, of a kind that segue does not run");
        }
        let weights = Weights::open(folder)?;
        let tensor = |name: &str| weights.tensor(name, device);
        let pair = |name: &str| {
            Ok(Pair(tensor(&format!("{name}.weight"))?, tensor(&format!("{name}.bias"))?))
        };
        let layer = |index: usize| {
            let pair =
                |name: &str| -> Result<Pair> { pair(&format!("encoder.layer.{index}.{name}")) };
            Ok(Layer {
                query: pair("attention.self.query")?,
                key: pair("attention.self.key")?,
                value: pair("attention.self.value")?,
                attended: pair("attention.output.dense")?,
                attended_norm: pair("attention.output.LayerNorm")?,
                inner: pair("intermediate.dense")?,
                output: pair("output.dense")?,
                output_norm: pair("output.LayerNorm")?,
            })
        };
        let segment = tensor("embeddings.token_type_embeddings.weight")?.narrow(0, 0, 1)?;
        Ok(Self {
            positions: tensor("embeddings.position_embeddings.weight")?.broadcast_add(&segment)?,
            norm: pair("embeddings.LayerNorm")?,
            layers: (0..config.num_hidden_layers)
                .into_par_iter()
                .map(layer)
                .collect::<Result<_>>()?,
            heads: config.num_attention_heads,
            epsilon: config.layer_norm_eps,
            pooling,
            weights,
        })
    }

    /// A vector for each list of tokens.
    pub(super) fn forward(&self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        let mut end = 0;
        let spans = Vec::from_iter(texts.iter().map(|ids| {
            end += ids.len();
            end - ids.len()..end
        }));
        let words = self.weights.rows(
            "embeddings.word_embeddings.weight",
            &texts.concat(),
            self.positions.device(),
        )?;
        let positions: Result<Vec<_>> =
            texts.iter().map(|ids| self.positions.narrow(0, 0, ids.len())).collect();
        let mut state = self.normed(&(words + Tensor::cat(&positions?, 0)?)?, &self.norm)?;
        for layer in &self.layers {
            let attended = dense(&self.attend(&state, layer, &spans)?, &layer.attended)?;
            state = self.normed(&(attended + state)?, &layer.attended_norm)?;
            let inner = gelu(dense(&state, &layer.inner)?)?;
            state = self.normed(&(dense(&inner, &layer.output)? + state)?, &layer.output_norm)?;
        }
        let pool = |span: &Range<usize>| match self.pooling {
            Pooling::Mean => state.narrow(0, span.start, span.len())?.mean(0),
            Pooling::First => state.get(span.start),
        };
        Tensor::stack(&spans.iter().map(pool).collect::<Result<Vec<_>>>()?, 0)?.to_vec2()
    }

    /// Self-attention, in which each text attends only to itself.
    fn attend(&self, state: &Tensor, layer: &Layer, spans: &[Range<usize>]) -> Result<Tensor> {
        let queries = dense(state, &layer.query)?;
        let keys = dense(state, &layer.key)?;
        let values = dense(state, &layer.value)?;
        let width = state.dim(1)? / self.heads;
        let each = |span: &Range<usize>| {
            let by_head = |all: &Tensor| {
                let own = all.narrow(0, span.start, span.len())?;
                own.reshape((span.len(), self.heads, width))?.transpose(0, 1)?.contiguous()
            };
            let scores = by_head(&queries)?.matmul(&by_head(&keys)?.t()?)?;
            let mixed =
                softmax(scores, (width as f32).sqrt().recip())?.matmul(&by_head(&values)?)?;
            mixed.transpose(0, 1)?.reshape((span.len(), self.heads * width))
        };
        Tensor::cat(&spans.iter().map(each).collect::<Result<Vec<_>>>()?, 0)
    }

    fn normed(&self, state: &Tensor, Pair(weight, bias): &Pair) -> Result<Tensor> {
        candle_nn::ops::layer_norm(state, weight, bias, self.epsilon)
    }
}

fn dense(input: &Tensor, Pair(weight, bias): &Pair) -> Result<Tensor> {
    // This way round the weights are read as they lie. For a query, rearranging them costs more than the sums.
    let product = if input.dim(0)? <= FEW_TOKENS {
        weight.matmul(&input.t()?)?.t()?.contiguous()?
    } else {
        input.matmul(&weight.t()?)?
    };
    add_bias(product, bias)
}
