//! The kinds of input that a route can take and of output that it can give. Each also describes itself in OpenAPI.

use axum::body::Bytes;
use axum::extract::Query;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use jineng_hosting::MAX_UPLOAD;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::problem::Problem;

/// The most bytes that a JSON body may have.
pub(super) const MAX_JSON: usize = 2 << 20;

/// A request's query or body.
pub(super) trait RouteInput: Sized + Send + 'static {
    const LIMIT: usize = MAX_JSON;
    fn read(parts: &axum::http::request::Parts, body: Bytes) -> Result<Self, Problem>;
    fn describe(operation: &mut Value, method: &Method, schemas: &mut SchemaGenerator);
}

/// A response's body.
pub(super) trait RouteOutput: Send + 'static {
    fn write(self) -> Response;
    fn describe(schemas: &mut SchemaGenerator) -> Value;
}

/// A JSON body. As the input of a GET request, it is read from the query string.
pub(super) struct Json<T>(pub T);
/// The bytes of an uploaded archive or file.
pub(super) struct UploadBody(pub Bytes);
/// A media type, and bytes of that type.
pub(super) struct RawBody(pub &'static str, pub Vec<u8>);

impl RouteInput for () {
    fn read(_: &axum::http::request::Parts, _: Bytes) -> Result<Self, Problem> {
        Ok(())
    }

    fn describe(_: &mut Value, _: &Method, _: &mut SchemaGenerator) {}
}

impl<T: DeserializeOwned + JsonSchema + Send + 'static> RouteInput for Json<T> {
    fn read(parts: &axum::http::request::Parts, body: Bytes) -> Result<Self, Problem> {
        match parts.method {
            Method::GET => Query::try_from_uri(&parts.uri).map(|Query(query)| Self(query)).map_err(Problem::invalid),
            _ if body.is_empty() => serde_json::from_str("{}").map(Self).map_err(Problem::invalid),
            _ => serde_json::from_value(jineng_text::parse_json(&body).map_err(Problem::invalid)?)
                .map(Self)
                .map_err(Problem::invalid),
        }
    }

    fn describe(operation: &mut Value, method: &Method, schemas: &mut SchemaGenerator) {
        if method != Method::GET {
            operation["requestBody"] =
                json!({"content": {"application/json": {"schema": schemas.subschema_for::<T>()}}});
        } else if let (Some(parameters), Value::Object(fields)) =
            (operation["parameters"].as_array_mut(), &T::json_schema(schemas).as_value()["properties"])
        {
            parameters
                .extend(fields.iter().map(|(name, schema)| json!({"name": name, "in": "query", "schema": schema})));
        }
    }
}

impl RouteInput for UploadBody {
    const LIMIT: usize = MAX_UPLOAD;

    fn read(_: &axum::http::request::Parts, body: Bytes) -> Result<Self, Problem> {
        Ok(Self(body))
    }

    fn describe(operation: &mut Value, _: &Method, _: &mut SchemaGenerator) {
        operation["requestBody"] =
            json!({"required": true, "content": {"application/zip": {}, "application/gzip": {}}});
    }
}

impl RouteOutput for () {
    fn write(self) -> Response {
        self.into_response()
    }

    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({})
    }
}

impl<T: Serialize + JsonSchema + Send + 'static> RouteOutput for Json<T> {
    fn write(self) -> Response {
        json_response(jineng_text::json_bytes(&self.0))
    }

    fn describe(schemas: &mut SchemaGenerator) -> Value {
        json!({"application/json": {"schema": schemas.subschema_for::<T>()}})
    }
}

fn json_response(json: serde_json::Result<Vec<u8>>) -> Response {
    match json {
        Ok(json) => RawBody("application/json", json).write(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}

/// A response that the route has built itself, with any media type.
impl RouteOutput for Response {
    fn write(self) -> Response {
        self
    }

    fn describe(schemas: &mut SchemaGenerator) -> Value {
        RawBody::describe(schemas)
    }
}

impl RouteOutput for RawBody {
    fn write(self) -> Response {
        ([(header::CONTENT_TYPE, self.0)], self.1).into_response()
    }

    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({"*/*": {}})
    }
}
