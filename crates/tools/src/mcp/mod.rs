//! Tools from the MCP servers in the user's config. A server starts on first use, and again after it fails.
//!
//! `config` reads a server's entry, and `pool` holds one `connection` for each server. `stdio` runs a server that is a
//! child process. `tool` lets a run call the server's tools.

mod config;
mod connection;
mod pool;
mod stdio;
mod tool;

pub use config::McpServerConfig;
pub use pool::ServerPool;
