//! The Agent Skills standard (agentskills.io): its rules, and any skill rewritten to meet them.

mod blockcell;
mod form;
mod rules;

pub use form::{Form, form};
pub use rules::check;

/// The longest `description`, in characters.
pub const MAX_DESCRIPTION: usize = 1024;
pub(crate) const MAX_COMPATIBILITY: usize = 500;
