//! Finds the project of a client that starts its servers in the home folder, as VS Code does, by asking for its roots.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jineng_core::Error;
use jineng_execution::RunSession;
use rmcp::{Peer, RoleServer};

/// How long a client has to name its roots.
const ROOTS_TIMEOUT: Duration = Duration::from_secs(10);

/// Opens a session like the first, in another project.
pub type Reopen = Arc<dyn Fn(PathBuf) -> Result<RunSession, Error> + Send + Sync>;

/// Returns a session in the client's first root folder, if the client reports one.
#[allow(deprecated, reason = "clients of revision 2025-11-25 have no other way to say where they are")]
pub(super) async fn session_in(peer: &Peer<RoleServer>, reopen: Reopen) -> Option<RunSession> {
    peer.peer_info()?.capabilities.roots.as_ref()?;
    let listed = tokio::time::timeout(ROOTS_TIMEOUT, peer.list_roots()).await.ok()?.ok()?;
    let folder = listed.roots.iter().find_map(|root| url::Url::parse(&root.uri).ok()?.to_file_path().ok())?;
    let opened = tokio::task::spawn_blocking(move || reopen(folder)).await.ok()?;
    opened.inspect_err(|error| tracing::warn!("the project's skills are not served: {}", error.message())).ok()
}
