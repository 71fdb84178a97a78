//! What search learns from the skills that people really use.
//!
//! Each conversation has a [`RequestTracker`], which works out which request a loaded skill answers. That request is
//! stored, without its secrets, as a *lesson*: an example of what the skill is for. [`Lessons`] indexes the stored
//! lessons separately for each *requester* (the local user, or one token), and every search consults that index.

mod lessons;
mod redact;
mod tracker;

pub use lessons::Lessons;
pub use redact::Redactor;
pub use tracker::{RequestTracker, Speaker};

/// The requester that stands for the user of this machine, also when they use the owner's token.
pub const LOCAL_USER: &str = "user";
