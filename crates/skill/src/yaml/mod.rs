//! Reads and writes YAML. `strict` parses valid YAML into the tree that `node` defines, `repair` recovers from common
//! mistakes, and `write` turns a tree back into text.

mod node;
mod repair;
mod strict;
mod subset;
mod write;

pub(crate) use node::{YamlNode, YamlPair, same_key};
pub(crate) use repair::{LenientYaml, read};
pub(crate) use strict::YamlError;
pub(crate) use subset::first_unsupported;
pub(crate) use write::{is_unambiguous_text, quoted, write};
