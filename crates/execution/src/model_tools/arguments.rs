//! Parses a tool's arguments, and accepts the mistakes of form that models and clients commonly make.

use jineng_core::Error;
use jineng_text::clip;
use jineng_tools::schema_of;
use serde_json::{Map, Value};

use super::definition::ModelTool;

pub(super) fn parse<T: ModelTool>(mut arguments: Value) -> Result<T, Error> {
    let schema = schema_of::<T>();
    coerce(&schema, &mut arguments);
    serde_json::from_value(arguments).map_err(|error| {
        let message = format!("the arguments do not fit {}: {}", T::NAME, clip(&error.to_string(), 200));
        Error::invalid(message, format!("its schema is {}", Value::from(schema)))
    })
}

/// Some clients send arrays, objects, numbers and booleans as JSON text. Some models send a number where text is
/// wanted, and fill every optional argument with null.
fn coerce(schema: &Map<String, Value>, arguments: &mut Value) {
    let Some(arguments) = arguments.as_object_mut() else { return };
    for (name, value) in arguments.iter_mut() {
        // The tools that act accept `args` and `arguments` as the same name.
        let other = if name == "args" { "arguments" } else { "args" };
        let mut names = [name.as_str()].into_iter().chain(name.starts_with("arg").then_some(other));
        let wanted = names.find_map(|name| schema.get("properties")?[name]["type"].as_str());
        let decoded = match (wanted, &*value) {
            (Some("string"), Value::Number(_) | Value::Bool(_)) => Some(value.to_string().into()),
            (None | Some("string"), _) => None,
            (_, Value::String(text)) if text.trim().is_empty() => Some(Value::Null),
            // A single word such as `7` is valid JSON, but it is meant as one item of the list.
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
