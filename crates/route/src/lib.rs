//! Text to terms, an index of them, and ranking. Knows documents, not files or skills.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod confidence;
mod document;
mod filler;
mod glossary;
mod history;
mod index;
mod negation;
mod query;
mod rank;
mod segment;
mod similar;
mod terms;
mod typo;

pub use confidence::Confidence;
pub use document::Document;
pub use history::{History, Likeness};
pub use index::{Cache, Corpus, Index};
pub use negation::split_negated;
pub use query::Query;
pub use rank::Ranking;
pub use similar::{Wording, near_duplicates};
pub use terms::{fold, is_ideograph};
