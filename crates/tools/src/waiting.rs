//! Waits for async work on behalf of a run, which may be cancelled meanwhile.

use std::time::Duration;

use jineng_action::Fault;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Blocks until `work` is done, or until `keep_waiting` fails.
pub(crate) fn wait_cancellably<T>(
    work: impl Future<Output = Result<T, Fault>>,
    keep_waiting: &dyn Fn() -> Result<(), Fault>,
) -> Result<T, Fault> {
    jineng_net::wait(async {
        let mut work = std::pin::pin!(work);
        loop {
            match tokio::time::timeout(POLL_INTERVAL, &mut work).await {
                Ok(result) => return result,
                Err(_) => keep_waiting()?,
            }
        }
    })
}
