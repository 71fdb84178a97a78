//! The dashboard's files, and signing in and out.

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Extension, Form, Router};
use include_dir::{Dir, include_dir};

use super::app::App;
use super::guard::Authenticated;

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/dashboard");
/// Only the dashboard's own scripts run, and nothing is fetched from elsewhere.
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; base-uri 'none'; \
    form-action 'self'; frame-ancestors 'none'";
const POLICIES: [(HeaderName, &str); 3] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::CACHE_CONTROL, "no-cache"),
    (header::REFERRER_POLICY, "same-origin"),
];
const SIGN_IN: &str = include_str!("../../dashboard/sign-in.html");

#[derive(serde::Deserialize)]
struct SignInLink {
    token: Option<String>,
}

pub(super) fn routes() -> Router<Arc<App>> {
    let sign_in = async |app, headers, Form(form)| page(app, None, Query(form), headers).await;
    let sign_out = async |State(app): State<Arc<App>>, headers| (cookie(&app, &headers, ""), StatusCode::NO_CONTENT);
    Router::new()
        .route("/", get(page).post(sign_in))
        .route("/dashboard/api/sign-out", post(sign_out))
        .route("/dashboard/{*path}", get(async |Path(path): Path<String>| file(&path)))
}

async fn page(
    State(app): State<Arc<App>>,
    holder: Option<Extension<Authenticated>>,
    Query(link): Query<SignInLink>,
    headers: HeaderMap,
) -> Response {
    let form = match link.token.as_deref().map(str::trim) {
        Some(secret) if app.guard.identify(secret).await.is_some() => {
            return (cookie(&app, &headers, secret), Redirect::to("/")).into_response();
        }
        None if holder.is_some() => return file("index.html"),
        Some(_) => SIGN_IN.replace(r#"role="alert" hidden"#, r#"role="alert""#),
        None => SIGN_IN.into(),
    };
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], POLICIES, Html(form)).into_response()
}

/// Returns the header that stores a secret in the browser for 30 days. An empty secret deletes the cookie.
fn cookie(app: &App, headers: &HeaderMap, secret: &str) -> [(HeaderName, String); 1] {
    let secure = if headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https") { "; Secure" } else { "" };
    let age = if secret.is_empty() { 0 } else { 30 * 86_400 };
    [(
        header::SET_COOKIE,
        format!("{}={secret}; Path=/; Max-Age={age}; HttpOnly; SameSite=Lax{secure}", app.guard.cookie),
    )]
}

fn file(path: &str) -> Response {
    let Some(file) = FILES.get_file(path) else { return StatusCode::NOT_FOUND.into_response() };
    let kind = format!("{}; charset=utf-8", mime_guess::from_path(path).first_or_text_plain());
    ([(header::CONTENT_TYPE, kind)], POLICIES, file.contents()).into_response()
}
