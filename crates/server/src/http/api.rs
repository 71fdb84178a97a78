//! How a route is declared. One declaration mounts it, enforces its scope and describes it in OpenAPI.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{FromRequestParts, Path, Query, Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, MethodRouter, on};
use jineng_runtime::{Access, Caller, Error, MAX_UPLOAD, Principal, Session};
use jineng_text::ErrorCode;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::App;
use super::guard::{Holder, unauthorized};
use super::problem::Problem;

/// In bytes.
pub(super) const MAX_JSON: usize = 2 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(300);

pub(super) struct Api {
    pub router: Router<Arc<App>>,
    paths: Value,
    schemas: SchemaGenerator,
}

/// What is declared of a route.
#[derive(Clone)]
pub(super) struct Route {
    pub method: Method,
    pub path: &'static str,
    pub scope: Access,
    pub summary: &'static str,
    pub status: StatusCode,
    pub weight: Weight,
}

/// Where a route's work is done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Weight {
    /// It is less work than handing it to another thread would be, unless a model embeds the request.
    Slight,
    Ordinary,
    /// It may take long, so only so many run at once.
    Heavy,
}

/// One request that has passed the guard.
pub(super) struct Call {
    pub session: Session,
    pub principal: Arc<Principal>,
    parameters: HashMap<String, String>,
}

/// A request's query or body.
pub(super) trait Input: Sized + Send + 'static {
    const LIMIT: usize = MAX_JSON;
    fn read(parts: &axum::http::request::Parts, body: Bytes) -> Result<Self, Problem>;
    fn describe(operation: &mut Value, method: &Method, schemas: &mut SchemaGenerator);
}

/// An answer's body.
pub(super) trait Output: Send + 'static {
    fn write(self) -> Response;
    fn describe(schemas: &mut SchemaGenerator) -> Value;
}

/// JSON, or for GET a query.
pub(super) struct Json<T>(pub T);
/// An archive.
pub(super) struct Archive(pub Bytes);
/// Bytes of this type.
pub(super) struct Raw(pub &'static str, pub Vec<u8>);

impl Route {
    pub fn new(method: Method, path: &'static str, scope: Access, summary: &'static str) -> Self {
        let status = if method == Method::DELETE { StatusCode::NO_CONTENT } else { StatusCode::OK };
        Self { method, path, scope, summary, status, weight: Weight::Ordinary }
    }

    pub fn creating(self) -> Self {
        Self { status: StatusCode::CREATED, ..self }
    }

    pub fn weighing(self, weight: Weight) -> Self {
        Self { weight, ..self }
    }
}

impl Call {
    pub fn text(&self, name: &str) -> &str {
        self.parameters.get(name).map_or("", String::as_str)
    }

    /// What is no number names nothing.
    pub fn number(&self, name: &str) -> i64 {
        self.text(name).parse().unwrap_or(-1)
    }
}

impl Api {
    pub fn new() -> Self {
        let settings =
            SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
        Self { router: Router::new(), paths: json!({}), schemas: settings.into_generator() }
    }

    pub fn add<I: Input, O: Output>(&mut self, route: Route, work: fn(&Call, I) -> Result<O, Error>) {
        let declared = route.clone();
        let handler = move |State(app): State<Arc<App>>, request: Request| async move {
            handle(app, request, declared, work).await
        };
        let operation =
            self.mount(&route, on(MethodFilter::try_from(route.method.clone()).unwrap_or(MethodFilter::GET), handler));
        let mut described = operation.take();
        I::describe(&mut described, &route.method, &mut self.schemas);
        if route.status != StatusCode::NO_CONTENT {
            described["responses"][route.status.as_str()]["content"] = O::describe(&mut self.schemas);
        }
        *self.operation(&route) = described;
    }

    /// For a route that is not one operation with one answer. It checks its own scope.
    pub fn mount(&mut self, route: &Route, handler: MethodRouter<Arc<App>>) -> &mut Value {
        self.router = std::mem::take(&mut self.router).route(route.path, handler);
        let names = route.path.split('/').filter_map(|part| Some(part.strip_prefix('{')?.trim_matches(['*', '}'])));
        let parameters: Value = names
            .map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}))
            .collect();
        let problem = json!({"description": "A problem", "content": {"application/problem+json": {"schema": self.schemas.subschema_for::<Problem>()}}});
        let responses =
            json!({route.status.as_str(): {"description": route.status.canonical_reason()}, "default": problem});
        let operation = self.operation(route);
        *operation = json!({"summary": route.summary, "security": [{"token": [route.scope]}], "parameters": parameters, "responses": responses});
        operation
    }

    fn operation(&mut self, route: &Route) -> &mut Value {
        &mut self.paths[route.path.replace('*', "")][route.method.as_str().to_lowercase()]
    }

    pub fn openapi(&mut self) -> Value {
        let components = json!({"schemas": self.schemas.take_definitions(true), "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}});
        json!({"openapi": "3.1.0", "info": {"title": "jineng", "version": env!("CARGO_PKG_VERSION")}, "paths": self.paths, "components": components})
    }
}

async fn handle<I: Input, O: Output>(
    app: Arc<App>,
    request: Request,
    route: Route,
    work: fn(&Call, I) -> Result<O, Error>,
) -> Result<Response, Problem> {
    let (mut parts, body) = request.into_parts();
    let Holder(principal, _) = parts.extensions.remove().ok_or_else(unauthorized)?;
    if principal.token.scope < route.scope {
        let detail = format!("this needs a token with the {} scope", json!(route.scope));
        return Err(Problem::new(StatusCode::FORBIDDEN, ErrorCode::ScopeTooLow, detail, "ask an admin for one"));
    }
    let parameters = match route.path.contains('{') {
        true => Path::from_request_parts(&mut parts, &()).await.map_err(Problem::invalid)?.0,
        false => HashMap::new(),
    };
    let too_large = || {
        Problem::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            ErrorCode::TooLarge,
            format!("the body is cut short, or larger than {} MiB", I::LIMIT >> 20),
            "send less",
        )
    };
    if axum::body::HttpBody::size_hint(&body).lower() > I::LIMIT as u64 {
        return Err(too_large());
    }
    let slow = |_| {
        Problem::new(StatusCode::REQUEST_TIMEOUT, ErrorCode::Timeout, "the body took too long to arrive", "try again")
    };
    let body = tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(body, I::LIMIT))
        .await
        .map_err(slow)?
        .map_err(|_| too_large())?;
    let (input, mut session) = (I::read(&parts, body)?, app.runtime.session_of(&principal, Caller::User)?);
    // This future is dropped when the client leaves, and its run then ends.
    let presence = Presence(Arc::default());
    session.attendance.cancel = Some(presence.0.clone());
    let busy = |_| {
        Problem::new(
            StatusCode::SERVICE_UNAVAILABLE,
            ErrorCode::Busy,
            "too many runs, commands and uploads are going",
            "try again shortly",
        )
    };
    let permit =
        (route.weight == Weight::Heavy).then(|| app.heavy.clone().try_acquire_owned()).transpose().map_err(busy)?;
    let answer = move || {
        let _permit = permit;
        work(&Call { session, principal, parameters }, input).map(O::write)
    };
    let crashed = |_| {
        Problem::new(StatusCode::INTERNAL_SERVER_ERROR, ErrorCode::Crashed, "the request crashed", "please report it")
    };
    let response = match route.weight == Weight::Slight && !app.runtime.searches_by_meaning() {
        true => answer(),
        false => {
            let mut working = tokio::task::spawn_blocking(answer);
            let ended = app.cancel.run_until_cancelled(&mut working).await;
            drop(presence);
            if let Some(ended) = ended { ended } else { working.await }.map_err(crashed)?
        }
    }?;
    // What has changed something is always answered.
    let response = if route.scope == Access::Read { app.unsent.admit(response).await? } else { response };
    Ok((route.status, response).into_response())
}

/// Cancels a request's run when it is dropped.
struct Presence(Arc<AtomicBool>);

impl Drop for Presence {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Input for () {
    fn read(_: &axum::http::request::Parts, _: Bytes) -> Result<Self, Problem> {
        Ok(())
    }

    fn describe(_: &mut Value, _: &Method, _: &mut SchemaGenerator) {}
}

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for Json<T> {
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

impl Input for Archive {
    const LIMIT: usize = MAX_UPLOAD;

    fn read(_: &axum::http::request::Parts, body: Bytes) -> Result<Self, Problem> {
        Ok(Self(body))
    }

    fn describe(operation: &mut Value, _: &Method, _: &mut SchemaGenerator) {
        operation["requestBody"] =
            json!({"required": true, "content": {"application/zip": {}, "application/gzip": {}}});
    }
}

impl Output for () {
    fn write(self) -> Response {
        self.into_response()
    }

    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({})
    }
}

impl<T: Serialize + JsonSchema + Send + 'static> Output for Json<T> {
    fn write(self) -> Response {
        axum::Json(self.0).into_response()
    }

    fn describe(schemas: &mut SchemaGenerator) -> Value {
        json!({"application/json": {"schema": schemas.subschema_for::<T>()}})
    }
}

/// Bytes of any type.
impl Output for Response {
    fn write(self) -> Response {
        self
    }

    fn describe(schemas: &mut SchemaGenerator) -> Value {
        Raw::describe(schemas)
    }
}

impl Output for Raw {
    fn write(self) -> Response {
        ([(header::CONTENT_TYPE, self.0)], self.1).into_response()
    }

    fn describe(_: &mut SchemaGenerator) -> Value {
        json!({"*/*": {}})
    }
}
