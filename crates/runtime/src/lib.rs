//! Puts the parts of jineng together.
//!
//! [`Runtime::open`] creates the library, the executor and the hosting state, in that order. It also supplies what a lower
//! crate needs from a higher one: the executor gets the tools that write and schedule skills, and the scheduler gets the
//! agent. `model.rs` turns `[model]` in the config into a server for the agent, and `doctor.rs` collects every part's
//! report on itself.
//!
//! A runtime has no other operations. The CLI and the public API call those of the part that they need.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod check;
mod doctor;
#[cfg_attr(not(feature = "agent"), path = "no_model.rs")]
mod model;
mod runtime;

pub use check::check;
pub use doctor::{diagnose, ping_model};
#[cfg(feature = "agent")]
pub use model::ModelChoice;
pub use runtime::Runtime;
