//! Logs what each reload of the library found.

use std::collections::HashSet;
use std::sync::Arc;

use jineng_library::Snapshot;
use jineng_skill::Diagnostic;
use tokio::sync::watch;

/// Logs each skipped skill at the start, and each new diagnostic after that. It ends when the library is dropped.
pub(crate) async fn log_reloads(mut changes: watch::Receiver<Arc<Snapshot>>) {
    let mut known: Option<HashSet<String>> = None;
    loop {
        let snapshot = changes.borrow_and_update().clone();
        let is_new =
            |found: &&Diagnostic| known.as_ref().map_or(found.is_error(), |known| !known.contains(&found.to_string()));
        snapshot.diagnostics().iter().filter(is_new).for_each(|found| tracing::warn!("{found}"));
        tracing::info!("skills served: {}; `jineng list` shows them and any warnings", snapshot.active().len());
        known = Some(snapshot.diagnostics().iter().map(ToString::to_string).collect());
        if changes.changed().await.is_err() {
            return;
        }
    }
}
