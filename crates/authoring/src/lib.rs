//! Everything that creates, checks or installs skills.
//!
//! [`scaffold`], [`convert`], [`pack`] and [`check`] work on files alone, and need no config.
//! [`audit`] lists what a skill's files say that it does. [`run_tests`] runs the tests
//! that a skill brings with it, offline, through a session of `jineng-execution`.
//!
//! An [`Installer`] turns a request into an [`InstallPlan`], which can be previewed and then applied. The plan knows
//! whether it is all-or-none, so the CLI, the public API and the `community_hub` tool behave alike. `jineng-package` does
//! the fetching and the changes on disk, and this crate ends the grants of a skill that is replaced.
//!
//! [`tools`] has the tools with which a skill, on behalf of a model, can write or install another skill. Each change needs
//! the `manage` permission, and the user's approval of that very change.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

pub mod audit;
mod check;
mod convert;
mod diff;
mod enable;
pub mod hubs;
mod install;
mod pack;
mod scaffold;
mod test;
pub mod tools;

pub use check::{CheckReport, TokenCost, check, fix};
pub use convert::{WrittenSkill, convert};
pub use enable::{built_in_group, set_enabled};
pub use install::{AddRequest, ChangeReview, Destination, InstallPlan, InstallReport, Installer, Maintenance};
pub use pack::{Packed, pack};
pub use scaffold::{Template, scaffold};
pub use test::{EVALS_FILE, RoutedTrigger, TestCase, TestReport, TestResult, route_triggers, run_tests, save_test};
