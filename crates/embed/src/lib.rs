//! The meaning of texts as vectors, from a local model or an endpoint, cached by content.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

#[cfg(feature = "local")]
mod download;
mod endpoint;
#[cfg(feature = "local")]
mod local;
#[cfg(feature = "local")]
mod pooling;
mod vectors;

use std::path::{Path, PathBuf};

pub use vectors::{Vector, Vectors};

/// Why there are no vectors, in words for the user.
pub type Error = Box<dyn std::error::Error + Send + Sync>;
/// Told what long work is doing.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

/// Which model.
#[derive(Clone, PartialEq, Eq)]
pub enum Choice {
    /// `owner/name` on Hugging Face.
    Published(String),
    /// A folder with a model's files.
    Folder(PathBuf),
    /// A model behind an OpenAI-compatible `/embeddings`.
    Served {
        /// The base address.
        url: url::Url,
        /// The model's name there.
        model: String,
        /// Its bearer token.
        key: Option<String>,
    },
}

/// A model that is ready.
pub struct Model {
    engine: Engine,
    /// Differs between any two models whose vectors differ.
    identity: String,
    /// The E5 family is trained with a word in front of each text.
    has_prefixes: bool,
}

enum Engine {
    #[cfg(feature = "local")]
    Local(Box<local::Local>),
    Served(endpoint::Endpoint),
}

impl Model {
    /// Loads it, first downloading it into `cache` if need be.
    #[cfg_attr(not(feature = "local"), allow(unused_variables))]
    pub fn open(choice: &Choice, cache: &Path, progress: Progress<'_>) -> Result<Self, Error> {
        match choice {
            Choice::Served { url, model, key } => {
                let engine = Engine::Served(endpoint::Endpoint::new(url, model, key.clone())?);
                Ok(Self { engine, identity: format!("{url} {model}"), has_prefixes: is_e5(model) })
            }
            #[cfg(feature = "local")]
            Choice::Published(name) => Self::load(name, &download::fetch(name, cache, progress)?, progress),
            #[cfg(feature = "local")]
            Choice::Folder(folder) => {
                Self::load(&folder.file_name().unwrap_or_default().to_string_lossy(), folder, progress)
            }
            #[cfg(not(feature = "local"))]
            _ => Err("this build has no `embeddings` feature, so it can use only an endpoint".into()),
        }
    }

    #[cfg(feature = "local")]
    fn load(name: &str, folder: &Path, progress: Progress<'_>) -> Result<Self, Error> {
        progress(&format!("loading {name}"));
        let local = local::Local::load(folder)?;
        let weights = folder.join(local::WEIGHTS).metadata()?;
        Ok(Self {
            identity: format!("{folder:?} {} {:?} {:?}", weights.len(), weights.modified().ok(), local.pooling),
            engine: Engine::Local(local.into()),
            has_prefixes: is_e5(name),
        })
    }

    /// The vector of a request.
    pub fn request(&self, text: &str) -> Result<Vector, Error> {
        self.embed(&[text], "query: ")?.pop().ok_or_else(|| "the model gave no vector".into())
    }

    fn embed(&self, texts: &[&str], prefix: &str) -> Result<Vec<Vector>, Error> {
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
            return Err("the model did not give one vector for each text".into());
        }
        Ok(rows.iter().map(|row| Vector::new(row)).collect())
    }
}

fn is_e5(name: &str) -> bool {
    name.to_lowercase().split(['/', '-', '_', ':']).any(|word| word == "e5")
}
