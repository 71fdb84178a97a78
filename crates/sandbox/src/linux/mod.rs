//! The two sandboxes of Linux, and what they share.

pub mod bubblewrap;
mod common;
mod filter;
mod landlock;
mod select;
mod survey;
pub mod tree;

pub(crate) use select::run;
