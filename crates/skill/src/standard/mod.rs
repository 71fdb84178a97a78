//! The Agent Skills standard (agentskills.io). [`check`] applies its rules, and [`form()`] rewrites a skill to meet
//! them.

mod blockcell;
mod form;
mod rules;

pub use form::{StandardForm, form};
pub use rules::check;

pub use crate::limits::MAX_DESCRIPTION;
