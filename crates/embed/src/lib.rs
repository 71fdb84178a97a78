//! Turns texts into embedding vectors, so that a search can compare them by meaning as well as by words.
//!
//! A [`ModelSource`] says which model to use, and `model` opens it as an [`EmbeddingModel`]. The model is either behind
//! an OpenAI-compatible server (`endpoint`) or runs in this process. The second kind needs the `local` feature:
//! `download` fetches its files, `weights` reads them, `local` runs the model with `bert` and `math`, and `pooling`
//! combines its output into one vector per text.
//!
//! `vector` quantises each result to one byte per dimension. The vectors of skills are stored on disk by `cache`, keyed
//! by the hash of their text, so an unchanged text is embedded only once. Search queries are not cached.
//!
//! This crate is internal to jineng and makes no stability promise. Depend on the `jineng` crate instead.

#[cfg(feature = "local")]
mod bert;
mod cache;
#[cfg(feature = "local")]
mod download;
mod endpoint;
mod error;
#[cfg(feature = "local")]
mod local;
#[cfg(feature = "local")]
mod math;
mod model;
#[cfg(feature = "local")]
mod pooling;
mod progress;
mod vector;
#[cfg(feature = "local")]
mod weights;

pub use cache::VectorCache;
pub use error::Error;
pub use model::{EmbeddingModel, ModelSource};
pub use progress::ProgressCallback;
pub use vector::Vector;
