//! Skills that act: the gate through which every side effect passes, the [`Tool`] trait, and Rhai.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod actor;
mod fault;
mod gate;
pub mod http;
mod mocks;
mod outcome;
mod permission;
mod redact;
mod run;
mod schema;
mod scope;
mod script;
mod setting;
mod tool;

pub use actor::Actor;
pub use fault::Fault;
pub use gate::{Approver, Question, Verdict};
pub use mocks::{Mocks, Reply, contains};
pub use outcome::{Approval, Call, CallStatus, Fallback, Log, Outcome};
pub use permission::{Need, Permission};
pub use redact::{REDACTED, by_name as redact_by_name, redact};
pub use run::{Host, Options, Task, perform};
pub use schema::Schema;
pub use scope::Scope;
pub use script::{SCRIPT_FILE, Script};
pub use setting::Setting;
pub use tool::{Access, Spec, Tool, canonical_name};
