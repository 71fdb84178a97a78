//! Runs a BERT sentence encoder in this process, on the CPU.

use std::fs;
use std::path::Path;

use rayon::prelude::*;
use tokenizers::{Tokenizer, TruncationParams};

use crate::bert::{Bert, BertConfig};
use crate::error::Error;
use crate::pooling::Pooling;
use crate::weights::Weights;

pub(crate) const WEIGHTS_FILE: &str = "model.safetensors";
/// Longer texts are truncated. A description states its purpose in its first words, and long texts are slow to embed.
const MAX_TOKENS: usize = 128;
/// How many texts one thread encodes together.
const GROUP_SIZE: usize = 8;

pub(crate) struct LocalModel {
    model: Bert,
    tokenizer: Tokenizer,
    pub pooling: Pooling,
}

impl LocalModel {
    pub fn load(folder: &Path) -> Result<Self, Error> {
        let read = |name: &str| {
            fs::read(folder.join(name)).map_err(|error| format!("{}: {error}", folder.join(name).display()))
        };
        let config = jineng_text::parse_json(&read("config.json")?)?;
        if config["model_type"] != "bert" {
            return Err(format!(
                "its model type is {}, but only BERT models can run locally; use it through an endpoint instead",
                config["model_type"]
            )
            .into());
        }
        let pooling = Pooling::read(folder)?;
        let config: BertConfig = serde_json::from_value(config)?;
        let (tokenizer, model) = rayon::join(
            || Tokenizer::from_bytes(read("tokenizer.json")?),
            || Bert::load(Weights::open(&folder.join(WEIGHTS_FILE))?, config),
        );
        let max_length = MAX_TOKENS.min(config.max_position_embeddings);
        let mut tokenizer = tokenizer?;
        tokenizer.with_padding(None).with_truncation(Some(TruncationParams { max_length, ..Default::default() }))?;
        Ok(Self { model: model?, tokenizer, pooling })
    }

    /// Embeds the texts in parallel.
    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, Error> {
        let embed_group = |group: &[String]| -> Result<Vec<Vec<f32>>, Error> {
            let encodings: Vec<_> =
                group.iter().map(|text| self.tokenizer.encode_fast(text.as_str(), true)).collect::<Result<_, _>>()?;
            let encoded = self.model.encode(&Vec::from_iter(encodings.iter().map(|encoding| encoding.get_ids())))?;
            Ok(encoded.iter().map(|tokens| self.pooling.apply(tokens)).collect())
        };
        let group_size = texts.len().div_ceil(rayon::current_num_threads()).clamp(1, GROUP_SIZE);
        Ok(texts.par_chunks(group_size).map(embed_group).collect::<Result<Vec<_>, _>>()?.concat())
    }
}
