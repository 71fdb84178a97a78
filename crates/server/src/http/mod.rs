//! The HTTP server: the API, chats, MCP at `/mcp`, the hub, and the dashboard.
//!
//! `listen.rs` accepts connections. Each request passes `middleware.rs`, which applies the checks in `guard.rs`, and then
//! reaches one of the `routes`. `api.rs` is the plumbing with which a route is declared.

mod api;
mod app;
mod body;
mod chat;
mod connections;
mod dashboard;
mod events;
mod guard;
mod listen;
mod markdown;
mod metrics;
mod middleware;
mod payload;
mod problem;
mod routes;

pub use listen::serve;
