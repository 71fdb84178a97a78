//! What every user of the network shares: one executor, one way to build an HTTP client, and the address rules.
//!
//! Internal to jineng, with no stability promise: depend on the `jineng` crate instead.

mod address;
mod http;

use std::sync::LazyLock;

pub use address::{is_loopback, is_private, is_public};
pub use http::{body, client, client_for, decoded_path, describe, retry_after};

static EXECUTOR: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(2).thread_name("jineng-io").enable_all().build().expect("the system can start a thread")
});

/// Blocks until `future` is done. The operations are plain functions, and this is where they meet async libraries.
/// Unlike tokio's `block_on`, it works on any thread, including one of an embedding program's own executor.
pub fn wait<F: Future>(future: F) -> F::Output {
    let _inside = EXECUTOR.enter();
    futures_executor::block_on(tokio::task::coop::unconstrained(future))
}

/// Runs `future` in the background.
pub fn spawn(future: impl Future<Output = ()> + Send + 'static) -> tokio::task::AbortHandle {
    EXECUTOR.spawn(future).abort_handle()
}
