//! The part of the public API that one conversation needs: [`Session`], and the types that it takes and returns.
//!
//! The `jineng` crate re-exports all of this, and adds the `Jineng` handle that opens a library and starts sessions. It is
//! a crate of its own so that jineng's agent can be written on the public API alone: `jineng-agent` depends on this crate,
//! and on none of the crates behind it. [`Session`] holds no logic. Each method calls one operation of `jineng-core` or
//! `jineng-execution`.
//!
//! Everything that is exported here must keep working in later releases, but only through the `jineng` crate. Depend on
//! that crate instead of this one.

mod approval;
mod options;
mod session;

pub use approval::ApprovalRequest;
pub use jineng_action::{Approval, Call, CallStatus, Fallback, Fault, Image, Log, Outcome, Verdict};
pub use jineng_core::{Content, Error, ErrorKind, FileRead, Lines, Listing, Loaded, Metadata, SkillInfo};
pub use jineng_execution::model_tools::{Source, TOOL_INSTRUCTIONS, ToolDefinition, ToolError, ToolOutput};
pub use jineng_execution::{CancelOnDrop, Cancellation, Tool, ToolContext};
pub use jineng_library::catalog::Catalog;
pub use jineng_library::{Caller, Decision, Found, Match, Status};
pub use jineng_shell::Answer;
pub use jineng_skill::{Diagnostic, Severity};
pub use jineng_text::ErrorCode;
pub use options::RunOptions;
pub use session::Session;
