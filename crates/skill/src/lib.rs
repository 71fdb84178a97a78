//! One skill as a value: parse it from any dialect, check it, render it. No I/O.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod diagnostic;
mod fields;
mod frontmatter;
mod model;
pub mod name;
mod parse;
mod render;
pub mod standard;
mod yaml;

pub use diagnostic::{Diagnostic, Severity, serialize_path};
pub use model::{Fallback, Requirements, Skill};
pub use parse::{File, Parsed, Sidecar, Source, parse};
pub use render::{Context, TooLarge, join_arguments, render};
