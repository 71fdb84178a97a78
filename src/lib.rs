//! A runtime for [Agent Skills](https://agentskills.io): load a skill in any dialect, find the right one for a
//! request in English or Chinese, and show a model only what it needs.
//!
//! ```
//! use jineng::{Caller, Jineng, Lines};
//!
//! # fn main() -> Result<(), jineng::Error> {
//! let jineng = Jineng::builder().skills("examples/skills").open()?;
//! let session = jineng.session(Caller::Model);
//!
//! let found = session.search("write up the release notes", 5);
//! let skill = session.load(&found.matches[0].name, "v1.2.0")?;
//! assert!(skill.content.contains("v1.2.0"));
//!
//! let files = session.read(&skill.name, &skill.files, Lines::ALL)?;
//! assert!(files[0].text().is_some());
//! # Ok(())
//! # }
//! ```
//!
//! # Where to start
//!
//! [`Jineng`] is the library of skills. It also has what only a person may do: [`grant`](Jineng::grant) permissions and
//! [`install`](Jineng::install) skills. A [`Session`] is one conversation, in which a user or a model finds, reads and runs
//! skills.
//!
//! To build an agent, offer a model [`Session::tools`] and pass each of its calls to [`Session::call_tool`]. Use
//! [`Session::with_approver`] to ask the user for permissions, and [`Cancellation`] to stop a run. The repository's
//! `examples/agent_loop.rs` is a complete loop. To let skills call your own functions, see [`Builder::tool`].
//!
//! # From async code
//!
//! Every function here blocks, and none needs an async runtime. [`Jineng`] and [`Session`] are `Send`, `Sync` and cheap to
//! clone, so move a clone to a blocking thread. A thread cannot be aborted, so keep a [`CancelOnDrop`] in the future. The run
//! then stops if the future is dropped, as it is when an HTTP client disconnects or a timeout passes.
//!
//! ```
//! use jineng::{Cancellation, Session};
//! use serde_json::Value;
//!
//! async fn call_tool(session: &Session, name: String, arguments: Value) -> Result<String, tokio::task::JoinError> {
//!     let cancellation = Cancellation::new();
//!     let _guard = cancellation.cancel_on_drop();
//!     let session = session.clone().with_cancellation(cancellation);
//!     let result = tokio::task::spawn_blocking(move || session.call_tool(&name, arguments)).await?;
//!     Ok(result.map_or_else(|error| error.to_string(), |output| output.text))
//! }
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let home = tempfile::tempdir()?;
//! # let session = jineng::Jineng::builder().skills("examples/skills").home(home.path()).open()?.session(jineng::Caller::Model);
//! # let found = call_tool(&session, "search_skills".into(), serde_json::json!({"query": "release notes"})).await?;
//! # assert!(found.contains("release-notes"), "{found}");
//! # Ok(())
//! # }
//! ```
//!
//! An approver and a [`Tool`] are called on that blocking thread, so they can wait for async work with
//! `tokio::runtime::Handle::block_on`.
//!
//! # Stability
//!
//! What this crate exports is the whole public API. The `jineng-*` crates behind it are internal, as are items that
//! are hidden from these docs and the `schemars` implementations. The only other crates in it are `serde` and
//! `serde_json`. Use `default-features = false` to leave out the program, the server, the agent and local embedding
//! models; the `embeddings` feature brings the last back.

mod builder;
mod built_in;
mod handle;
mod install;
mod permissions;

pub use builder::Builder;
pub use handle::Jineng;
pub use install::{InstallOptions, Installed};
pub use jineng_api::{
    Answer, Approval, ApprovalRequest, Call, CallStatus, Caller, CancelOnDrop, Cancellation, Catalog, Content,
    Decision, Diagnostic, Error, ErrorCode, ErrorKind, Fallback, Fault, FileRead, Found, Image, Lines, Listing, Loaded,
    Log, Match, Metadata, Outcome, RunOptions, Session, Severity, SkillInfo, Source, Status, TOOL_INSTRUCTIONS, Tool,
    ToolContext, ToolDefinition, ToolError, ToolOutput, Verdict,
};
pub use permissions::Permissions;
