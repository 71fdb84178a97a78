//! The tools that an embedding program adds.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use jineng_action::{CallContext, CallNeeds, Fault, Permission, Schema, ToolSpec};
use jineng_core::Error;
use jineng_library::Caller;
use serde_json::Value;

use crate::{CallingSession, RunSession};

type Function = dyn Fn(Value, &ToolContext<'_>) -> Result<Value, Box<dyn std::error::Error>> + Send + Sync;

/// A function of your program that skills can call, once they are granted `tool:NAME`. Its calls pass the same permission
/// check as any other tool's, and are recorded.
#[derive(Clone)]
pub struct Tool {
    spec: ToolSpec,
    function: Arc<Function>,
}

/// Tells a [`Tool`] who is calling it. A skill or a model cannot change any of these values.
pub struct ToolContext<'a> {
    call: &'a CallContext,
    session: &'a RunSession,
}

impl Tool {
    /// Creates a tool. `function` is called only with arguments that fit `schema`, which is a JSON Schema. Its error is
    /// shown to the script, and may reach a model.
    pub fn new(
        name: &str,
        description: &str,
        schema: Value,
        function: impl Fn(Value) -> Result<Value, Box<dyn std::error::Error>> + Send + Sync + 'static,
    ) -> Self {
        Self::with_context(name, description, schema, move |arguments, _| function(arguments))
    }

    /// Creates a tool as [`Self::new`] does, with a function that is also told who is calling.
    pub fn with_context(
        name: &str,
        description: &str,
        schema: Value,
        function: impl Fn(Value, &ToolContext<'_>) -> Result<Value, Box<dyn std::error::Error>> + Send + Sync + 'static,
    ) -> Self {
        let spec = ToolSpec {
            name: name.into(),
            description: description.into(),
            schema: Schema::new(schema),
            permissions: vec![Permission::Tool(name.into())],
            read_only: false,
            is_data: false,
            actions: &[],
        };
        Self { spec, function: Arc::new(function) }
    }

    /// Declares that the tool changes nothing, so that read-only skills may call it.
    #[must_use]
    pub fn read_only(mut self) -> Self {
        self.spec.read_only = true;
        self
    }
}

impl ToolContext<'_> {
    /// Returns the name of the skill that makes the call.
    pub fn skill(&self) -> &str {
        &self.call.actor().name
    }

    /// Returns whether a user or a model started the run.
    pub fn caller(&self) -> Caller {
        self.session.caller()
    }

    /// Returns the session's `${SESSION_ID}`.
    pub fn session_id(&self) -> &str {
        &self.session.identity.session_id
    }

    /// Returns the session's `${AGENT_ID}`.
    pub fn agent_id(&self) -> &str {
        &self.session.identity.agent_id
    }

    /// Returns the session's `${USER_ID}`.
    pub fn user_id(&self) -> &str {
        &self.session.identity.user_id
    }

    /// Returns how much time the run has left, or `None` if it has timed out or was cancelled. jineng cannot interrupt
    /// your function, so one that takes long should check this.
    pub fn time_left(&self) -> Option<Duration> {
        self.call.remaining().ok()
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tool").field(&self.spec.name).finish()
    }
}

impl fmt::Debug for ToolContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolContext").field("skill", &self.skill()).finish_non_exhaustive()
    }
}

/// Implements the internal trait, which would otherwise appear in the public type's documentation.
struct CustomTool(Tool);

impl jineng_action::GatedTool for CustomTool {
    fn spec(&self) -> &ToolSpec {
        &self.0.spec
    }

    fn access(&self, _: &Value) -> Result<CallNeeds, Fault> {
        Ok(CallNeeds {
            changes: !self.0.spec.read_only,
            ..CallNeeds::reading(Permission::Tool(self.0.spec.name.clone()))
        })
    }

    fn call(&self, arguments: Value, call: &CallContext) -> Result<Value, Fault> {
        call.require_declared(&self.0.spec.name)?;
        let context = ToolContext { call, session: CallingSession::of(call)?.session };
        (self.0.function)(arguments, &context).map_err(|error| Fault::failed(error.to_string(), ""))
    }
}

/// Checks the names of an embedding program's tools, and returns the tools in the form that an executor takes.
pub fn adapt_custom_tools(tools: Vec<Tool>) -> Result<Vec<Arc<dyn jineng_action::GatedTool>>, Error> {
    for (index, name) in tools.iter().map(|tool| &tool.spec.name).enumerate() {
        let is_plain =
            name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && jineng_action::canonical_name(name) == *name;
        let is_taken = tools[..index].iter().any(|earlier| earlier.spec.name == *name);
        if name.is_empty() || !is_plain || is_taken {
            let hint = "give each tool its own name, made of letters, digits and single underscores";
            return Err(Error::invalid(format!("`{name}` cannot name this tool"), hint));
        }
    }
    Ok(tools.into_iter().map(|tool| Arc::new(CustomTool(tool)) as _).collect())
}
