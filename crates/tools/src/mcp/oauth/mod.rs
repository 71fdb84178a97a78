//! Logins to remote servers with OAuth. rmcp speaks the protocol, and this module stores and uses what it obtains.
//!
//! `flow` performs a login with the entry's `settings`, and `callback` receives the browser's answer. `store` keeps the
//! tokens in a file. `tokens` reads that file for each request and refreshes it, and `client` puts the token on the
//! request. Every request to an authorization server goes through `provider`.

mod callback;
pub(super) mod client;
pub(super) mod flow;
mod provider;
pub(super) mod settings;
pub(super) mod store;
pub(super) mod tokens;
