//! Converts between Rhai values and JSON.

use rhai::{Array, Blob, Dynamic, Map};
use serde_json::Value;

/// The size limit, in bytes, on a single string and on any value that leaves a script.
pub(super) const MAX_VALUE_BYTES: usize = 32 << 20;
const MAX_DEPTH: usize = 100;
/// Roughly how many bytes a value takes in addition to its text.
const OVERHEAD: usize = 32;

pub(super) fn from_json(value: &Value) -> Dynamic {
    match value {
        Value::Null => Dynamic::UNIT,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or(f64::NAN).into(), Into::into),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(from_json).collect::<Array>().into(),
        Value::Object(fields) => from_map(fields).into(),
    }
}

pub(super) fn from_map(fields: &serde_json::Map<String, Value>) -> Map {
    fields.iter().map(|(key, field)| (key.into(), from_json(field))).collect()
}

/// Estimates the size of a value, in bytes.
pub(super) fn size(value: &Value) -> usize {
    OVERHEAD
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(size).sum(),
            Value::Object(fields) => fields.values().map(size).sum(),
            _ => 0,
        }
}

/// Converts a value to JSON, within limits on size and depth. Rhai shares strings, so a value that takes little memory
/// can be huge as JSON.
///
/// The error is the end of a sentence, such as "is larger than 32 MiB". The caller puts the value's name before it.
pub(super) fn to_json(value: &Dynamic) -> Result<Value, String> {
    convert(value, &mut { MAX_VALUE_BYTES }, 0)
}

fn convert(value: &Dynamic, bytes_left: &mut usize, depth: usize) -> Result<Value, String> {
    let mut spend = |bytes: usize| {
        *bytes_left = bytes_left
            .checked_sub(bytes + OVERHEAD)
            .ok_or_else(|| format!("is larger than {} MiB", MAX_VALUE_BYTES >> 20))?;
        Ok::<_, String>(())
    };
    if depth > MAX_DEPTH {
        return Err(format!("is nested more than {MAX_DEPTH} deep"));
    }
    if let Ok(text) = value.as_immutable_string_ref() {
        return spend(text.len()).map(|()| text.as_str().into());
    }
    spend(0)?;
    if let Some(fields) = value.read_lock::<Map>() {
        fields.iter().map(|(key, field)| Ok((key.to_string(), convert(field, bytes_left, depth + 1)?))).collect()
    } else if let Some(items) = value.read_lock::<Array>() {
        items.iter().map(|item| convert(item, bytes_left, depth + 1)).collect()
    } else if let Some(bytes) = value.read_lock::<Blob>() {
        spend(bytes.len() * OVERHEAD).map(|()| bytes.as_slice().into())
    } else if let Ok(number) = value.as_float() {
        // JSON would turn NaN or infinity into null, so a division by zero would look like a missing value.
        serde_json::Number::from_f64(number)
            .map(Value::Number)
            .ok_or_else(|| format!("holds {number}, which is not a finite number"))
    } else if value.is_unit() {
        Ok(Value::Null)
    } else {
        Ok(value
            .as_int()
            .map(Value::from)
            .or_else(|_| value.as_bool().map(Value::from))
            .unwrap_or_else(|_| value.to_string().into()))
    }
}

/// Returns a string unchanged, `()` as an empty string, and anything else as JSON.
pub(super) fn to_text(value: &Dynamic) -> Result<String, String> {
    Ok(match to_json(value)? {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    })
}
