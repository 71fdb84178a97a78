//! The interface that every tool implements.

use serde_json::Value;

use crate::context::CallContext;
use crate::fault::Fault;
use crate::spec::{CallNeeds, FurtherNeeds, ToolSpec};

/// Something that a skill can call. Only [`CallContext`] calls it, and only after the gate has allowed the call.
pub trait GatedTool: Send + Sync {
    /// Returns the tool's name, description, schema and permissions.
    fn spec(&self) -> &ToolSpec;

    /// Returns what a call with these arguments needs. The arguments have already been validated.
    ///
    /// This must have no side effects, because it is also called for a call that a mock answers.
    fn access(&self, arguments: &Value) -> Result<CallNeeds, Fault>;

    /// Returns what else the call needs, so that the user can be asked for everything at once. This may read files. It is
    /// not called for a call that a mock answers.
    fn further_needs(&self, _arguments: &Value, _context: &CallContext) -> Result<FurtherNeeds, Fault> {
        Ok(FurtherNeeds::default())
    }

    /// Carries out the call.
    ///
    /// A need that only becomes known during the call, such as the host of a redirect, must be passed to
    /// [`CallContext::require`].
    fn call(&self, arguments: Value, context: &CallContext) -> Result<Value, Fault>;
}
