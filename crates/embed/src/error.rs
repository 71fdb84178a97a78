//! The error type of this crate.

/// The reason why a model could not be loaded or used. Its message is written for the user.
pub type Error = Box<dyn std::error::Error + Send + Sync>;
