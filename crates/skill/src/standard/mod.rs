//! The Agent Skills standard (agentskills.io): its rules, and any skill rewritten to meet them.

mod form;
mod rules;

pub use form::{Form, form};
pub use rules::check;

/// The longest `description`, in characters.
pub const MAX_DESCRIPTION: usize = 1024;
const MAX_COMPATIBILITY: usize = 500;
