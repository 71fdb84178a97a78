//! The operations behind every door. The CLI, MCP and the Rust API only translate to and from these.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod acting;
#[cfg_attr(not(feature = "agent"), path = "agent/absent.rs")]
mod agent;
mod built_in;
mod clients;
mod config;
mod error;
mod hosting;
mod knowledge;
mod manage;
mod meaning;
mod operations;
mod places;
mod plugins;
mod runtime;
mod schedule;
pub mod served;
mod session;
pub mod toolbox;
mod usage;

pub use acting::Tool;
#[cfg(feature = "agent")]
pub use agent::{Conversation, Event, ModelChoice, Turn};
pub use built_in::BuiltIn;
pub use clients::{Connection, HookEvent, Imported, Launch};
pub use config::ServeConfig;
pub use error::{Error, ErrorKind};
pub use hosting::{Access, Agent, MAX_UPLOAD, Principal, Service, Token};
pub use jineng_action::{
    Approval, Approver, Call, CallStatus, Fallback, Fault, Log, Mocks, Outcome, Question, Spec, Task, Verdict,
};
pub use jineng_library::catalog::Catalog;
pub use jineng_library::{Caller, Decision, Found, Match, Status};
pub use jineng_package::in_words;
pub use jineng_package::install::{Action, Change, Drift, Step};
pub use jineng_package::{Candidate, Fetched};
pub use jineng_shell::{Answer, THREAD_NAME as SHELL_THREAD};
pub use jineng_skill::{Diagnostic, Severity, Target, join_arguments};
pub use jineng_store::{Grant, Revision};
pub use jineng_text::ErrorCode;
pub use operations::author::{Template, Written, convert, pack, scaffold};
pub use operations::check::{Cost, Report, check, fix};
pub use operations::doctor::{Finding, Health};
pub use operations::grant::{Revocation, Standing};
pub use operations::hub::build_hub;
pub use operations::inspect::{Detail, Prompt};
pub use operations::install::{Destination, Installer, Upkeep};
pub use operations::list::{Listing, Metadata, SkillInfo, locate};
pub use operations::load::Loaded;
pub use operations::read::{Content, FileRead, Lines};
pub use operations::run::RunOptions;
pub use operations::runs::Record;
pub use operations::shell::{Shell, ShellOptions};
pub use operations::test::{Case, TestReport};
pub use runtime::{Options, Runtime};
pub use schedule::{Plan, Schedule, When};
pub use session::{Attendance, Identity, Session};
pub use usage::{SkillUsage, Unmatched, Usage};
