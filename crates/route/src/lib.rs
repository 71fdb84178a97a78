//! Ranks documents against a request in English or Chinese. This crate knows nothing about files or skills: a document
//! is a title, a summary and a body.
//!
//! To index a document, `terms` splits its text into terms, `glossary` adds English translations of Chinese words, and
//! `negation` sets aside what the document says it is not for. `document` gives each term a weight. `segment` packs a
//! few thousand documents into an inverted index, and `index` combines the segments and reuses unchanged ones.
//!
//! To search, `query` splits the request in the same way, adds synonyms, and drops the words that `filler` marks as
//! meaningless. `rank` scores every document, and uses `typo` for words that no document contains. `history` adjusts
//! the scores from earlier requests, and `confidence` estimates how likely the best match is to be right. Separately,
//! `similar` finds texts that are near-duplicates, and `passage` analyses text for the knowledge shell's own index.
//!
//! Callers identify a document by its *position* in the list that they indexed. Internally, documents are ordered by
//! segment and language, and a place in that order is called a *slot*.
//!
//! This crate is internal to jineng and makes no stability promise. Depend on the `jineng` crate instead.

mod confidence;
mod document;
mod filler;
mod glossary;
mod history;
mod index;
mod negation;
mod passage;
mod query;
mod rank;
mod segment;
mod similar;
mod terms;
mod typo;

pub use confidence::Confidence;
pub use document::SearchDocument;
pub use history::{HistoryMatch, RequestHistory};
pub use index::{Corpus, Index, SegmentCache};
pub use negation::split_negated;
pub use passage::{SoughtTerm, passage_analysis_version, passage_terms, sought_terms};
pub use query::AnalysedQuery;
pub use rank::Ranking;
pub use similar::{TermSet, near_duplicates};
pub use terms::{fold, is_ideograph};
