//! The two Linux sandboxes, and the code that they share.

pub mod bubblewrap;
mod common;
mod filter;
mod landlock;
mod protected;
pub mod select;
