//! One interface for local and remote embedding models.

use std::path::{Path, PathBuf};

use crate::endpoint;
use crate::error::Error;
use crate::progress::ProgressCallback;
use crate::vector::Vector;
#[cfg(feature = "local")]
use crate::{download, local};

/// Where an embedding model comes from.
#[derive(Clone, PartialEq, Eq)]
pub enum ModelSource {
    /// A model that is published on Hugging Face as `owner/name`.
    Published(String),
    /// A local folder that holds a model's files.
    Folder(PathBuf),
    /// A model behind an OpenAI-compatible `/embeddings` endpoint.
    Served {
        /// The base URL.
        url: url::Url,
        /// The model's name on that server.
        model: String,
        /// The API key, which is sent as a bearer token.
        key: Option<String>,
    },
}

/// A model that is loaded and ready to embed texts.
pub struct EmbeddingModel {
    engine: Engine,
    /// Identifies the model in the cache. Two models that give different vectors have different identities.
    pub(crate) identity: String,
    /// Whether each text needs a prefix such as `query: `. Models of the E5 family are trained with these prefixes.
    has_prefixes: bool,
}

enum Engine {
    #[cfg(feature = "local")]
    Local(Box<local::LocalModel>),
    Served(endpoint::Endpoint),
}

impl EmbeddingModel {
    /// Loads the model, after downloading it into `cache` if necessary.
    #[cfg_attr(not(feature = "local"), allow(unused_variables))]
    pub fn open(source: &ModelSource, cache: &Path, progress: ProgressCallback<'_>) -> Result<Self, Error> {
        match source {
            ModelSource::Served { url, model, key } => {
                let engine = Engine::Served(endpoint::Endpoint::new(url, model, key.clone())?);
                Ok(Self { engine, identity: format!("{url} {model}"), has_prefixes: is_e5(model) })
            }
            #[cfg(feature = "local")]
            ModelSource::Published(name) => Self::load(name, &download::fetch(name, cache, progress)?, progress),
            #[cfg(feature = "local")]
            ModelSource::Folder(folder) => {
                Self::load(&folder.file_name().unwrap_or_default().to_string_lossy(), folder, progress)
            }
            #[cfg(not(feature = "local"))]
            _ => Err("this build has no `embeddings` feature, so it can use only an endpoint".into()),
        }
    }

    #[cfg(feature = "local")]
    fn load(name: &str, folder: &Path, progress: ProgressCallback<'_>) -> Result<Self, Error> {
        progress(&format!("loading {name}"));
        let local = local::LocalModel::load(folder)?;
        let weights = folder.join(local::WEIGHTS_FILE).metadata()?;
        Ok(Self {
            identity: format!("{folder:?} {} {:?} {:?}", weights.len(), weights.modified().ok(), local.pooling),
            engine: Engine::Local(local.into()),
            has_prefixes: is_e5(name),
        })
    }

    /// Embeds a search request.
    pub fn request(&self, text: &str) -> Result<Vector, Error> {
        self.embed(&[text], "query: ")?.pop().ok_or_else(|| "the model returned no vector".into())
    }

    /// Embeds each text. `prefix` is used only if the model expects one.
    pub(crate) fn embed(&self, texts: &[&str], prefix: &str) -> Result<Vec<Vector>, Error> {
        let texts: Vec<String> = texts
            .iter()
            .map(|text| format!("{}{}", if self.has_prefixes { prefix } else { "" }, jineng_text::clip(text, 2_000)))
            .collect();
        let rows = match &self.engine {
            #[cfg(feature = "local")]
            Engine::Local(local) => local.embed(&texts),
            Engine::Served(endpoint) => endpoint.embed(&texts),
        }?;
        if rows.len() != texts.len() || rows.iter().any(|row| row.is_empty() || row.len() > usize::from(u16::MAX)) {
            return Err("the model did not return one vector for each text".into());
        }
        Ok(rows.iter().map(|row| Vector::new(row)).collect())
    }
}

fn is_e5(name: &str) -> bool {
    name.to_lowercase().split(['/', '-', '_', ':']).any(|word| word == "e5")
}
