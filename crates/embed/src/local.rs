//! Runs a BERT sentence encoder in this process, on the CPU.

use std::fs;
use std::path::Path;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use rayon::prelude::*;
use tokenizers::{Tokenizer, TruncationParams};

use crate::bert::{Bert, BertConfig};
use crate::error::Error;
use crate::pooling::Pooling;

pub(crate) const WEIGHTS_FILE: &str = "model.safetensors";
/// Longer texts are truncated. A description states its purpose in its first words, and long texts are slow to embed.
const MAX_TOKENS: usize = 128;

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
        let weights = folder.join(WEIGHTS_FILE);
        let (tokenizer, model) = rayon::join(
            || Tokenizer::from_bytes(read("tokenizer.json")?),
            || -> Result<Bert, Error> {
                // SAFETY: the memory map exists only while the weights are copied out of it, and jineng never rewrites
                // a model's file.
                #[allow(unsafe_code)]
                let tensors = unsafe { VarBuilder::from_mmaped_safetensors(&[weights], DType::F32, &Device::Cpu) }?;
                Ok(Bert::load(tensors, config)?)
            },
        );
        let mut tokenizer = tokenizer?;
        tokenizer
            .with_padding(None)
            .with_truncation(Some(TruncationParams { max_length: MAX_TOKENS, ..Default::default() }))?;
        Ok(Self { model: model?, tokenizer, pooling })
    }

    /// Embeds the texts in parallel. Each text is run by itself and not in a batch, so no padding is needed.
    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, Error> {
        let embed_one = |text: &String| -> Result<Vec<f32>, Error> {
            let ids = Tensor::new(self.tokenizer.encode(text.as_str(), true)?.get_ids(), &Device::Cpu)?;
            let tokens = self.model.encode(&ids)?;
            Ok(self.pooling.apply(&tokens)?.to_vec1()?)
        };
        texts.par_iter().map(embed_one).collect()
    }
}
