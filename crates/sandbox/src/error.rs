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
    /// No sandbox works here.
    #[error("there is no sandbox on this machine: {}", .0.cause)]
    Unavailable(Obstacle),
    /// Nothing here can run it.
    #[error("{0}")]
    Interpreter(String),
    /// From the system.
    #[error("the script cannot be started: {0}")]
    Io(#[from] io::Error),
}
