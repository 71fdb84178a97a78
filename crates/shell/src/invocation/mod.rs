//! What a command needs in order to run.
//!
//! For each invocation, `adapter` builds a `CommandCall` and runs the command's function on a thread of its own.
//! `streams` connects that thread to bashkit's pipes.

pub(crate) mod adapter;
pub(crate) mod call;
pub(crate) mod error;
pub(crate) mod streams;
