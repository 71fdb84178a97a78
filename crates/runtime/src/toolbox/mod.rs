//! The operations as a model's tools: one definition each, whichever protocol carries it.
//!
//! The list is the same whatever is installed, so a library of any size costs the same context.

mod act;
mod load;
mod read;
mod search;
mod shell;

use jineng_tools::schema_of;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Caller, Error, Session};

/// Claude Code cuts a description at 2,048 characters.
const MAX_DESCRIPTION: usize = 1_990;

/// What a model is told about the tools as a whole.
pub const INSTRUCTIONS: &str = "Before you start a task that may have a known procedure, format or domain (documents, \
    data, code review, finance, a company's own workflow), call search_skills with the user's request, in any \
    language. A skill is a set of instructions that the user installed for such a task. If one fits, call load_skill \
    and follow it; read its files only when it sends you to them. If none fits, carry on without.";

/// A tool as a model sees it.
#[derive(Debug, Clone)]
pub struct Definition {
    /// What the model calls.
    pub name: &'static str,
    /// When and how to call it.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Map<String, Value>,
    /// Whether it changes nothing and reaches nothing outside the library.
    pub read_only: bool,
    /// Whether a model needs it before any other, so that a client should not hide it until it is searched for.
    pub comes_first: bool,
}

/// A tool's arguments, which know how to carry themselves out.
trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &'static str;
    const READ_ONLY: bool = true;
    const COMES_FIRST: bool = false;

    fn description(session: &Session) -> String;

    /// Text for the model. `Err` is a failed call, and says what to try.
    fn call(self, session: &Session) -> Result<String, Failure>;
}

/// What a model reads when a call fails.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure(pub String);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error.to_string())
    }
}

struct Registered {
    name: &'static str,
    define: fn(&Session) -> Definition,
    call: fn(&Session, Value) -> Result<String, Failure>,
}

const TOOLS: &[Registered] = &[
    register::<search::SearchSkills>(),
    register::<load::LoadSkill>(),
    register::<read::ReadSkillFiles>(),
    register::<shell::Shell>(),
    register::<act::RunSkill>(),
    register::<act::RunScript>(),
    register::<act::CallTool>(),
];

/// Every tool.
pub fn definitions(session: &Session) -> Vec<Definition> {
    let session = session.acting_as(Caller::Model);
    TOOLS.iter().map(|tool| (tool.define)(&session)).collect()
}

/// Whether a call of this tool may hold its thread for seconds.
pub fn may_take_long(name: &str) -> bool {
    ["shell", "run_skill", "run_script", "call_tool"].contains(&name)
}

/// Calls a tool on a model's behalf.
pub fn call(session: &Session, name: &str, arguments: Value) -> Result<String, Failure> {
    let tool = TOOLS.iter().find(|tool| tool.name == name).ok_or_else(|| {
        let names = TOOLS.iter().map(|tool| tool.name).collect::<Vec<_>>().join(", ");
        Error::invalid(format!("no tool is named `{}`", jineng_text::clip(name, 100)), format!("the tools are {names}"))
    })?;
    (tool.call)(&session.acting_as(Caller::Model), arguments)
}

const fn register<T: Tool>() -> Registered {
    Registered {
        name: T::NAME,
        define: |session| Definition {
            name: T::NAME,
            description: T::description(session),
            schema: schema_of::<T>(),
            read_only: T::READ_ONLY,
            comes_first: T::COMES_FIRST,
        },
        call: |session, mut arguments| {
            decode_json_text(&schema_of::<T>(), &mut arguments);
            let arguments = serde_json::from_value::<T>(arguments).map_err(|error| {
                let message =
                    format!("the arguments do not fit {}: {}", T::NAME, jineng_text::clip(&error.to_string(), 200));
                Error::invalid(message, format!("its schema is {}", Value::from(schema_of::<T>())))
            })?;
            arguments.call(session)
        },
    }
}

/// Some clients send arrays, objects, numbers and booleans as JSON text. Some models send a number where text is
/// wanted, and fill every optional argument with null.
fn decode_json_text(schema: &Map<String, Value>, arguments: &mut Value) {
    let Some(arguments) = arguments.as_object_mut() else { return };
    for (name, value) in arguments.iter_mut() {
        // The tools that act take `args` and `arguments` for each other.
        let other = if name == "args" { "arguments" } else { "args" };
        let mut names = [name.as_str()].into_iter().chain(name.starts_with("arg").then_some(other));
        let wanted = names.find_map(|name| schema.get("properties")?[name]["type"].as_str());
        let decoded = match (wanted, &*value) {
            (Some("string"), Value::Number(_) | Value::Bool(_)) => Some(value.to_string().into()),
            (None | Some("string"), _) => None,
            (_, Value::String(text)) if text.trim().is_empty() => Some(Value::Null),
            // A lone word such as `7` is an item of a list, and not the list.
            (Some("array"), Value::String(text)) => serde_json::from_str(text).ok().filter(Value::is_array),
            (_, Value::String(text)) => serde_json::from_str(text).ok(),
            _ => None,
        };
        if let Some(decoded) = decoded {
            *value = decoded;
        }
    }
    arguments.retain(|_, value| !value.is_null());
}
