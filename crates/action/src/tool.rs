//! What a tool is.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::Value;

use crate::{Fault, Need, Permission, Schema, Scope};

/// Something that a skill can call. Only [`Scope`] calls it, once the gate has let the call through.
pub trait Tool: Send + Sync {
    /// What it is.
    fn spec(&self) -> &Spec;

    /// What a call with these valid arguments requires. It has no effect, and is asked of a mocked call too.
    fn access(&self, arguments: &Value) -> Result<Access, Fault>;

    /// Carries the call out. What turns out to be needed only now, such as a redirect's host, is asked of `scope`.
    fn call(&self, arguments: Value, scope: &Scope) -> Result<Value, Fault>;
}

/// A tool as people and models see it.
#[derive(Debug, Clone, Serialize)]
pub struct Spec {
    /// `web_fetch`, or `server/tool` for a tool of an MCP server.
    pub name: String,
    /// What it does and returns.
    pub description: String,
    /// Its arguments.
    pub schema: Schema,
    /// What it needs in general. A call may do with less, such as one host.
    pub permissions: Vec<Permission>,
    /// No call of it changes anything.
    pub read_only: bool,
    /// It only reads from hosts that its caller cannot choose.
    #[serde(skip)]
    pub is_data: bool,
}

/// What one call requires.
#[derive(Debug, Clone, Default)]
pub struct Access {
    /// All of these.
    pub needs: Vec<Need>,
    /// Whether it may change something.
    pub changes: bool,
}

impl Access {
    /// A call that changes nothing.
    pub fn reading(need: impl Into<Need>) -> Self {
        Self { needs: vec![need.into()], changes: false }
    }

    /// A call that may change something.
    pub fn changing(need: impl Into<Need>) -> Self {
        Self { needs: vec![need.into()], changes: true }
    }
}

/// One name for each way in which dialects write a tool. An MCP tool becomes `server/tool`.
pub fn canonical_name(name: &str) -> Cow<'_, str> {
    let name = name.trim();
    let (bare, is_mcp) = match name.strip_prefix("mcp__").or_else(|| name.strip_prefix("mcp:")) {
        Some(bare) => (bare, true),
        None => (name, false),
    };
    match bare.split_once("__") {
        _ if bare == "Bash" || bare.starts_with("Bash(") => "exec".into(),
        _ if bare == "message" && !is_mcp => "notification".into(),
        _ if bare.contains('/') => bare.into(),
        Some((server, tool)) => format!("{server}/{tool}").into(),
        None if is_mcp => format!("{bare}/*").into(),
        None => bare.into(),
    }
}
