//! The two sandboxes of Linux, and what they share.

pub mod bubblewrap;
mod common;
mod filter;
mod landlock;
pub mod select;
mod survey;
