//! Running a program with only what it was given: bubblewrap where it works, else Landlock with seccomp.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod error;
mod group;
mod interpreter;
mod job;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod processes;
mod run;
mod settings;
mod supervise;

pub use error::{Error, Obstacle};
pub use group::Group;
pub use job::{Finished, Program, SandboxJob, WorkspaceAccess};
pub use run::{bubblewrap_obstacle, run};
pub use settings::{SandboxBackend, SandboxSettings};

pub use SandboxJob as Job; // OLD NAME
pub use SandboxSettings as Settings; // OLD NAME
pub use WorkspaceAccess as Area; // OLD NAME
