//! Tools whose JSON Schema is derived from the Rust type of their arguments.

use std::sync::Arc;

use jineng_action::{CallContext, CallNeeds, Fault, FurtherNeeds, GatedTool, Permission, Schema, ToolAction, ToolSpec};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// A tool with typed arguments. [`tool`] turns it into a [`GatedTool`].
pub trait TypedTool: Send + Sync + 'static {
    /// The tool's arguments. Unknown keys are ignored, because scripts written for other runtimes pass them.
    type Arguments: DeserializeOwned + JsonSchema;
    /// See [`ToolSpec::name`].
    const NAME: &'static str;
    /// See [`ToolSpec::description`].
    const DESCRIPTION: &'static str;
    /// See [`ToolSpec::actions`].
    const ACTIONS: &'static [ToolAction] = &[];
    /// See [`ToolSpec::permissions`].
    const PERMISSION: Permission;
    /// See [`ToolSpec::read_only`].
    const READ_ONLY: bool = false;
    /// See [`ToolSpec::is_data`].
    const IS_DATA: bool = false;

    /// See [`GatedTool::access`].
    fn access(&self, _: &Self::Arguments) -> Result<CallNeeds, Fault> {
        Ok(CallNeeds { needs: vec![Self::PERMISSION.into()], changes: !Self::READ_ONLY })
    }

    /// See [`GatedTool::further_needs`].
    fn further_needs(&self, _: &Self::Arguments, _: &CallContext) -> Result<FurtherNeeds, Fault> {
        Ok(FurtherNeeds::default())
    }

    /// See [`GatedTool::call`].
    fn call(&self, arguments: Self::Arguments, context: &CallContext) -> Result<Value, Fault>;
}

/// Wraps a typed tool so that a run can call it with JSON arguments.
pub fn tool<T: TypedTool>(inner: T) -> Arc<dyn GatedTool> {
    let spec = ToolSpec {
        name: T::NAME.into(),
        description: T::DESCRIPTION.into(),
        schema: Schema::new(schema_of::<T::Arguments>().into()),
        permissions: vec![T::PERMISSION],
        read_only: T::READ_ONLY,
        is_data: T::IS_DATA,
        actions: T::ACTIONS,
    };
    Arc::new(TypedToolAdapter { inner, spec })
}

struct TypedToolAdapter<T> {
    inner: T,
    spec: ToolSpec,
}

impl<T: TypedTool> GatedTool for TypedToolAdapter<T> {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn access(&self, arguments: &Value) -> Result<CallNeeds, Fault> {
        self.inner.access(&T::Arguments::deserialize(arguments).map_err(invalid_arguments::<T>)?)
    }

    fn further_needs(&self, arguments: &Value, context: &CallContext) -> Result<FurtherNeeds, Fault> {
        self.inner.further_needs(&T::Arguments::deserialize(arguments).map_err(invalid_arguments::<T>)?, context)
    }

    fn call(&self, arguments: Value, context: &CallContext) -> Result<Value, Fault> {
        self.inner.call(serde_json::from_value(arguments).map_err(invalid_arguments::<T>)?, context)
    }
}

fn invalid_arguments<T: TypedTool>(error: serde_json::Error) -> Fault {
    Fault::invalid(format!("invalid arguments for `{}`: {}", T::NAME, jineng_text::clip(&error.to_string(), 200)), "")
}

/// Returns the JSON Schema of a type, without the parts that cost tokens and tell a model nothing.
pub fn schema_of<T: JsonSchema>() -> Map<String, Value> {
    let trim = schemars::transform::RecursiveTransform(|schema: &mut schemars::Schema| {
        for key in ["title", "format"] {
            schema.remove(key);
        }
        let is_empty = |default: &Value| ["null", "\"\"", "0", "false", "[]", "{}"].contains(&&*default.to_string());
        if schema.get("default").is_some_and(is_empty) {
            schema.remove("default");
        }
        // A caller omits an optional argument instead of passing null, so the schema need not offer null.
        for key in ["type", "enum"] {
            if let Some(Value::Array(options)) = schema.get_mut(key) {
                options.retain(|option| !option.is_null() && (key, option.as_str()) != ("type", Some("null")));
            }
        }
        if let Some([only]) = schema.get("type").and_then(Value::as_array).map(Vec::as_slice) {
            schema.insert("type".into(), only.clone());
        }
    });
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.meta_schema = None;
        settings.inline_subschemas = true;
    });
    std::mem::take(settings.with_transform(trim).into_generator().into_root_schema_for::<T>().ensure_object())
}
