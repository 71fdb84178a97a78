//! The BERT encoder. The library that has it also has hundreds of other models, which take minutes to compile.

use candle_core::{Module, Result, Tensor};
use candle_nn::{Embedding, LayerNorm, Linear, VarBuilder, embedding, layer_norm, linear};
use serde::Deserialize;

/// The fields of a model's `config.json` that decide its shape.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct BertConfig {
    vocab_size: usize,
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: std::num::NonZeroUsize,
    intermediate_size: usize,
    hidden_act: Activation,
    max_position_embeddings: usize,
    type_vocab_size: usize,
    layer_norm_eps: f64,
    /// It is read only so that a model with relative positions is refused.
    #[serde(default, rename = "position_embedding_type")]
    _positions: PositionKind,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Activation {
    Gelu,
    #[serde(alias = "gelu_new", alias = "gelu_pytorch_tanh")]
    GeluApproximate,
    Relu,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum PositionKind {
    #[default]
    Absolute,
}

pub(crate) struct Bert {
    config: BertConfig,
    words: Embedding,
    /// The vector of each position, plus that of the first segment, to which every token belongs.
    positions: Tensor,
    norm: LayerNorm,
    layers: Vec<EncoderLayer>,
}

struct EncoderLayer {
    /// The projections to queries, keys and values.
    attention: [Linear; 3],
    after_attention: (Linear, LayerNorm),
    expand: Linear,
    after_expansion: (Linear, LayerNorm),
}

impl Bert {
    pub fn load(weights: VarBuilder<'_>, config: BertConfig) -> Result<Self> {
        // A model that was saved with a task's head has its encoder under a prefix.
        let weights =
            if weights.contains_tensor("embeddings.word_embeddings.weight") { weights } else { weights.pp("bert") };
        let BertConfig { hidden_size: width, intermediate_size: expanded, .. } = config;
        let norm = |part: &VarBuilder<'_>| layer_norm(width, config.layer_norm_eps, part.pp("LayerNorm"));
        let output =
            |from: usize, part: VarBuilder<'_>| Result::Ok((linear(from, width, part.pp("dense"))?, norm(&part)?));
        let layer = |number: usize| {
            let part = weights.pp("encoder.layer").pp(number);
            let projection = |name: &str| linear(width, width, part.pp("attention.self").pp(name));
            Ok(EncoderLayer {
                attention: [projection("query")?, projection("key")?, projection("value")?],
                after_attention: output(width, part.pp("attention.output"))?,
                expand: linear(width, expanded, part.pp("intermediate.dense"))?,
                after_expansion: output(expanded, part.pp("output"))?,
            })
        };
        let part = weights.pp("embeddings");
        let segment = part.get((config.type_vocab_size, width), "token_type_embeddings.weight")?.get(0)?;
        Ok(Self {
            words: embedding(config.vocab_size, width, part.pp("word_embeddings"))?,
            positions: part
                .get((config.max_position_embeddings, width), "position_embeddings.weight")?
                .broadcast_add(&segment)?,
            norm: norm(&part)?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            config,
        })
    }

    /// Returns a row for each of one text's tokens.
    pub fn encode(&self, ids: &Tensor) -> Result<Tensor> {
        let tokens = (self.words.forward(ids)? + self.positions.narrow(0, 0, ids.dim(0)?)?)?;
        self.layers.iter().try_fold(self.norm.forward(&tokens)?, |tokens, layer| layer.apply(&tokens, &self.config))
    }
}

impl EncoderLayer {
    fn apply(&self, tokens: &Tensor, config: &BertConfig) -> Result<Tensor> {
        let (count, width) = tokens.dims2()?;
        let heads = config.num_attention_heads.get();
        let by_head = |projection: &Linear| {
            projection.forward(tokens)?.reshape((count, heads, width / heads))?.transpose(0, 1)?.contiguous()
        };
        let [queries, keys, values] = self.attention.each_ref().map(by_head);
        let scores = (queries?.matmul(&keys?.t()?)? / ((width / heads) as f64).sqrt())?;
        let attended =
            candle_nn::ops::softmax_last_dim(&scores)?.matmul(&values?)?.transpose(0, 1)?.reshape((count, width))?;
        let add_to = |tokens: &Tensor, new: &Tensor, (dense, norm): &(Linear, LayerNorm)| {
            norm.forward(&(dense.forward(new)? + tokens)?)
        };
        let tokens = add_to(tokens, &attended, &self.after_attention)?;
        let expanded = self.expand.forward(&tokens)?;
        let activated = match config.hidden_act {
            Activation::Gelu => expanded.gelu_erf(),
            Activation::GeluApproximate => expanded.gelu(),
            Activation::Relu => expanded.relu(),
        };
        add_to(&tokens, &activated?, &self.after_expansion)
    }
}
