//! Schedules, which run a skill at set times.
//!
//! `schedules.rs` adds, lists, changes and removes them, with what `problems.rs` finds wrong. `tool.rs` lets a model do
//! some of that with the user's approval. In a running server, `scheduler.rs` claims each one that is due or that
//! `on_request.rs` has asked for, and `run.rs` carries it out.

mod on_request;
mod plan;
mod problems;
mod run;
mod scheduler;
mod schedules;
mod tool;
mod when;

pub(crate) use on_request::run_now;
pub use plan::{PlanChange, Schedule, SchedulePlan, ScheduleProblem, ScheduleState};
pub(crate) use scheduler::Scheduler;
pub use schedules::Schedules;
pub use tool::ScheduleSkill;
pub use when::When;
