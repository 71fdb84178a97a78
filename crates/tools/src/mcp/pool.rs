//! Starts each server on first use, and shares the connection between runs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use jineng_action::{Fault, GatedTool};

use super::config::McpServerConfig;
use super::connection::McpConnection;
use super::oauth::store::LoginStore;
use super::oauth::tokens::TokenSource;
use super::tool::RemoteTool;
use crate::waiting::wait_cancellably;

/// The running servers, shared by every run of one process.
#[derive(Default)]
pub struct ServerPool {
    slots: Mutex<HashMap<String, Arc<ServerSlot>>>,
    logins: Option<LoginStore>,
}

/// The connection to one server, if any. Each has its own lock, so a server that starts slowly delays no other.
type ServerSlot = tokio::sync::Mutex<Option<Arc<McpConnection>>>;

impl ServerPool {
    /// Returns a pool that uses these logins for remote servers.
    pub fn new(logins: LoginStore) -> Self {
        Self { slots: Mutex::default(), logins: Some(logins) }
    }

    /// Returns the tools of a server, and starts it if necessary. Gives up as soon as `keep_waiting` fails.
    pub fn tools(
        &self,
        name: &str,
        server: &McpServerConfig,
        keep_waiting: &dyn Fn() -> Result<(), Fault>,
    ) -> Result<Vec<Arc<dyn GatedTool>>, Fault> {
        let slot = self.slots.lock().unwrap_or_else(PoisonError::into_inner).entry(name.into()).or_default().clone();
        let connect = async {
            let mut slot = slot.lock().await;
            if let Some(connection) = slot.as_ref().filter(|connection| connection.is_usable_for(server)) {
                return Ok(connection.clone());
            }
            // Stop the old process first, because it may hold a port or a lock.
            *slot = None;
            let tokens = self.logins.as_ref().and_then(|logins| TokenSource::open(logins, name, server));
            Ok(slot.insert(Arc::new(McpConnection::open(name, server, tokens.map(Arc::new)).await?)).clone())
        };
        let connection = wait_cancellably(connect, keep_waiting)?;
        let specs = wait_cancellably(async { Ok(connection.specs().await) }, keep_waiting)?;
        Ok(specs
            .into_iter()
            .map(|spec| Arc::new(RemoteTool { spec, connection: connection.clone() }) as Arc<dyn GatedTool>)
            .collect())
    }
}
