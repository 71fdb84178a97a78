//! JSON Schemas for arguments: coercing what people and models type, then validating it.

use std::sync::{Arc, OnceLock};

use jineng_text::{clip, nearest};
use jsonschema::Validator;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

const MAX_ERRORS: usize = 5;

/// A JSON Schema that is compiled on first use. Remote references are never fetched.
#[derive(Debug, Clone)]
pub struct Schema(Arc<(Value, OnceLock<Result<Validator, String>>)>);

impl Schema {
    /// Wraps a JSON Schema, without checking it yet.
    pub fn new(schema: Value) -> Self {
        Self(Arc::new((schema, OnceLock::new())))
    }

    /// Reads a skill's `parameters`. They are either a whole schema or only the map of its properties, and a property
    /// may be marked with `required: true`.
    pub fn of_parameters(mut parameters: Value) -> Self {
        if !(parameters["type"] == "object"
            || parameters["properties"].is_object()
            || parameters.get("$schema").is_some())
        {
            parameters = json!({"type": "object", "properties": parameters});
        }
        let mut required = parameters["required"].as_array().cloned().unwrap_or_default();
        for (name, property) in parameters.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
            match property {
                Value::String(description) => *property = json!({"description": description}),
                Value::Object(keys) if keys.get("required").is_some_and(Value::is_boolean) => {
                    let is_required = keys.remove("required") == Some(true.into());
                    if is_required {
                        required.push(name.as_str().into());
                    }
                }
                _ => {}
            }
        }
        if !required.is_empty() {
            parameters["required"] = required.into();
        }
        Self::new(parameters)
    }

    /// Returns the schema as JSON.
    pub fn json(&self) -> &Value {
        &self.0.0
    }

    /// Returns the error if the schema itself is not valid.
    pub fn flaw(&self) -> Option<&str> {
        self.validator().err()
    }

    /// Fills in defaults, converts text to the types that the schema asks for, and then validates the arguments.
    pub fn fit(&self, arguments: &mut Value) -> Result<(), String> {
        self.check_spelling(arguments)?;
        coerce(self.json(), arguments, true);
        self.check(arguments)
    }

    /// Returns a warning for each argument that is not a parameter, since whoever gave it expects it to have an effect.
    pub fn unknown_arguments(&self, given: &Map<String, Value>) -> Vec<String> {
        let declared = self.json()["properties"].as_object().into_iter().flat_map(Map::keys);
        let declared = clip(&Vec::from_iter(declared.map(String::as_str)).join(", "), 1_000).into_owned();
        let warning = |name: &String| {
            format!(
                "`{}` is not a parameter of this skill, so it may have no effect; the parameters are {declared}",
                clip(name, 100)
            )
        };
        self.unknown_names(given).filter(|name| *name != "user_input").map(warning).collect()
    }

    /// Returns the names of the given arguments that the schema does not have.
    pub(crate) fn unknown_names<'a>(&'a self, given: &'a Map<String, Value>) -> impl Iterator<Item = &'a String> {
        let is_open = self.json().get("additionalProperties").is_some_and(|others| *others != false);
        let declared = self.json()["properties"].as_object().filter(|_| !is_open);
        given.keys().filter(move |name| declared.is_some_and(|declared| !declared.contains_key(*name)))
    }

    /// Rejects a key that looks like a misspelt parameter, which would otherwise silently get its default. Other
    /// unknown keys are allowed.
    fn check_spelling(&self, arguments: &Value) -> Result<(), String> {
        let (Some(declared), Some(given)) = (self.json()["properties"].as_object(), arguments.as_object()) else {
            return Ok(());
        };
        for key in self.unknown_names(given) {
            let is_candidate =
                |name: &&String| !given.contains_key(*name) && name.chars().count().abs_diff(key.chars().count()) <= 1;
            if let Some(meant) = nearest(key, declared.keys().filter(is_candidate).map(String::as_str)).first() {
                return Err(format!("`{}` is not a parameter; did you mean `{meant}`?", clip(key, 100)));
            }
        }
        Ok(())
    }

    /// Converts and validates a tool's arguments. Unlike [`Self::fit`], it leaves defaults to the tool and does not
    /// check spelling.
    pub(crate) fn coerce_and_validate(&self, arguments: &mut Value) -> Result<(), String> {
        match self.validator() {
            Ok(validator) if !validator.is_valid(arguments) => {
                coerce(self.json(), arguments, false);
                self.check(arguments)
            }
            // A schema that does not compile is ignored, since an MCP server checks its own arguments anyway.
            _ => Ok(()),
        }
    }

    fn check(&self, arguments: &Value) -> Result<(), String> {
        let validator = self.validator().map_err(|flaw| format!("the schema is not valid: {flaw}"))?;
        let describe = |error: jsonschema::ValidationError<'_>| {
            let place = error.instance_path().to_string().replace('/', ".");
            // Name the argument instead of quoting its value, which may be a secret or very long.
            let subject = place.strip_prefix('.').map_or("the arguments".into(), |place| format!("`{place}`"));
            let text = match error.kind() {
                jsonschema::error::ValidationErrorKind::Enum { options } => {
                    format!("{subject} is not one of {options}")
                }
                jsonschema::error::ValidationErrorKind::Required { property: Value::String(name) } => {
                    format!("`{}` is required", format!("{place}.{name}").trim_start_matches('.'))
                }
                _ => error.masked_with(subject).to_string(),
            };
            clip(&text, 400).into_owned()
        };
        let errors: Vec<String> = validator.iter_errors(arguments).take(MAX_ERRORS).map(describe).collect();
        if errors.is_empty() { Ok(()) } else { Err(errors.join(", and ")) }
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

/// Converts `value` to the types that `schema` asks for where it can. It fills in the defaults of required
/// arguments, and all of them if `defaults` is set.
fn coerce(schema: &Value, value: &mut Value, defaults: bool) {
    // Pydantic writes an optional value as a choice between it and null.
    let kinds = ["anyOf", "oneOf"].iter().filter_map(|key| schema[key].as_array()).flatten();
    if let [only] = Vec::from_iter(kinds.filter(|kind| kind["type"] != "null"))[..] {
        coerce(only, value, defaults);
    }
    let allows =
        |name: &str| schema["type"] == name || schema["type"].as_array().is_some_and(|all| all.contains(&name.into()));
    // `30` and `"30"` name the same choice, whichever of them the schema lists.
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), |text| text.trim().into());
    if let Some(choices) = schema["enum"].as_array().filter(|choices| !choices.contains(value))
        && let Some(choice) = choices.iter().find(|choice| as_text(choice) == as_text(value))
    {
        *value = choice.clone();
        return;
    }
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
                // Rhai uses `()` for both missing and null, and some models send null for an argument that they omit.
                if fields.get(name).is_some_and(Value::is_null) {
                    fields.shift_remove(name);
                }
                // MCP servers that are built on zod list an argument that has a default as required.
                let is_required =
                    schema["required"].as_array().is_some_and(|names| names.contains(&name.as_str().into()));
                if let Some(default) = property.get("default").filter(|_| defaults || is_required) {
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
    fn a_typed_number_is_one_of_the_numbers_of_an_enum() {
        let mut arguments = json!({"days": "30"});
        Schema::of_parameters(json!({"properties": {"days": {"enum": [7, 30]}}})).fit(&mut arguments).unwrap();
        assert_eq!(arguments, json!({"days": 30}));
    }

    #[test]
    fn text_becomes_what_the_schema_asks_for_and_codes_keep_their_zeros() {
        let schema = Schema::of_parameters(json!({
            "codes": {"type": "array", "items": {"type": "string"}, "required": true},
            "drop": {"type": "number"}, "loud": {"type": "boolean", "default": false}, "note": "Any text",
        }));
        let mut arguments = json!({"codes": "000001，00700", "drop": " 2.5", "note": "7"});
        assert_eq!(schema.fit(&mut arguments), Ok(()));
        assert_eq!(arguments, json!({"codes": ["000001", "00700"], "drop": 2.5, "note": "7", "loud": false}));
        let error = schema.fit(&mut json!({"drop": "NaN"})).unwrap_err();
        assert!(error.contains("`drop` is not of type") && error.contains("codes"), "{error}");
    }

    #[test]
    fn an_optional_number_is_converted_and_a_missing_nested_key_is_named_in_full() {
        let schema = Schema::of_parameters(json!({
            "days": {"anyOf": [{"type": "integer"}, {"type": "null"}]}, "db": {"type": "object", "required": ["tls"]},
        }));
        let mut arguments = json!({"days": "7"});
        assert_eq!((schema.fit(&mut arguments), arguments), (Ok(()), json!({"days": 7})));
        assert_eq!(schema.fit(&mut json!({"db": {}})), Err("`db.tls` is required".into()));
    }

    #[test]
    fn a_misspelt_parameter_is_refused_and_an_unrelated_key_is_not() {
        let schema = Schema::of_parameters(json!({"threshold": {"type": "number", "default": 3}}));
        assert!(schema.fit(&mut json!({"treshold": 5})).unwrap_err().contains("did you mean `threshold`"));
        assert_eq!(schema.fit(&mut json!({"user_input": "hello"})), Ok(()));
    }
}
