//! Schedules, which run a skill at set times.
//!
//! `schedules.rs` adds, lists and removes them, and `tool.rs` lets a model do that with the user's approval. In a running
//! server, `scheduler.rs` claims each one that is due, and `run.rs` carries it out.

mod plan;
mod run;
mod scheduler;
mod schedules;
mod tool;
mod when;

pub use plan::{Schedule, SchedulePlan};
pub(crate) use scheduler::Scheduler;
pub use schedules::{PromptRunner, Schedules};
pub use tool::ScheduleSkill;
pub use when::When;
