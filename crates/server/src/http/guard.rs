//! What every request passes first: the Host and Origin checks, its token, and that token's rate.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use governor::{DefaultDirectRateLimiter, DefaultKeyedRateLimiter, Quota};
use jineng_runtime::{Access, Principal, ServeConfig, Token};
use jineng_text::ErrorCode;
use sha2::{Digest, Sha256};

use super::App;
use super::problem::Problem;

pub(super) const HUB: &str = "/.well-known/agent-skills/";

pub(super) struct Guard {
    owner: (Vec<u8>, Arc<Principal>),
    public: Arc<Principal>,
    hosts: Vec<String>,
    rate: DefaultKeyedRateLimiter<String>,
    /// Of looking in the database for a token that is not known here yet.
    lookups: DefaultDirectRateLimiter,
    /// Cookies do not tell ports apart.
    pub cookie: String,
}

/// Who a request is from, with the secret by which that can be checked again.
#[derive(Clone)]
pub(super) struct Holder(pub Arc<Principal>, pub Arc<str>);

impl Guard {
    pub fn new(owner_secret: &str, config: ServeConfig, port: u16) -> Self {
        let anyone =
            Token { name: "(anyone)".into(), scope: Access::Read, agent: None, created_at: Default::default() };
        Self {
            owner: (Sha256::digest(owner_secret).to_vec(), Principal::owner().into()),
            public: Principal::new(anyone).into(),
            hosts: config.hosts,
            rate: governor::RateLimiter::keyed(Quota::per_second(config.rate)),
            lookups: governor::RateLimiter::direct(Quota::per_second(const { std::num::NonZeroU32::new(10).unwrap() })),
            cookie: format!("jineng-{port}"),
        }
    }

    /// A page elsewhere can point a name of its own at this server, but never a bare address or `localhost`.
    fn check_place(&self, headers: &HeaderMap) -> Result<(), Problem> {
        let text = |name| headers.get(name).map(|value: &HeaderValue| value.to_str().unwrap_or("?"));
        let name_of = |authority: &str| {
            authority.parse::<Authority>().map(|parsed| parsed.host().to_lowercase()).unwrap_or_default()
        };
        let is_listed = |name: &str| self.hosts.iter().any(|host| host.eq_ignore_ascii_case(name));
        let host = text(header::HOST).unwrap_or("localhost");
        let name = name_of(host);
        if !(name == "localhost" || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok() || is_listed(&name)) {
            return Err(Problem::new(
                StatusCode::FORBIDDEN,
                ErrorCode::HostRefused,
                "this server is not known by that name",
                "add it to `hosts` under [serve]",
            ));
        }
        match text(header::ORIGIN).map(|origin| origin.split_once("://").map_or("", |(_, authority)| authority)) {
            Some(origin) if !origin.eq_ignore_ascii_case(host) && !is_listed(origin) => Err(Problem::new(
                StatusCode::FORBIDDEN,
                ErrorCode::OriginRefused,
                "a page of another origin sent this",
                "call the API from a server",
            )),
            _ => Ok(()),
        }
    }

    fn secret_in<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        let Some(given) = headers.get(header::AUTHORIZATION) else {
            let cookies = headers
                .get_all(header::COOKIE)
                .into_iter()
                .filter_map(|line| line.to_str().ok())
                .flat_map(|line| line.split("; "));
            return cookies
                .filter_map(|cookie| cookie.split_once('='))
                .find(|(name, _)| *name == self.cookie)
                .map(|(_, secret)| secret);
        };
        given
            .to_str()
            .ok()?
            .split_once(' ')
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, secret)| secret.trim())
    }
}

impl App {
    /// Hashes are compared, so the time that it takes tells nothing of a secret.
    pub(super) fn known(&self, secret: &str) -> Option<Arc<Principal>> {
        let (hash, owner) = &self.guard.owner;
        if Sha256::digest(secret)[..] == hash[..] { Some(owner.clone()) } else { self.runtime.principal(secret) }
    }

    pub(super) async fn identify(&self, secret: &str) -> Option<Arc<Principal>> {
        if let Some(known) = self.known(secret) {
            return Some(known);
        }
        let runtime = self.guard.lookups.check().ok().map(|()| self.runtime.clone())?;
        let _ = tokio::task::spawn_blocking(move || runtime.catch_up()).await;
        self.known(secret)
    }

    async fn admit(&self, request: &mut Request) -> Result<(), Problem> {
        let (guard, path) = (&self.guard, request.uri().path());
        if path == "/healthz" {
            return Ok(());
        }
        guard.check_place(request.headers())?;
        let (is_page, in_hub) = (path == "/", path.starts_with(HUB));
        let secret: Arc<str> = guard.secret_in(request.headers()).unwrap_or_default().into();
        let holder = if secret.is_empty() { None } else { self.identify(&secret).await };
        let anyone = || (in_hub && self.runtime.serve_config().public_hub).then(|| guard.public.clone());
        let Some(principal) = holder.or_else(anyone) else {
            // The page exchanges a link's token for a cookie, or else asks for one.
            return if is_page { Ok(()) } else { Err(unauthorized()) };
        };
        if !Arc::ptr_eq(&principal, &guard.owner.1) && guard.rate.check_key(&principal.token.name).is_err() {
            return Err(Problem::new(
                StatusCode::TOO_MANY_REQUESTS,
                ErrorCode::RateLimited,
                "this token has made too many requests",
                "slow down, or raise `rate` under [serve]",
            ));
        }
        request.extensions_mut().insert(Holder(principal, secret));
        Ok(())
    }
}

pub(super) fn unauthorized() -> Problem {
    Problem::new(
        StatusCode::UNAUTHORIZED,
        ErrorCode::Unauthorized,
        "the token is missing, unknown or revoked",
        "send `Authorization: Bearer TOKEN`",
    )
}

pub(super) async fn pass(State(app): State<Arc<App>>, mut request: Request, next: Next) -> Response {
    let (start, route) = (Instant::now(), request.extensions().get::<MatchedPath>().cloned());
    let mut response = match app.admit(&mut request).await {
        Ok(()) => next.run(request).await,
        Err(problem) => problem.into_response(),
    };
    app.metrics.observe(route.as_ref().map_or("other", MatchedPath::as_str), response.status(), start.elapsed());
    // A skill's file must not run as a page, whatever it holds. The dashboard sets its own policy.
    let headers = response.headers_mut();
    headers.entry(header::CONTENT_SECURITY_POLICY).or_insert(HeaderValue::from_static("sandbox; default-src 'none'"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
