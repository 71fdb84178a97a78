//! JSON Schemas for arguments: coercing what people and models type, then validating it.

use std::sync::{Arc, OnceLock};

use jineng_text::{clip, nearest};
use jsonschema::Validator;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

const MAX_COMPLAINTS: usize = 5;

/// A schema, compiled on first use. Remote references are never fetched.
#[derive(Debug, Clone)]
pub struct Schema(Arc<(Value, OnceLock<Result<Validator, String>>)>);

impl Schema {
    /// A JSON Schema.
    pub fn new(schema: Value) -> Self {
        Self(Arc::new((schema, OnceLock::new())))
    }

    /// A skill's `parameters`: a schema, or only the map of its properties, with `required: true` on each if wanted.
    pub fn of_parameters(mut written: Value) -> Self {
        if !(written["type"] == "object" || written["properties"].is_object() || written.get("$schema").is_some()) {
            written = json!({"type": "object", "properties": written});
        }
        let mut required = written["required"].as_array().cloned().unwrap_or_default();
        for (name, property) in written.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
            match property {
                Value::String(about) => *property = json!({"description": about}),
                Value::Object(keys) if keys.get("required").is_some_and(Value::is_boolean) => {
                    required.extend((keys.remove("required") == Some(true.into())).then(|| name.as_str().into()));
                }
                _ => {}
            }
        }
        if !required.is_empty() {
            written["required"] = required.into();
        }
        Self::new(written)
    }

    /// As JSON.
    pub fn json(&self) -> &Value {
        &self.0.0
    }

    /// What is wrong with the schema itself.
    pub fn flaw(&self) -> Option<&str> {
        self.validator().err()
    }

    /// Fills in defaults and converts text to the types that the schema asks for, then says what still does not fit.
    pub fn fit(&self, arguments: &mut Value) -> Result<(), String> {
        self.check_spelling(arguments)?;
        coerce(self.json(), arguments, true);
        self.check(arguments)
    }

    /// Other keys may be passed, but a slip in a parameter's name would quietly give its default.
    fn check_spelling(&self, arguments: &Value) -> Result<(), String> {
        let (Some(declared), Some(given)) = (self.json()["properties"].as_object(), arguments.as_object()) else {
            return Ok(());
        };
        let is_open = self.json().get("additionalProperties").is_some_and(|others| *others != false);
        for key in given.keys().filter(|key| !is_open && !declared.contains_key(*key)) {
            let is_candidate =
                |name: &&String| !given.contains_key(*name) && name.chars().count().abs_diff(key.chars().count()) <= 1;
            if let Some(meant) = nearest(key, declared.keys().filter(is_candidate).map(String::as_str)).first() {
                return Err(format!("`{}` is no parameter; did you mean `{meant}`?", clip(key, 100)));
            }
        }
        Ok(())
    }

    /// As [`Self::fit`], leaving defaults to the tool.
    pub(crate) fn accept(&self, arguments: &mut Value) -> Result<(), String> {
        match self.validator() {
            Ok(validator) if !validator.is_valid(arguments) => {
                coerce(self.json(), arguments, false);
                self.check(arguments)
            }
            // An MCP server with an odd schema still checks its own arguments.
            _ => Ok(()),
        }
    }

    fn check(&self, arguments: &Value) -> Result<(), String> {
        let validator = self.validator().map_err(|flaw| format!("the schema is not valid: {flaw}"))?;
        let complaint = |error: jsonschema::ValidationError<'_>| {
            let place = error.instance_path().to_string().replace('/', ".");
            // The value may be a secret, or very long.
            let subject = place.strip_prefix('.').map_or("the arguments".into(), |place| format!("`{place}`"));
            let text = match error.kind() {
                jsonschema::error::ValidationErrorKind::Enum { options } => {
                    format!("{subject} is not one of {options}")
                }
                _ => error.masked_with(subject).to_string(),
            };
            clip(&text, 400).into_owned()
        };
        let complaints: Vec<String> = validator.iter_errors(arguments).take(MAX_COMPLAINTS).map(complaint).collect();
        if complaints.is_empty() { Ok(()) } else { Err(complaints.join(", and ")) }
    }

    fn validator(&self) -> Result<&Validator, &str> {
        let compile = || jsonschema::validator_for(self.json()).map_err(|error| error.to_string());
        self.0.1.get_or_init(compile).as_ref().map_err(String::as_str)
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

fn coerce(schema: &Value, value: &mut Value, defaults: bool) {
    let allows =
        |name: &str| schema["type"] == name || schema["type"].as_array().is_some_and(|all| all.contains(&name.into()));
    match value {
        Value::String(text) if !allows("string") => {
            let parsed = serde_json::from_str::<Value>(text).ok();
            let converted = match text.trim().to_lowercase().as_str() {
                "true" | "yes" | "on" | "1" if allows("boolean") => Some(true.into()),
                "false" | "no" | "off" | "0" if allows("boolean") => Some(false.into()),
                word if allows("integer") => word.parse::<i64>().ok().map(Value::from),
                word if allows("number") => {
                    let float = || word.parse().ok().and_then(serde_json::Number::from_f64).map(Value::Number);
                    word.parse::<i64>().ok().map(Value::from).or_else(float)
                }
                _ if allows("object") => parsed.filter(Value::is_object),
                _ if allows("array") => parsed.filter(Value::is_array).or_else(|| {
                    Some(text.split([',', '，', '、']).map(str::trim).filter(|item| !item.is_empty()).collect())
                }),
                _ => None,
            };
            if let Some(converted) = converted {
                *value = converted;
            }
        }
        Value::Number(number) if allows("string") && !allows("number") && !allows("integer") => {
            *value = number.to_string().into();
        }
        _ => {}
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| coerce(&schema["items"], item, defaults)),
        Value::Object(fields) => {
            for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                // Rhai has one word for missing and null, and some models send null for what they leave out.
                if fields.get(name).is_some_and(Value::is_null) {
                    fields.shift_remove(name);
                }
                if let Some(default) = property.get("default").filter(|_| defaults) {
                    fields.entry(name).or_insert_with(|| default.clone());
                }
                if let Some(field) = fields.get_mut(name) {
                    coerce(property, field, defaults);
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_becomes_what_the_schema_asks_for_and_codes_keep_their_zeros() {
        let schema = Schema::of_parameters(json!({
            "codes": {"type": "array", "items": {"type": "string"}, "required": true},
            "drop": {"type": "number"}, "loud": {"type": "boolean", "default": false}, "note": "Any text",
        }));
        let mut arguments = json!({"codes": "000001，00700", "drop": " 2.5", "note": "7"});
        assert_eq!(schema.fit(&mut arguments), Ok(()));
        assert_eq!(arguments, json!({"codes": ["000001", "00700"], "drop": 2.5, "note": "7", "loud": false}));
        let complaint = schema.fit(&mut json!({"drop": "NaN"})).unwrap_err();
        assert!(complaint.contains("`drop` is not of type") && complaint.contains("codes"), "{complaint}");
    }

    #[test]
    fn a_misspelt_parameter_is_refused_and_an_unrelated_key_is_not() {
        let schema = Schema::of_parameters(json!({"threshold": {"type": "number", "default": 3}}));
        assert!(schema.fit(&mut json!({"treshold": 5})).unwrap_err().contains("did you mean `threshold`"));
        assert_eq!(schema.fit(&mut json!({"user_input": "hello"})), Ok(()));
    }
}
