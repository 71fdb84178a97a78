//! Measures with a model whether a skill helps.
//!
//! `suite` reads a skill's cases. An [`Evaluation`] runs each of them in two *arms*: with the skill, and without it or with
//! an older version. One run of one case in one arm is a *trial*. `arm` gives each trial a library of its own, in which the
//! evals cannot be seen, and `trial` has the agent answer there. `grade` checks the answer, and passes sentences on to
//! `judge`. `results` stores each step as it ends, so that an evaluation can be resumed.
//!
//! `report` sums the trials up with the help of `statistics`, and `benchmark` and `page` write that as JSON and as HTML.
//! `edit` does all this in small for the approval of a model's edit.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod arm;
mod benchmark;
mod edit;
mod evaluation;
mod grade;
mod judge;
mod page;
mod plan;
mod report;
mod results;
mod statistics;
mod suite;
mod trial;
mod triggers;

pub use edit::compare_edit;
pub use evaluation::{Evaluation, Forecast};
pub use plan::EvalOptions;
pub use report::{ArmSummary, CaseSummary, Conclusion, EvalReport, TriggerSummary};
pub use suite::check_cases;
