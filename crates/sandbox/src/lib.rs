//! Runs a program with access to only what it was given. On Linux it uses bubblewrap if that works, and otherwise
//! Landlock with seccomp. On macOS it uses Seatbelt. On other systems, a program can run only without a sandbox.
//!
//! The caller describes the program and its access as a [`SandboxJob`] (`job`) and passes it to [`run()`]. `prepare`
//! builds the command line and the environment, with Python or Node from `interpreter` and the skill's declared programs
//! from `programs`. `backend::select` chooses a sandbox, and `backend::protected` finds the protected paths in the
//! workspace. One of `backend::bubblewrap`, `backend::landlock` and `backend::seatbelt` then confines the command.
//!
//! `supervise` starts the command in a process [`Group`] and collects its output. It stops the program if it exceeds a
//! limit of the [`SandboxSettings`], using the measurements from `processes`. `results` then finds the files that the
//! program wrote, and the caller receives all of this as [`Finished`].
//!
//! This crate is internal to jineng and makes no stability promise. Depend on the `jineng` crate instead.

#[cfg(unix)]
mod backend;
mod error;
mod group;
mod interpreter;
mod job;
mod prepare;
#[cfg(target_os = "linux")]
mod processes;
mod programs;
mod results;
mod run;
mod settings;
mod supervise;

pub use error::{Error, Obstacle};
pub use group::Group;
pub use interpreter::{Interpreter, Language};
pub use job::{Finished, NetworkAccess, Program, Resources, SandboxJob, WorkspaceAccess};
pub use run::{bubblewrap_obstacle, run};
pub use settings::{SandboxBackend, SandboxSettings};
