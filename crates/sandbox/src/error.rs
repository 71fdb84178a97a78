//! The reasons why a program cannot be started.

use std::io;

/// Why a sandbox cannot be used.
#[derive(Debug, Clone)]
pub struct Obstacle {
    /// What is missing or forbidden.
    pub cause: String,
    /// What the user can do about it, if anything.
    pub remedy: Option<&'static str>,
}

/// Why a program did not start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No sandbox works on this machine.
    #[error("there is no sandbox on this machine: {}", .0.cause)]
    Unavailable(Obstacle),
    /// The sandbox that works on this machine cannot route a program's connections through a proxy.
    #[error("the sandbox cannot limit a script to certain hosts: {}", .0.cause)]
    CannotLimitHosts(Obstacle),
    /// No interpreter on this machine can run the script.
    #[error("{0}")]
    Interpreter(String),
    /// The operating system reported an error.
    #[error("the script cannot be started: {0}")]
    Io(#[from] io::Error),
}
