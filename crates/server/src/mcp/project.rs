//! Finding the project of a client that starts its servers in the home folder, as VS Code does, by asking for its roots.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jineng_runtime::{Error, Session};
use rmcp::{Peer, RoleServer};

/// How long a client has to name its roots.
const PATIENCE: Duration = Duration::from_secs(10);

/// Opens a session like the first, in another project.
pub(super) type Reopen = Arc<dyn Fn(PathBuf) -> Result<Session, Error> + Send + Sync>;

/// A session in the client's first folder, if it has one and will say so.
#[allow(deprecated, reason = "clients of revision 2025-11-25 have no other way to say where they are")]
pub(super) async fn session_in(peer: &Peer<RoleServer>, reopen: Reopen) -> Option<Session> {
    peer.peer_info()?.capabilities.roots.as_ref()?;
    let listed = tokio::time::timeout(PATIENCE, peer.list_roots()).await.ok()?.ok()?;
    let folder = listed.roots.iter().find_map(|root| url::Url::parse(&root.uri).ok()?.to_file_path().ok())?;
    let opened = tokio::task::spawn_blocking(move || reopen(folder)).await.ok()?;
    opened.inspect_err(|error| tracing::warn!("the project's skills are not served: {}", error.message())).ok()
}
