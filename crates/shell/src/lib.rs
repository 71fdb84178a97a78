//! A read-only bash over mounted folders. It starts no process, has no network, and knows nothing of skills.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod commands;
mod help;
mod interpreter;
mod pattern;
mod shell;
mod vfs;

pub use shell::{Answer, Settings, Shell, THREAD_NAME};
pub use vfs::{Hides, Mount, UnknownEncoding};
