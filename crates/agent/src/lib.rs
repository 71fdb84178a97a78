//! The agent behind `jineng ask`, `jineng chat` and schedules with a prompt.
//!
//! A [`Conversation`] is a loop. It sends the history to a model, carries out the tool calls in the reply through a public
//! `Session`, and repeats until the model answers. `history.rs` shortens the history when it no longer fits the model's
//! context. `model` sends one request in the server's protocol, and retries it. Which server that is, is decided outside
//! this crate and passed in as a [`ModelServer`].
//!
//! This crate reaches skills only through `jineng-api`, which proves that the public API is enough to build an agent. Its
//! other two dependencies in jineng are plain utilities, for counting tokens and for HTTP.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod conversation;
mod history;
mod message;
mod model;
mod structured;
mod turn;

pub use conversation::{Conversation, MAX_STEPS};
pub use model::{ModelServer, Protocol, ask_once, ping};
pub use structured::json_in;
pub use turn::{CallMade, TokenUsage, Turn, TurnEvent};
