//! The network interfaces: MCP, the HTTP API and the dashboard. They translate requests into operations of the crates
//! below, and decide nothing about skills or permissions themselves.
//!
//! [`mcp`] serves one session on standard input and output. [`http`] serves many: each request passes the guard, which
//! finds its token, and gets a session that is limited to what that token may see and do. Only the routes that are
//! declared with `add_admin` are given an admin's operations. `/mcp` hands the same kind of session to [`mcp`].
//!
//! The dashboard is plain JavaScript in `dashboard/`. It has no build step, and uses only the public routes.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

pub mod http;
pub mod mcp;
mod reload_log;
