//! Network code that the other crates share.
//!
//! A caller builds a client with `http`, which sets the proxy, timeout and redirect policy. jineng's operations are
//! synchronous, so the caller then runs the request with [`wait`], on the one shared runtime in `executor`. `http` also
//! reads the response within a size limit, and describes errors without revealing the URL.
//!
//! `address` tells public addresses from local and private ones. This crate only classifies them: each caller decides
//! which addresses it allows.
//!
//! This crate is internal to jineng and makes no stability promise. Depend on the `jineng` crate instead.

mod address;
mod executor;
mod http;

pub use address::{is_loopback, is_private, is_public};
pub use executor::{spawn, wait};
pub use http::{body, client, client_for, decoded_path, describe, retry_after};
