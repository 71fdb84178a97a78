//! Runs skills that act, and checks every side effect against the user's permissions.
//!
//! A run starts at [`perform`], with a skill (an [`Actor`]), a [`Task`] and [`RunSettings`]. The task runs the skill's
//! Rhai script or calls one tool. Either way, each tool call goes through the skill's [`CallContext`], which validates
//! the arguments, asks the tool what the call needs, passes those needs to the gate, and only then calls the tool or
//! its mock. The gate is the permission check: it compares a [`Need`] with what the skill declares and what the user
//! granted, and asks the user if it can. The run ends in an [`Outcome`], which lists every call, with secrets redacted.
//!
//! This crate defines no tools and stores nothing. It gets tools, grants and other skills from a [`RunHost`].
//!
//! Calls are recursive: a context runs a script or a tool, which calls back into the context. For that reason `host`,
//! `tool` and `script` both use `context` and are used by it.
//!
//! | To change | Open |
//! |---|---|
//! | The steps of a tool call, calls to other skills, or fallbacks | `context.rs` |
//! | Who is allowed what, or a denial's wording | `gate.rs`, then `permission.rs` and `actor.rs` |
//! | What the user is asked | `approver.rs` |
//! | The settings, the deadline or the record of a run | `run.rs` and `outcome.rs` |
//! | The interface of a tool | `tool.rs` and `spec.rs` |
//! | How arguments are converted and validated | `schema.rs` |
//! | How a tool makes HTTP requests | `http.rs` |
//! | What counts as a secret | `redact.rs` |
//! | Rhai: its functions, limits, errors and lints | `script/mod.rs` |
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod actor;
mod approver;
mod context;
mod fault;
mod gate;
mod host;
pub mod http;
mod image;
mod mocks;
mod outcome;
mod permission;
mod redact;
mod run;
mod schema;
mod script;
mod setting;
mod spec;
mod surroundings;
mod task;
mod tool;
mod tool_name;

pub use actor::Actor;
pub use approver::{Approver, Question, Verdict};
pub use context::CallContext;
pub use fault::Fault;
pub use host::RunHost;
pub use image::Image;
pub use mocks::{MockReply, Mocks, contains};
pub use outcome::{Approval, Call, CallStatus, Fallback, Log, Outcome};
pub use permission::{Need, Permission};
pub use redact::{REDACTED, credentials_in, redact, redact_by_name, redact_value};
pub use run::{ProgressListener, RunSettings};
pub use schema::Schema;
pub use script::{SCRIPT_FILE, Script};
pub use setting::Setting;
pub use spec::{CallNeeds, FurtherNeeds, ToolAction, ToolSpec};
pub use surroundings::Surroundings;
pub use task::{Task, perform};
pub use tool::GatedTool;
pub use tool_name::canonical_name;
