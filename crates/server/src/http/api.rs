//! How a route is declared. One declaration mounts it, enforces its scope and describes it in OpenAPI.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequestParts, Path, Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, MethodRouter, on};
use jineng_core::Error;
use jineng_hosting::{Hosting, Principal, TokenScope, Uploads, Visitor};
use jineng_library::Caller;
use jineng_text::ErrorCode;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use super::app::App;
use super::guard::{Authenticated, unauthorized};
use super::payload::{RouteInput, RouteOutput};
use super::problem::Problem;

const BODY_TIMEOUT: Duration = Duration::from_secs(300);

/// A route's operation, with the input of one request. Boxing it lets all routes share one compiled handler.
type RouteWork = Box<dyn FnOnce(&Hosting, &ApiCall) -> Result<Response, Error> + Send>;
type ReadInput = Arc<dyn Fn(&Parts, Bytes) -> Result<RouteWork, Problem> + Send + Sync>;

/// The routes so far, and their OpenAPI description.
pub(super) struct Api {
    pub router: Router<Arc<App>>,
    paths: Value,
    schemas: SchemaGenerator,
}

/// The declaration of a route.
#[derive(Clone)]
pub(super) struct Route {
    pub method: Method,
    pub path: &'static str,
    /// The least scope that a token needs for it.
    pub scope: TokenScope,
    pub summary: &'static str,
    /// The status of a successful response.
    pub status: StatusCode,
    pub workload: Workload,
}

/// How much work a route does, which decides the thread that it runs on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Workload {
    /// It is quicker than a handover to another thread, so it runs in place, unless an embedding model is configured.
    Light,
    /// It runs on a blocking thread.
    Ordinary,
    /// It may take long, so only a limited number run at once.
    Heavy,
}

/// One request that has passed the guard.
pub(super) struct ApiCall {
    pub visitor: Visitor,
    pub principal: Arc<Principal>,
    parameters: HashMap<String, String>,
}

impl Route {
    pub fn new(method: Method, path: &'static str, scope: TokenScope, summary: &'static str) -> Self {
        let status = if method == Method::DELETE { StatusCode::NO_CONTENT } else { StatusCode::OK };
        Self { method, path, scope, summary, status, workload: Workload::Ordinary }
    }

    /// Makes a successful response a 201.
    pub fn with_status_created(self) -> Self {
        Self { status: StatusCode::CREATED, ..self }
    }

    pub fn with_workload(self, workload: Workload) -> Self {
        Self { workload, ..self }
    }
}

impl ApiCall {
    /// Returns the session of the request's token.
    pub fn session(&self) -> &jineng_execution::RunSession {
        &self.visitor.session
    }

    /// Returns a parameter in the path.
    pub fn text(&self, name: &str) -> &str {
        self.parameters.get(name).map_or("", String::as_str)
    }

    /// Returns a parameter in the path as a number. If it is not one, this returns -1, which is never an id, so the route
    /// answers 404.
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

    /// Adds a route that has only what the request's token may see and do.
    pub fn add<I: RouteInput, O: RouteOutput>(&mut self, route: Route, work: fn(&ApiCall, I) -> Result<O, Error>) {
        self.add_operation(route, move |_, call, input| work(call, input));
    }

    /// Adds a route that needs an admin's token, and is given an admin's operations.
    pub fn add_admin<I: RouteInput, O: RouteOutput>(
        &mut self,
        route: Route,
        work: fn(&Hosting, &ApiCall, I) -> Result<O, Error>,
    ) {
        self.add_operation(Route { scope: TokenScope::Admin, ..route }, work);
    }

    /// Adds a route that needs a publisher's token, and is given the uploads.
    pub fn add_publishing<I: RouteInput, O: RouteOutput>(
        &mut self,
        route: Route,
        work: fn(&Uploads, I) -> Result<O, Error>,
    ) {
        self.add_operation(Route { scope: TokenScope::Publish, ..route }, move |hosting, _, input| {
            work(&hosting.uploads, input)
        });
    }

    fn add_operation<I: RouteInput, O: RouteOutput>(
        &mut self,
        route: Route,
        work: impl Fn(&Hosting, &ApiCall, I) -> Result<O, Error> + Copy + Send + Sync + 'static,
    ) {
        let read_input = move |parts: &Parts, body: Bytes| -> Result<RouteWork, Problem> {
            let input = I::read(parts, body)?;
            Ok(Box::new(move |hosting, call| work(hosting, call, input).map(O::write)))
        };
        let mut described = self.mount(&route, handler(route.clone(), I::LIMIT, Arc::new(read_input))).take();
        // The dashboard's own routes are no part of the API that a release promises.
        if route.path.starts_with("/dashboard/") {
            self.paths.as_object_mut().map(|paths| paths.shift_remove(&route.path.replace('*', "")));
            return;
        }
        I::describe(&mut described, &route.method, &mut self.schemas);
        if route.status != StatusCode::NO_CONTENT {
            described["responses"][route.status.as_str()]["content"] = O::describe(&mut self.schemas);
        }
        *self.operation(&route) = described;
    }

    /// Adds a route that is not one operation with one response, such as a WebSocket. Its handler must check the token's
    /// scope itself. Returns the route's OpenAPI description.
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

    /// Describes the JSON that a mounted route takes and returns.
    pub fn describe<I: JsonSchema, O: JsonSchema>(&mut self, route: &Route) {
        let [input, output] = [self.schemas.subschema_for::<I>(), self.schemas.subschema_for::<O>()];
        let operation = self.operation(route);
        operation["requestBody"] = json!({"content": {"application/json": {"schema": input}}});
        operation["responses"]["200"]["content"] = json!({"application/json": {"schema": output}});
    }

    fn operation(&mut self, route: &Route) -> &mut Value {
        &mut self.paths[route.path.replace('*', "")][route.method.as_str().to_lowercase()]
    }

    pub fn openapi(&mut self) -> Value {
        let components = json!({"schemas": self.schemas.take_definitions(true), "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}});
        json!({"openapi": "3.1.0", "info": {"title": "jineng", "version": env!("CARGO_PKG_VERSION")}, "paths": self.paths, "components": components})
    }
}

fn handler(route: Route, body_limit: usize, read_input: ReadInput) -> MethodRouter<Arc<App>> {
    let method = MethodFilter::try_from(route.method.clone()).unwrap_or(MethodFilter::GET);
    on(method, move |State(app): State<Arc<App>>, request: Request| handle(app, request, route, body_limit, read_input))
}

async fn handle(
    app: Arc<App>,
    request: Request,
    route: Route,
    body_limit: usize,
    read_input: ReadInput,
) -> Result<Response, Problem> {
    let (mut parts, body) = request.into_parts();
    let Authenticated { principal, .. } = parts.extensions.remove().ok_or_else(unauthorized)?;
    if !principal.token.scope.includes(route.scope) {
        let detail = format!("this needs a token with the {} scope", json!(route.scope));
        return Err(Problem::new(StatusCode::FORBIDDEN, ErrorCode::ScopeTooLow, detail, "ask an admin for one"));
    }
    let parameters = match route.path.contains('{') {
        true => Path::from_request_parts(&mut parts, &()).await.map_err(Problem::invalid)?.0,
        false => HashMap::new(),
    };
    let work = read_input(&parts, read_body(body, body_limit).await?)?;
    let visitor = Visitor::new(&app.hosting, &principal, Caller::User)?;
    // This future is dropped when the client disconnects, which cancels its run.
    let cancel_run = visitor.session.control.cancellation.cancel_on_drop();
    let slot = (route.workload == Workload::Heavy).then(|| app.heavy_slots.clone().try_acquire_owned()).transpose();
    let slot = slot.map_err(|_| Problem::busy("too many runs, commands and uploads are going"))?;
    let answer = {
        let app = app.clone();
        move || {
            let _slot = slot;
            work(&app.hosting, &ApiCall { visitor, principal, parameters })
        }
    };
    let response = if route.workload == Workload::Light && !app.hosting.library().has_embeddings() {
        answer()?
    } else {
        let mut working = tokio::task::spawn_blocking(answer);
        let ended = app.cancel.run_until_cancelled(&mut working).await;
        // If the server is stopping, this ends the run, and the client is told so.
        drop(cancel_run);
        let ended = if let Some(ended) = ended { ended } else { working.await };
        ended.map_err(|_| {
            Problem::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                ErrorCode::Crashed,
                "the request crashed",
                "please report it",
            )
        })??
    };
    // Only a read can be refused for its size. A request that may have changed something always gets its response.
    let response = if route.scope == TokenScope::Read { app.unsent.admit(response).await? } else { response };
    Ok((route.status, response).into_response())
}

/// Reads a request's body, which may have up to `limit` bytes.
pub(super) async fn read_body(body: Body, limit: usize) -> Result<Bytes, Problem> {
    let too_large = || {
        let detail = format!("the body is cut short, or larger than {} MiB", limit >> 20);
        Problem::new(StatusCode::PAYLOAD_TOO_LARGE, ErrorCode::TooLarge, detail, "send less")
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    let read = tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(body, limit)).await.map_err(|_| {
        Problem::new(StatusCode::REQUEST_TIMEOUT, ErrorCode::Timeout, "the body took too long to arrive", "try again")
    })?;
    read.map_err(|_| too_large())
}
