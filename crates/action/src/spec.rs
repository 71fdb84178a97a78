//! What a tool says about itself and about each call.

use serde::Serialize;
use serde_json::json;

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
    /// The values of the `action` argument, for a tool that does many things. A skill is shown only those that it uses.
    #[serde(skip)]
    pub actions: &'static [ToolAction],
}

/// The name of an action, and the names of the arguments that it takes, separated by spaces.
pub type ToolAction = (&'static str, &'static str);

impl ToolSpec {
    /// Returns the description, followed by each action with its arguments.
    pub fn description_with_actions(&self) -> String {
        let actions = self.actions.iter().map(|(name, arguments)| format!(" {name}({})", arguments.replace(' ', ", ")));
        actions.fold(self.description.clone(), |text, action| text + action.as_str())
    }

    /// Returns the tool with only the actions that `is_used` accepts, and only their arguments. Returns `None` if it
    /// accepts none.
    pub fn narrowed(&self, is_used: impl Fn(&str) -> bool) -> Option<Self> {
        let used = Vec::from_iter(self.actions.iter().filter(|(name, _)| is_used(name)));
        let mut schema = self.schema.json().clone();
        let properties = schema.get_mut("properties")?.as_object_mut().filter(|_| !used.is_empty())?;
        properties.retain(|name, _| {
            name == "action" || used.iter().any(|(_, arguments)| arguments.split(' ').any(|taken| taken == name))
        });
        properties.insert("action".into(), json!({"enum": Vec::from_iter(used.iter().map(|(name, _)| name))}));
        Some(Self { schema: Schema::new(schema), actions: &[], ..self.clone() })
    }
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
