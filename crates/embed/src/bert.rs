//! The BERT encoder. A machine learning framework would add minutes to the build for this one model.

use std::ops::Range;

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, Zip, aview1, s};
use serde::Deserialize;

use crate::error::Error;
use crate::math::{gelu, gelu_approximate, softmax};
use crate::weights::Weights;

const WORDS: &str = "embeddings.word_embeddings.weight";

/// The fields of a model's `config.json` that decide its shape.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct BertConfig {
    vocab_size: usize,
    hidden_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: std::num::NonZeroUsize,
    intermediate_size: usize,
    hidden_act: Activation,
    pub max_position_embeddings: usize,
    type_vocab_size: usize,
    layer_norm_eps: f32,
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
    /// The vectors of words are read as they are needed, because they can be most of a model.
    weights: Weights,
    /// The vector of each position, plus that of the first segment, to which every token belongs.
    positions: Array2<f32>,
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

struct Linear {
    /// It has a row for each input, which is the order in which the multiplication reads it fastest.
    weight: Array2<f32>,
    bias: Array1<f32>,
}

struct LayerNorm {
    weight: Array1<f32>,
    bias: Array1<f32>,
    epsilon: f32,
}

impl Bert {
    pub fn load(weights: Weights, config: BertConfig) -> Result<Self, Error> {
        let BertConfig { hidden_size: width, intermediate_size: expanded, .. } = config;
        let norm = |part: &str| -> Result<_, Error> {
            let vector = |name: &str| weights.tensor(&format!("{part}.LayerNorm.{name}"), width);
            Ok(LayerNorm { weight: vector("weight")?, bias: vector("bias")?, epsilon: config.layer_norm_eps })
        };
        let linear = |part: &str, from: usize, to: usize| -> Result<_, Error> {
            let weight = weights.tensor(&format!("{part}.weight"), (to, from))?.t().as_standard_layout().into_owned();
            Ok(Linear { weight, bias: weights.tensor(&format!("{part}.bias"), to)? })
        };
        let layer = |number: usize| -> Result<_, Error> {
            let part = |name: &str| format!("encoder.layer.{number}.{name}");
            let projection = |name: &str| linear(&part(&format!("attention.self.{name}")), width, width);
            Ok(EncoderLayer {
                attention: [projection("query")?, projection("key")?, projection("value")?],
                after_attention: (
                    linear(&part("attention.output.dense"), width, width)?,
                    norm(&part("attention.output"))?,
                ),
                expand: linear(&part("intermediate.dense"), width, expanded)?,
                after_expansion: (linear(&part("output.dense"), expanded, width)?, norm(&part("output"))?),
            })
        };
        let segment = weights.row("embeddings.token_type_embeddings.weight", [config.type_vocab_size, width], 0)?;
        let positions =
            weights.tensor("embeddings.position_embeddings.weight", (config.max_position_embeddings, width))?;
        Ok(Self {
            positions: positions + aview1(&segment),
            norm: norm("embeddings")?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_, _>>()?,
            weights,
            config,
        })
    }

    /// Returns a matrix for each text, with a row for each of its tokens. The tokens of all texts pass through the layers
    /// as one matrix, without padding, because the product of large matrices is faster.
    pub fn encode(&self, texts: &[&[u32]]) -> Result<Vec<Array2<f32>>, Error> {
        let BertConfig { vocab_size, hidden_size: width, .. } = self.config;
        let mut tokens = Array2::zeros((0, width));
        let mut spans = Vec::new();
        for ids in texts {
            let start = tokens.nrows();
            for (&id, position) in ids.iter().zip(self.positions.rows()) {
                let word = Array1::from(self.weights.row(WORDS, [vocab_size, width], id as usize)?);
                tokens.push_row((word + position).view())?;
            }
            spans.push(start..tokens.nrows());
        }
        self.norm.apply(&mut tokens);
        self.layers.iter().for_each(|layer| layer.apply(&mut tokens, &spans, &self.config));
        Ok(spans.into_iter().map(|span| tokens.slice(s![span, ..]).to_owned()).collect())
    }
}

impl EncoderLayer {
    /// Updates `tokens`. A token attends only to those in its own span.
    fn apply(&self, tokens: &mut Array2<f32>, spans: &[Range<usize>], config: &BertConfig) {
        let add_to = |tokens: &mut Array2<f32>, new: &Array2<f32>, (dense, norm): &(Linear, LayerNorm)| {
            dense.add_to(tokens, new);
            norm.apply(tokens);
        };
        let attended = self.attend(tokens, spans, config.num_attention_heads.get());
        add_to(tokens, &attended, &self.after_attention);
        let mut expanded = self.expand.apply(tokens);
        match config.hidden_act {
            Activation::Gelu => expanded.mapv_inplace(gelu),
            Activation::GeluApproximate => expanded.mapv_inplace(gelu_approximate),
            Activation::Relu => expanded.mapv_inplace(|value| value.max(0.0)),
        }
        add_to(tokens, &expanded, &self.after_expansion);
    }

    fn attend(&self, tokens: &Array2<f32>, spans: &[Range<usize>], heads: usize) -> Array2<f32> {
        let [queries, keys, values] = self.attention.each_ref().map(|projection| projection.apply(tokens));
        let head_width = tokens.ncols() / heads;
        let scale = (head_width as f32).sqrt().recip();
        let mut attended = Array2::zeros(tokens.dim());
        for span in spans {
            let mut scores = Array2::zeros((span.len(), span.len()));
            for head in 0..heads {
                let part = s![span.clone(), head * head_width..(head + 1) * head_width];
                general_mat_mul(scale, &queries.slice(part), &keys.slice(part).t(), 0.0, &mut scores);
                scores.rows_mut().into_iter().filter_map(|row| row.into_slice()).for_each(softmax);
                general_mat_mul(1.0, &scores, &values.slice(part), 0.0, &mut attended.slice_mut(part));
            }
        }
        attended
    }
}

impl Linear {
    fn apply(&self, input: &Array2<f32>) -> Array2<f32> {
        let mut output = Array2::zeros((input.nrows(), self.bias.len()));
        self.add_to(&mut output, input);
        output
    }

    fn add_to(&self, output: &mut Array2<f32>, input: &Array2<f32>) {
        *output += &self.bias;
        general_mat_mul(1.0, input, &self.weight, 1.0, output);
    }
}

impl LayerNorm {
    fn apply(&self, tokens: &mut Array2<f32>) {
        let width = tokens.ncols() as f32;
        for mut row in tokens.rows_mut() {
            row -= row.sum() / width;
            let scale = (row.dot(&row) / width + self.epsilon).sqrt().recip();
            Zip::from(row).and(&self.weight).and(&self.bias).for_each(|value, weight, bias| {
                *value = *value * scale * weight + bias;
            });
        }
    }
}
