//! What a tool says about itself and about each call.

use serde::Serialize;

use crate::permission::{Need, Permission};
use crate::schema::Schema;

/// The description of a tool that users and models see.
#[derive(Debug, Clone, Serialize)]
pub struct ToolSpec {
    /// The tool's name, such as `web_fetch`, or `server/tool` for a tool of an MCP server.
    pub name: String,
    /// What the tool does and returns.
    pub description: String,
    /// The JSON Schema of the tool's arguments.
    pub schema: Schema,
    /// The permissions that cover any call of the tool. One call may need less, such as a single host.
    pub permissions: Vec<Permission>,
    /// Whether every call of the tool is free of side effects.
    pub read_only: bool,
    /// Whether this is a data tool: one that only reads, from hosts that its caller cannot choose.
    #[serde(skip)]
    pub is_data: bool,
}

/// What one tool call needs in order to pass the gate.
#[derive(Debug, Clone, Default)]
pub struct CallNeeds {
    /// The needs of the call. All of them must be met.
    pub needs: Vec<Need>,
    /// Whether the call may change something, which a read-only skill is not allowed to do.
    pub changes: bool,
}

/// What a call needs because of the skill that makes it, in addition to its [`CallNeeds`].
#[derive(Debug, Clone, Default)]
pub struct FurtherNeeds {
    /// The call is denied without these.
    pub required: Vec<Permission>,
    /// The call can do without these, but the user is offered them if they have to be asked anyway.
    pub useful: Vec<Permission>,
    /// Why the required permissions are needed and how to do without them, as the end of a denial's hint.
    pub advice: String,
}

impl CallNeeds {
    /// Describes a call that has one need and changes nothing.
    pub fn reading(need: impl Into<Need>) -> Self {
        Self { needs: vec![need.into()], changes: false }
    }

    /// Describes a call that has one need and may change something.
    pub fn changing(need: impl Into<Need>) -> Self {
        Self { needs: vec![need.into()], changes: true }
    }
}
