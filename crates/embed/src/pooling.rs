//! Pooling combines the vectors of a text's tokens into one vector. The method is read from the config file that
//! sentence-transformers saves with a model.

use std::path::Path;
use std::{fs, io};

use ndarray::{Array2, Axis};
use serde_json::Value;

use crate::error::Error;

pub(crate) const POOLING_FILE: &str = "1_Pooling/config.json";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pooling {
    Mean,
    FirstToken,
}

impl Pooling {
    /// Reads the model's pooling mode. If the file is missing, the mode is the mean, as in sentence-transformers.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let config = match fs::read(folder.join(POOLING_FILE)) {
            Ok(bytes) => jineng_text::parse_json(&bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::Mean),
            Err(error) => Err(error.to_string()),
        };
        let config = config.map_err(|cause| format!("its {POOLING_FILE} cannot be read: {cause}"))?;
        match modes(&config).join("+").as_str() {
            // `mean_sqrt_len_tokens` differs from the mean only in the vector's length, which cosine similarity
            // ignores.
            "" | "mean" | "mean_sqrt_len_tokens" | "mean_tokens" => Ok(Self::Mean),
            "cls" | "cls_token" => Ok(Self::FirstToken),
            other => Err(format!(
                "its pooling mode is `{other}`, but only `mean` and `cls` can run locally; use it through an endpoint"
            )
            .into()),
        }
    }

    /// Pools `tokens`, which has one row for each token.
    pub fn apply(self, tokens: &Array2<f32>) -> Vec<f32> {
        match self {
            Self::Mean => tokens.mean_axis(Axis(0)).into_iter().flatten().collect(),
            Self::FirstToken => tokens.rows().into_iter().take(1).flatten().copied().collect(),
        }
    }
}

/// Returns the pooling modes in a config file. Since sentence-transformers 5.4, `pooling_mode` names one mode or a list
/// of them. Earlier versions write a flag for each mode.
fn modes(config: &Value) -> Vec<String> {
    let name = |mode: &Value| mode.as_str().map_or_else(|| mode.to_string(), Into::into);
    match &config["pooling_mode"] {
        Value::Null => {
            let flags = config.as_object().into_iter().flatten().filter(|(_, is_on)| **is_on == true);
            flags.filter_map(|(key, _)| key.strip_prefix("pooling_mode_")).map(Into::into).collect()
        }
        Value::Array(modes) => modes.iter().map(name).collect(),
        mode => vec![name(mode)],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Pools two tokens in the way that this config file specifies.
    fn pooled(config: Option<&str>) -> Result<Vec<f32>, String> {
        let folder = tempfile::tempdir().unwrap();
        if let Some(config) = config {
            fs::create_dir(folder.path().join("1_Pooling")).unwrap();
            fs::write(folder.path().join(POOLING_FILE), config).unwrap();
        }
        let tokens = ndarray::array![[1.0, 2.0], [3.0, 6.0]];
        let pooling = Pooling::read(folder.path()).map_err(|error| error.to_string())?;
        Ok(pooling.apply(&tokens))
    }

    #[test]
    fn the_mode_is_honoured_in_the_old_and_the_new_form() {
        for (config, vector) in [
            (Some(r#"{"pooling_mode": "cls"}"#), [1.0, 2.0]),
            (Some(r#"{"pooling_mode": ["cls"]}"#), [1.0, 2.0]),
            (Some(r#"{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}"#), [1.0, 2.0]),
            (Some(r#"{"pooling_mode": "mean", "include_prompt": true}"#), [2.0, 4.0]),
            (Some(r#"{"pooling_mode_mean_tokens": true, "include_prompt": true}"#), [2.0, 4.0]),
            (None, [2.0, 4.0]),
        ] {
            assert_eq!(pooled(config), Ok(vector.into()), "{config:?}");
        }
    }

    #[test]
    fn an_unknown_mode_or_a_broken_file_is_an_error() {
        for (config, words) in [
            (r#"{"pooling_mode": "lasttoken"}"#, "mode is `lasttoken`"),
            (r#"{"pooling_mode": ["cls", "mean"]}"#, "mode is `cls+mean`"),
            (r#"{"pooling_mode": 3}"#, "mode is `3`"),
            (r#"{"pooling_mode_max_tokens": true}"#, "mode is `max_tokens`"),
            ("{", "cannot be read"),
        ] {
            assert!(pooled(Some(config)).unwrap_err().contains(words), "{config}");
        }
    }
}
