//! One skill as a value: parse it from any dialect, check it, render it. No I/O.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod convert;
mod diagnostic;
mod entries;
mod fields;
mod fix;
mod frontmatter;
pub mod lint;
mod model;
pub mod name;
mod parse;
mod render;
pub mod standard;
mod target;
mod yaml;

pub use convert::{Converted, convert};
pub use diagnostic::{Diagnostic, Severity, serialize_path};
pub use fix::fix;
pub use model::{Fallback, Requirements, Skill, System};
pub use parse::{CODEX_FILE, File, META_FILES, Parsed, Sidecar, Source, parse};
pub use render::{Context, TooLarge, join_arguments, render};
pub use target::Target;
