//! The tools that a model can call. Each is defined once, whichever protocol carries it.
//!
//! The list is the same whatever is installed, so a library of any size costs the same context. To add a tool, implement
//! `ModelTool` in a file of its own and add it to `TOOLS` below.

mod arguments;
mod call_tool;
mod definition;
mod load;
mod read;
mod report;
mod run_script;
mod run_skill;
mod search;
mod shell;

pub use definition::{Source, ToolDefinition, ToolError, ToolOutput};
use jineng_core::Error;
use jineng_library::Caller;
use jineng_text::clip;
use jineng_tools::schema_of;
use serde_json::Value;

use self::definition::ModelTool;
use crate::RunSession;

/// What to tell a model about jineng's tools as a whole. Put it in the system prompt.
pub const TOOL_INSTRUCTIONS: &str = "Before you start a task that may have a known procedure, format or domain (documents, \
    data, code review, finance, a company's own workflow), call search_skills with the user's request, in any \
    language. A skill is a set of instructions that the user installed for such a task. If one fits, call load_skill \
    and follow it; read its files only when it sends you to them. If none fits, carry on without.";

const TOOLS: &[RegisteredTool] = &[
    register::<search::SearchSkills>(),
    register::<load::LoadSkill>(),
    register::<read::ReadSkillFiles>(),
    register::<shell::RunShell>(),
    register::<run_skill::RunSkill>(),
    register::<run_script::RunScript>(),
    register::<call_tool::CallTool>(),
];

struct RegisteredTool {
    name: &'static str,
    is_slow: bool,
    define: fn(&RunSession) -> ToolDefinition,
    call: fn(&RunSession, Value) -> Result<ToolOutput, ToolError>,
}

/// Returns the definition of every tool.
pub fn definitions(session: &RunSession) -> Vec<ToolDefinition> {
    let session = session.acting_as(Caller::Model);
    TOOLS.iter().map(|tool| (tool.define)(&session)).collect()
}

/// Returns whether there is a tool with this name.
pub fn exists(name: &str) -> bool {
    TOOLS.iter().any(|tool| tool.name == name)
}

/// Returns whether a call of this tool may hold its thread for seconds.
pub fn may_take_long(name: &str) -> bool {
    TOOLS.iter().any(|tool| tool.name == name && tool.is_slow)
}

/// Calls a tool on behalf of a model, and returns what to give the model.
pub fn call(session: &RunSession, name: &str, arguments: Value) -> Result<ToolOutput, ToolError> {
    if !arguments.is_object() {
        return Err(ToolError(format!("the arguments are not a JSON object: {}", clip(&arguments.to_string(), 200))));
    }
    let tool = TOOLS.iter().find(|tool| tool.name == name).ok_or_else(|| {
        let names = Vec::from_iter(TOOLS.iter().map(|tool| tool.name)).join(", ");
        Error::invalid(format!("no tool is named `{}`", clip(name, 100)), format!("the tools are {names}"))
    })?;
    (tool.call)(&session.acting_as(Caller::Model), arguments)
}

const fn register<T: ModelTool>() -> RegisteredTool {
    RegisteredTool {
        name: T::NAME,
        is_slow: T::IS_SLOW,
        define: |session| ToolDefinition {
            name: T::NAME,
            description: T::description(session),
            schema: schema_of::<T>(),
            read_only: T::READ_ONLY,
            always_show: T::ALWAYS_SHOW,
        },
        call: |session, given| arguments::parse::<T>(given)?.call(session),
    }
}
