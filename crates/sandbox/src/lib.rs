//! Runs a program with access to only what it was given. On Linux it uses bubblewrap if that works, and otherwise
//! Landlock with seccomp. On other systems, a program can run only without a sandbox.
//!
//! The caller describes the program and its access as a [`SandboxJob`] (`job`) and passes it to [`run()`].
//! `interpreter` finds Python, Node or bash, and builds the command line and the environment. `linux::select` chooses a
//! sandbox, and `linux::protected` finds the protected paths in the workspace. `linux::bubblewrap` or `linux::landlock`
//! then confines the command, with the seccomp filters from `linux::filter`.
//!
//! `supervise` starts the command in a process [`Group`] and collects its output. It stops the program if it exceeds a
//! limit of the [`SandboxSettings`], using the measurements from `processes`. The caller receives the result as
//! [`Finished`].
//!
//! This crate is internal to jineng and makes no stability promise. Depend on the `jineng` crate instead.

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
