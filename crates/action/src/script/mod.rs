//! SKILL.rhai scripts. Each is compiled once, and all of them run on one shared Rhai engine.
//!
//! `compiled` compiles and runs a script. `engine` sets up Rhai with the functions of `host` and `library`, which find
//! the current run through `frame`. `memory` and `stack` limit what a script can use. `error_checks` and `failures`
//! make a run fail if the script ignores a failed call. `explain` turns Rhai's errors into faults, and `lint` finds
//! mistakes without running the script.

mod compiled;
mod engine;
mod error_checks;
mod explain;
mod failures;
mod frame;
mod host;
mod library;
mod lint;
mod memory;
mod report;
mod stack;
mod usage;
mod value;

pub use compiled::{SCRIPT_FILE, Script};
