//! Text as a model receives it: decoded, measured in tokens, cut to a budget and safe inside markup.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod credential;
mod decode;
mod error_code;
mod markup;
mod phrase;
pub mod tokens;

pub use credential::names_credential;
pub use decode::{Binary, Decoded, decode, parse_json};
pub use error_code::ErrorCode;
pub use markup::{escape, escape_attribute, neutralise};
pub use phrase::{clip, counted, nearest, one_line};
