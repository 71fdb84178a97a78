//! The network-facing doors onto the runtime. They translate, and decide nothing.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

pub mod http;
pub mod mcp;
