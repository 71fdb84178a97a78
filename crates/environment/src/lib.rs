//! Works out which Python and Node packages a skill's scripts need, and installs them where only that skill uses them.
//!
//! `discover` reads a skill's files and returns its [`Requirement`]s, each with the place where it was found.
//! [`Environments::plan`] compares them with what is installed and returns a [`SetupPlan`], which a person is shown. After
//! their yes, [`Environments::install`] runs uv or pip, and npm, in the sandbox (`install`). A script's run then calls
//! [`Environments::open`] to get the interpreters that see those packages.
//!
//! `store` keeps the environments on disk. Each is named by a hash of its requirements and interpreters, so skills with
//! equal needs share one. A small file for each skill says which environment its user approved.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod credentials;
mod discover;
mod environments;
mod error;
mod host;
mod install;
mod plan;
mod requirement;
mod store;

pub use discover::package_of_module;
pub use environments::{Environments, OpenEnvironment, SkillLocation};
pub use error::Error;
pub use install::InstallControl;
pub use plan::{SetupChoices, SetupPlan, SetupState};
pub use requirement::{Ecosystem, Requirement};
pub use store::Pruned;
