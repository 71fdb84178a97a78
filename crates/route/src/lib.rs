//! Text to terms, an index of them, and ranking. Knows documents, not files or skills.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod confidence;
mod document;
mod glossary;
mod index;
mod query;
mod rank;
mod segment;
mod similar;
mod terms;
mod typo;

pub use confidence::Confidence;
pub use document::Document;
pub use index::{Cache, Corpus, Index};
pub use query::Query;
pub use rank::Ranking;
pub use similar::near_duplicates;
pub use terms::{fold, is_ideograph};
