//! Tools from the MCP servers in the user's config. A server starts on first use, and again after it fails.

mod config;
mod connection;
mod stdio;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

pub use config::Server;
use jineng_action::{Access, Fault, Permission, Schema, Scope, Spec, Tool};
use jineng_text::clip;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use self::connection::Connection;

/// The running servers, shared by every run of one process.
#[derive(Default)]
pub struct Pool(Mutex<HashMap<String, Arc<Slot>>>);

/// One server's place. It has its own lock, so that one that is slow to start holds up no other.
type Slot = tokio::sync::Mutex<Option<Arc<Connection>>>;

impl Pool {
    /// The tools of a server. `go_on` says whether to keep waiting for it.
    pub fn tools(
        &self,
        name: &str,
        server: &Server,
        go_on: &dyn Fn() -> Result<(), Fault>,
    ) -> Result<Vec<Arc<dyn Tool>>, Fault> {
        let slot = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(name.into()).or_default().clone();
        let connect = async {
            let mut slot = slot.lock().await;
            if let Some(connection) = slot.as_ref().filter(|connection| connection.is_good_for(server)) {
                return Ok(connection.clone());
            }
            // The old process goes first, as it may hold a port or a lock.
            *slot = None;
            Ok(slot.insert(Arc::new(Connection::open(name, server).await?)).clone())
        };
        let connection = connection::patiently(connect, go_on)?;
        let specs = connection::patiently(async { Ok(connection.specs().await) }, go_on)?;
        Ok(specs
            .into_iter()
            .map(|spec| Arc::new(Remote { spec, connection: connection.clone() }) as Arc<dyn Tool>)
            .collect())
    }
}

struct Remote {
    spec: Spec,
    connection: Arc<Connection>,
}

fn spec(server_name: &str, server: &Server, tool: rmcp::model::Tool) -> Spec {
    let is_marked = tool.annotations.and_then(|hints| hints.read_only_hint) == Some(true);
    Spec {
        name: format!("{server_name}/{}", tool.name),
        description: clip(tool.description.as_deref().unwrap_or_default().trim(), 1_000).into_owned(),
        schema: Schema::new((*tool.input_schema).clone().into()),
        read_only: is_marked || server.read_only_tools.iter().any(|name| *name == tool.name),
        permissions: vec![Permission::Mcp(server_name.into(), Some(tool.name.into()))],
        is_data: false,
    }
}

impl Tool for Remote {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn access(&self, _: &Value) -> Result<Access, Fault> {
        Ok(Access {
            needs: self.spec.permissions.iter().cloned().map(Into::into).collect(),
            changes: !self.spec.read_only,
        })
    }

    fn call(&self, arguments: Value, scope: &Scope) -> Result<Value, Fault> {
        let bare = self.spec.name.split_once('/').map_or("", |(_, bare)| bare);
        let arguments = if let Value::Object(arguments) = arguments { arguments } else { Default::default() };
        value(connection::patiently(self.connection.call(bare, arguments), &|| scope.remaining().map(drop))?)
    }
}

/// The structured result if there is one; else the text, parsed if it is a JSON object or array.
fn value(result: CallToolResult) -> Result<Value, Fault> {
    let piece = |block: &ContentBlock| match json!(block) {
        block if block["text"].is_string() => block["text"].as_str().unwrap_or_default().to_owned(),
        block => match block["resource"]["text"].as_str().or(block["uri"].as_str()) {
            Some(text) => text.to_owned(),
            None => format!("[{} not shown]", block["type"].as_str().unwrap_or("content")),
        },
    };
    let text = result.content.iter().map(piece).collect::<Vec<_>>().join("\n");
    if result.is_error == Some(true) {
        return Err(Fault::failed(
            if text.is_empty() { "the tool failed, and gave no reason".into() } else { clip(&text, 3_000) },
            "",
        ));
    }
    let parsed = || serde_json::from_str::<Value>(&text).ok().filter(|value| value.is_object() || value.is_array());
    Ok(result.structured_content.or_else(parsed).unwrap_or_else(|| text.as_str().into()))
}
