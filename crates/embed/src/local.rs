//! A BERT sentence encoder on the CPU.

use std::fs;
use std::path::Path;

use candle_core::{DType, Device, IndexOp, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use rayon::prelude::*;
use tokenizers::{Tokenizer, TruncationParams};

use crate::Error;
use crate::pooling::Pooling;

pub(crate) const WEIGHTS: &str = "model.safetensors";
/// A description's purpose is in its first words, and time grows with length.
const MAX_TOKENS: usize = 128;

pub(crate) struct Local {
    model: BertModel,
    tokenizer: Tokenizer,
    pub pooling: Pooling,
}

impl Local {
    pub fn load(folder: &Path) -> Result<Self, Error> {
        let read = |name: &str| {
            fs::read(folder.join(name)).map_err(|error| format!("{}: {error}", folder.join(name).display()))
        };
        let config = jineng_text::parse_json(&read("config.json")?)?;
        if config["model_type"] != "bert" {
            return Err(format!(
                "its type is {}, and only BERT models run locally; serve it behind an endpoint",
                config["model_type"]
            )
            .into());
        }
        let pooling = Pooling::read(folder)?;
        let (config, weights): (Config, _) = (serde_json::from_value(config)?, folder.join(WEIGHTS));
        let (tokenizer, model) = rayon::join(
            || Tokenizer::from_bytes(read("tokenizer.json")?),
            || -> Result<BertModel, Error> {
                // SAFETY: the map lives only while the weights are copied out, and jineng never rewrites a model's file.
                #[allow(unsafe_code)]
                let tensors = unsafe { VarBuilder::from_mmaped_safetensors(&[weights], DType::F32, &Device::Cpu) }?;
                Ok(BertModel::load(tensors, &config)?)
            },
        );
        let mut tokenizer = tokenizer?;
        tokenizer
            .with_padding(None)
            .with_truncation(Some(TruncationParams { max_length: MAX_TOKENS, ..Default::default() }))?;
        Ok(Self { model: model?, tokenizer, pooling })
    }

    /// One text to each core, which needs no padding.
    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, Error> {
        let one = |text: &String| -> Result<Vec<f32>, Error> {
            let ids = Tensor::new(self.tokenizer.encode(text.as_str(), true)?.get_ids(), &Device::Cpu)?.unsqueeze(0)?;
            let tokens = self.model.forward(&ids, &ids.zeros_like()?, None)?.i(0)?;
            Ok(self.pooling.apply(&tokens)?.to_vec1()?)
        };
        texts.par_iter().map(one).collect()
    }
}
