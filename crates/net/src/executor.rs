//! The shared tokio runtime, which lets synchronous code call async libraries.

use std::sync::LazyLock;

static EXECUTOR: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(2).thread_name("jineng-io").enable_all().build().expect("the system can start a thread")
});

/// Blocks until `future` completes. jineng's operations are synchronous, and call async libraries through this.
///
/// Unlike tokio's `block_on`, it works on any thread, including a worker thread of the async runtime of a program that
/// embeds jineng.
pub fn wait<F: Future>(future: F) -> F::Output {
    let _inside = EXECUTOR.enter();
    futures_executor::block_on(tokio::task::coop::unconstrained(future))
}

/// Runs `future` in the background.
pub fn spawn(future: impl Future<Output = ()> + Send + 'static) -> tokio::task::AbortHandle {
    EXECUTOR.spawn(future).abort_handle()
}
