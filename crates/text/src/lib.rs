//! Text handling that the other crates share. This is the lowest crate, and it does no I/O.
//!
//! Text usually passes through three steps on its way from a file to a model. `decode` turns bytes into a string with
//! `\n` line endings. [`tokens`] counts the string's tokens with `vocabulary`, and cuts it to a budget. `markup`
//! escapes it, so that a model cannot mistake it for the XML around it.
//!
//! The other modules are independent. `phrase` builds parts of messages, `credential` recognises the names of secrets,
//! and `error_code` lists the stable error codes of all crates.
//!
//! This crate is internal to jineng and makes no stability promise. Depend on the `jineng` crate instead.

mod credential;
mod decode;
mod error_code;
mod file_list;
mod json;
mod markup;
mod phrase;
mod slots;
pub mod tokens;
mod vocabulary;

pub use credential::names_credential;
pub use decode::{Binary, Decoded, decode, parse_json};
pub use error_code::ErrorCode;
pub use file_list::{FileSummary, summarise_files};
pub use json::{json_bytes, one_or_many, write_json_line};
pub use markup::{escape, escape_attribute, neutralise};
pub use phrase::{clip, counted, nearest, one_line};
