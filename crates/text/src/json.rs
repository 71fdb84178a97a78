//! Reads JSON that people write in more than one way.

use serde_json::Value;

/// Returns the items of a list, or any other value as the only item.
pub fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
