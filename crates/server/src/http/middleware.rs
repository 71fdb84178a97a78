//! What is done for every request: the guard's checks, the metrics, and the security headers.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::app::App;
use super::problem::Problem;

pub(super) async fn wrap(State(app): State<Arc<App>>, mut request: Request, next: Next) -> Response {
    let start = Instant::now();
    let route = request.extensions().get::<MatchedPath>().cloned();
    let is_openai = ["/v1/chat/", "/v1/models"].iter().any(|start| request.uri().path().starts_with(start));
    let mut response = match app.guard.admit(&mut request).await {
        Ok(()) => next.run(request).await,
        Err(problem) => problem.into_response(),
    };
    if let Some(problem) = response.extensions_mut().remove::<Problem>().filter(|_| is_openai) {
        *response.body_mut() = problem.for_openai().to_string().into();
        response.headers_mut().remove(header::CONTENT_LENGTH);
    }
    app.metrics.observe(route.as_ref().map_or("other", MatchedPath::as_str), response.status(), start.elapsed());
    // A skill's file must not run as a page, whatever it holds. The dashboard sets its own policy.
    let headers = response.headers_mut();
    headers.entry(header::CONTENT_SECURITY_POLICY).or_insert(HeaderValue::from_static("sandbox; default-src 'none'"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
