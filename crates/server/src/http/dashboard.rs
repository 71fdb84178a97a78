//! The dashboard's files, its sign-in, and a skill's Markdown made safe to show.

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Extension, Router};
use include_dir::{Dir, include_dir};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::app::App;
use super::guard::Authenticated;

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/dashboard");
/// Only the dashboard's own scripts run, and nothing is fetched from elsewhere.
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; base-uri 'none'; \
    form-action 'self'; frame-ancestors 'none'";

#[derive(serde::Deserialize)]
struct SignInLink {
    token: Option<String>,
}

pub(super) fn routes() -> Router<Arc<App>> {
    Router::new().route("/", get(page)).route("/dashboard/{*path}", get(async |Path(path): Path<String>| file(&path)))
}

async fn page(
    State(app): State<Arc<App>>,
    holder: Option<Extension<Authenticated>>,
    Query(link): Query<SignInLink>,
    headers: HeaderMap,
) -> Response {
    match link.token.as_deref().map(str::trim) {
        Some(secret) if app.guard.identify(secret).await.is_some() => {
            let secure =
                if headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https") { "; Secure" } else { "" };
            let cookie =
                format!("{}={secret}; Path=/; Max-Age=2592000; HttpOnly; SameSite=Lax{secure}", app.guard.cookie);
            ([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response()
        }
        None if holder.is_some() => file("index.html"),
        _ => (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], file("sign-in.html")).into_response(),
    }
}

fn file(path: &str) -> Response {
    let Some(file) = FILES.get_file(path) else { return StatusCode::NOT_FOUND.into_response() };
    let kind = format!("{}; charset=utf-8", mime_guess::from_path(path).first_or_text_plain());
    let policies = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::CACHE_CONTROL, "no-cache"),
        (header::REFERRER_POLICY, "same-origin"),
    ];
    ([(header::CONTENT_TYPE, kind)], policies, file.contents()).into_response()
}

/// Renders Markdown as HTML that is safe to show. HTML in it is escaped, images are dropped, and only http and https
/// links are kept.
pub(super) fn render(markdown: &str) -> String {
    let mut is_linked = Vec::new();
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).filter_map(
        |event| match event {
            Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
            Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
            Event::Start(Tag::Link { ref dest_url, .. }) => {
                is_linked.push(dest_url.starts_with("https://") || dest_url.starts_with("http://"));
                is_linked.last().copied()?.then_some(event)
            }
            Event::End(TagEnd::Link) => is_linked.pop()?.then_some(event),
            other => Some(other),
        },
    );
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}
