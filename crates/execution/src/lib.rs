//! Runs skills within what the user has granted, and keeps a record of every run.
//!
//! [`Executor`] is the long-lived state. It owns the stored grants, the registry of tools and MCP servers, the compiled
//! scripts and the log of runs. It also has the operations that only a person may start: [`Executor::grant`],
//! [`Executor::revoke`] and [`Executor::set_up`].
//!
//! A [`RunSession`] is a `ReadSession` that can also make a skill act. [`RunSession::act`] resolves the skill, records
//! the start of the run, and hands it to `jineng-action`, which passes each tool call through the permission gate. The
//! gate asks for grants and tools through `host.rs`. A session has no public way to its executor, so code that is given
//! only a session cannot grant, install or schedule anything.
//!
//! [`model_tools`] presents a session's operations as the seven tools that a model can call. MCP, the agent and the
//! public API all use that one definition.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod cancellation;
mod custom_tool;
mod executor;
mod grants;
mod host;
mod login;
pub mod model_tools;
mod operations;
pub mod pinned;
mod protection;
mod record;
mod registry;
mod run_log;
mod script_result;
mod scripts;
mod session;
mod storage;
mod toolkit;

pub use cancellation::{CancelOnDrop, Cancellation};
pub use custom_tool::{Tool, ToolContext, adapt_custom_tools};
pub use executor::Executor;
pub use grants::Grants;
pub use host::CallingSession;
pub use jineng_environment::{InstallControl, SetupChoices, SetupState};
pub use jineng_tools::mcp::LoginDialog;
pub use operations::act::ActOptions;
pub use operations::context::SystemPrompt;
pub use operations::grant::{PermissionStatus, Revocation};
pub use operations::runs::RunFilter;
pub use operations::setup::SkillSetup;
pub use record::{RunRecord, ScheduledTime};
pub use registry::ToolRegistry;
pub use run_log::{RunLog, cut_short};
pub use script_result::{describe_kept_files, describe_script_result};
pub use scripts::read_script;
pub use session::{RunControl, RunObserver, RunSession, SessionPolicy};
pub use toolkit::Toolkit;
