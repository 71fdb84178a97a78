//! Works with other agent programs, which are called clients here: Claude Code, Codex, Cursor and others.
//!
//! [`connect`] writes two things into a client's config. One is the MCP server, through which the client's model loads a
//! skill. The other is the hook, a command that the client runs on each prompt and after some tool calls.
//! [`answer_hook`] handles those events: it tells the model which skills fit a prompt, and counts the skills that are then
//! loaded. [`learn_from`] finds the same loads in a client's past transcripts. Both recognise a load with `calls.rs`.
//!
//! `dialect.rs` is the table of how the clients' hooks differ. The table of their folders and files is in `jineng-core`,
//! because the catalog and the protection of the workspace need it too.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod calls;
mod connect;
mod dialect;
mod hook;
mod transcripts;

pub use connect::{Connection, Launch, connect, disconnect, findings};
pub use hook::{HookEvent, answer_hook};
pub use transcripts::{ImportReport, learn_from};
