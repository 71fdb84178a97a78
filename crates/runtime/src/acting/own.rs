//! Tools that an embedding program adds.

use std::fmt;
use std::sync::Arc;

use jineng_action::{Access, Fault, Permission, Schema, Scope, Spec};
use serde_json::Value;

use crate::Error;

type Function = dyn Fn(Value) -> Result<Value, Box<dyn std::error::Error>> + Send + Sync;

/// A function of your program that skills can call, once they are granted `tool:NAME`. Its calls pass the same gate as
/// any other tool's, and are recorded.
#[derive(Clone)]
pub struct Tool {
    spec: Spec,
    function: Arc<Function>,
}

impl Tool {
    /// `function` is given only arguments that fit `schema`, which is a JSON Schema. Its error is shown to the script,
    /// and may reach a model.
    pub fn new(
        name: &str,
        description: &str,
        schema: Value,
        function: impl Fn(Value) -> Result<Value, Box<dyn std::error::Error>> + Send + Sync + 'static,
    ) -> Self {
        let spec = Spec {
            name: name.into(),
            description: description.into(),
            schema: Schema::new(schema),
            permissions: vec![Permission::Tool(name.into())],
            read_only: false,
            is_data: false,
        };
        Self { spec, function: Arc::new(function) }
    }

    /// Promises that it changes nothing, so that read-only skills may call it.
    #[must_use]
    pub fn read_only(mut self) -> Self {
        self.spec.read_only = true;
        self
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tool").field(&self.spec.name).finish()
    }
}

/// Keeps the internal trait out of the public type's documentation.
struct Own(Tool);

impl jineng_action::Tool for Own {
    fn spec(&self) -> &Spec {
        &self.0.spec
    }

    fn access(&self, _: &Value) -> Result<Access, Fault> {
        Ok(Access { changes: !self.0.spec.read_only, ..Access::reading(Permission::Tool(self.0.spec.name.clone())) })
    }

    fn call(&self, arguments: Value, scope: &Scope) -> Result<Value, Fault> {
        scope.require_declared(&self.0.spec.name)?;
        (self.0.function)(arguments).map_err(|error| Fault::failed(error.to_string(), ""))
    }
}

/// They come before jineng's own, so that a name that a later jineng takes still means the program's tool.
pub(crate) fn adopt(tools: Vec<Tool>) -> Result<Vec<Arc<dyn jineng_action::Tool>>, Error> {
    for (at, name) in tools.iter().map(|tool| &tool.spec.name).enumerate() {
        let is_plain =
            name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && jineng_action::canonical_name(name) == *name;
        if name.is_empty() || !is_plain || tools[..at].iter().any(|earlier| earlier.spec.name == *name) {
            return Err(Error::invalid(
                format!("`{name}` cannot name this tool"),
                "give each its own name, of letters, digits and single underscores",
            ));
        }
    }
    Ok(tools.into_iter().map(|tool| Arc::new(Own(tool)) as _).collect())
}
