//! Parses, checks, converts and renders one skill. This crate does no I/O: callers pass in the bytes of the files.
//!
//! A [`SkillSource`] holds the files that define a skill: the *entry file* (`SKILL.md`) and its optional *sidecars*
//! (`meta.yaml` and `agents/openai.yaml`). [`parse()`] turns it into a [`Skill`] and a list of [`Diagnostic`]s. On the
//! way, `frontmatter` separates the YAML header from the body, `yaml` parses the header and repairs common mistakes,
//! and `fields` maps the keys of every dialect to the fields in `model`.
//!
//! Parsing is lenient. These modules then work on its result:
//!
//! - [`standard`] checks a skill strictly against the Agent Skills standard or a client's rules (`target`).
//! - [`lint`] finds invisible characters, credentials and references to other files.
//! - `fix` writes the parser's repairs back to the files, and `convert` rewrites them for another client. Both keep the
//!   author's comments by editing through `entries`.
//! - `needs` finds the other skills that it needs, and `rename` gives it another name.
//! - `render` fills placeholders such as `$ARGUMENTS` in the body.
//!
//! This crate is internal to jineng and makes no stability promise. Depend on the `jineng` crate instead.

mod convert;
mod diagnostic;
mod entries;
mod fields;
mod fix;
mod frontmatter;
mod limits;
pub mod lint;
mod model;
pub mod name;
mod needs;
mod parse;
mod plugin;
mod rename;
mod render;
mod source;
pub mod standard;
mod target;
mod text;
mod yaml;

pub use convert::{Converted, convert};
pub use diagnostic::{Diagnostic, Severity, serialize_path};
pub use fix::fix;
pub use model::{FallbackRule, Requirements, Skill, System};
pub use needs::{NeedField, SkillNeed};
pub use parse::{ParsedSkill, parse};
pub use plugin::plugin_folders;
pub use rename::{rename_entry_file, rename_sidecar};
pub use render::{RenderContext, TooLarge, join_arguments, render};
pub use source::{CODEX_FILE, META_FILES, Sidecar, SkillSource, SourceFile};
pub use target::TargetDialect;
pub use text::StoredText;
