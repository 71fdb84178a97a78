//! Tools from the MCP servers in the user's config. A server starts on first use, and again after it fails.
//!
//! `config` reads a server's entry, and `pool` holds one `connection` for each server. `stdio` runs a server that is a
//! child process. `tool` lets a run call the server's tools. `oauth` logs in to a remote server, and `failure` explains
//! what went wrong.

mod config;
mod connection;
mod failure;
mod oauth;
mod pool;
mod stdio;
mod tool;

pub use config::McpServerConfig;
pub use oauth::flow::{LoginDialog, log_in};
pub use oauth::store::LoginStore;
pub use pool::ServerPool;
