//! The sandboxes, and the code that they share.

#[cfg(target_os = "linux")]
pub mod bubblewrap;
mod common;
#[cfg(target_os = "linux")]
mod filter;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod listener;
mod protected;
// It is compiled on Linux too, so that its profile can be tested there.
#[cfg_attr(target_os = "linux", allow(dead_code))]
mod seatbelt;
pub mod select;
