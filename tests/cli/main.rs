//! The `jineng` binary, run as a user runs it, in a home folder of its own.
#![allow(clippy::unwrap_used)]

mod commands;
mod mcp;
mod roots;
mod shell;
mod world;
