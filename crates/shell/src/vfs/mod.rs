//! The virtual file system, which is all that the shell can see: a root folder that contains only the mounts.
//!
//! `filesystem` finds and lists files, `mount` keeps each path inside its folder, and `content` and `document` read
//! files. `version` tells whether a file has changed. `backend` offers the same files to bashkit's own commands.

pub(crate) mod backend;
pub(crate) mod content;
pub(crate) mod document;
pub(crate) mod error;
pub(crate) mod filesystem;
pub(crate) mod journal;
pub(crate) mod mount;
pub(crate) mod node;
pub(crate) mod path;
mod version;
