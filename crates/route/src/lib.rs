//! Text to terms, an index of them, and ranking. Knows documents, not files or skills.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod document;
mod index;
mod query;
mod rank;
mod terms;

pub use document::Document;
pub use index::Index;
pub use query::Query;
pub use rank::Ranking;
pub use terms::{fold, is_ideograph};
