//! A tool whose schema comes from the type of its arguments.

use std::sync::Arc;

use jineng_action::{Access, Fault, Permission, Schema, Scope, Spec, Tool};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// A [`Tool`], with typed arguments.
pub trait Typed: Send + Sync + 'static {
    /// Keys that it does not know are ignored, since scripts written for other hosts pass them.
    type Arguments: DeserializeOwned + JsonSchema;
    /// See [`Spec::name`].
    const NAME: &'static str;
    /// See [`Spec::description`].
    const DESCRIPTION: &'static str;
    /// See [`Spec::permissions`].
    const PERMISSION: Permission;
    /// See [`Spec::read_only`].
    const READ_ONLY: bool = false;
    /// See [`Spec::is_data`].
    const IS_DATA: bool = false;

    /// See [`Tool::access`].
    fn access(&self, _: &Self::Arguments) -> Result<Access, Fault> {
        Ok(Access { needs: vec![Self::PERMISSION.into()], changes: !Self::READ_ONLY })
    }

    /// See [`Tool::call`].
    fn call(&self, arguments: Self::Arguments, scope: &Scope) -> Result<Value, Fault>;
}

/// Makes it callable.
pub fn tool<T: Typed>(inner: T) -> Arc<dyn Tool> {
    let spec = Spec {
        name: T::NAME.into(),
        description: T::DESCRIPTION.into(),
        schema: Schema::new(schema_of::<T::Arguments>().into()),
        permissions: vec![T::PERMISSION],
        read_only: T::READ_ONLY,
        is_data: T::IS_DATA,
    };
    Arc::new(Adapter { inner, spec })
}

struct Adapter<T> {
    inner: T,
    spec: Spec,
}

impl<T: Typed> Tool for Adapter<T> {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn access(&self, arguments: &Value) -> Result<Access, Fault> {
        self.inner.access(&T::Arguments::deserialize(arguments).map_err(misfit::<T>)?)
    }

    fn call(&self, arguments: Value, scope: &Scope) -> Result<Value, Fault> {
        self.inner.call(serde_json::from_value(arguments).map_err(misfit::<T>)?, scope)
    }
}

fn misfit<T: Typed>(error: serde_json::Error) -> Fault {
    Fault::invalid(
        format!("the arguments do not fit `{}`: {}", T::NAME, jineng_text::clip(&error.to_string(), 200)),
        "",
    )
}

/// The schema of a type, without what costs tokens and tells a model nothing.
pub fn schema_of<T: JsonSchema>() -> Map<String, Value> {
    let trim = schemars::transform::RecursiveTransform(|schema: &mut schemars::Schema| {
        for key in ["title", "format"] {
            schema.remove(key);
        }
        let is_empty = |default: &Value| ["null", "\"\"", "0", "false", "[]", "{}"].contains(&&*default.to_string());
        if schema.get("default").is_some_and(is_empty) {
            schema.remove("default");
        }
        // An optional argument is left out, not null.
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
