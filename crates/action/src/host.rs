//! The interface through which a run gets grants, skills and tools.

use std::any::Any;
use std::sync::Arc;

use crate::actor::Actor;
use crate::context::CallContext;
use crate::fault::Fault;
use crate::permission::Permission;
use crate::surroundings::Surroundings;
use crate::tool::GatedTool;

/// What a run needs from the program around it.
pub trait RunHost: Any {
    /// Returns the stored grants of a skill.
    fn grants(&self, actor: &Actor) -> Result<Vec<Permission>, Fault>;
    /// Stores a grant that the user has just agreed to.
    fn grant(&self, actor: &Actor, permission: &Permission) -> Result<(), Fault>;
    /// Returns another skill by name. Fails if whoever started the run is not allowed to use it.
    fn skill(&self, name: &str) -> Result<Arc<Actor>, Fault>;
    /// Returns what a bundled script of the skill may use. `mentions` is the text of the script and its arguments, which
    /// may name sibling skills.
    fn surroundings(&self, _actor: &Actor, _mentions: &str) -> Result<Surroundings, Fault> {
        Err(Fault::failed("bundled scripts run only within a session", ""))
    }
    /// Returns whether jineng itself has a tool of this name. Any other bare name may be a tool of an MCP server.
    fn has_tool(&self, name: &str) -> bool;
    /// Returns a tool by its full name. This may start an MCP server, so the caller checks the server's permission
    /// first.
    fn tool(&self, name: &str, context: &CallContext) -> Result<Arc<dyn GatedTool>, Fault>;
    /// Returns the values from the config that must never be shown.
    fn secrets(&self) -> &[String];
}
