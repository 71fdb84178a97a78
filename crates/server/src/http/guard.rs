//! The checks that every request passes first: its Host and Origin headers, its token, and that token's rate limit.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::Arc;

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use governor::{DefaultDirectRateLimiter, DefaultKeyedRateLimiter, Quota, RateLimiter};
use jineng_hosting::{Hosting, Principal};
use jineng_text::ErrorCode;
use sha2::{Digest, Sha256};

use super::problem::Problem;

const HUB_PATH: &str = "/.well-known/agent-skills/";
/// How many times in a second the database is asked about a token that this replica does not know yet.
const LOOKUPS_PER_SECOND: NonZeroU32 = NonZeroU32::new(10).unwrap();

pub(super) struct Guard {
    hosting: Hosting,
    owner: Arc<Principal>,
    owner_hash: Vec<u8>,
    anonymous: Arc<Principal>,
    hosts: Vec<String>,
    rate: DefaultKeyedRateLimiter<String>,
    lookups: DefaultDirectRateLimiter,
    /// The name of the dashboard's cookie. It includes the port, because a browser sends a cookie to every port of a host.
    pub cookie: String,
}

/// Who a request is from.
#[derive(Clone)]
pub(super) struct Authenticated {
    pub principal: Arc<Principal>,
    /// The token's secret, with which a long connection checks that the token has not been revoked.
    pub secret: Arc<str>,
}

impl Guard {
    pub fn new(hosting: &Hosting, owner_secret: &str, port: u16) -> Self {
        let config = hosting.library().config();
        Self {
            hosting: hosting.clone(),
            owner: Principal::owner().into(),
            owner_hash: Sha256::digest(owner_secret).to_vec(),
            anonymous: Principal::anonymous().into(),
            hosts: config.serve.hosts.clone(),
            rate: RateLimiter::keyed(Quota::per_second(config.serve.rate)),
            lookups: RateLimiter::direct(Quota::per_second(LOOKUPS_PER_SECOND)),
            cookie: format!("jineng-{port}"),
        }
    }

    /// Guards against DNS rebinding and cross-site requests. Another site can point its own domain name at this server, but
    /// never an IP address or `localhost`, so those are always allowed.
    fn check_host_and_origin(&self, headers: &HeaderMap) -> Result<(), Problem> {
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

    /// Returns the bearer token, or else the secret in the dashboard's cookie.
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

    /// Returns who holds a secret, without asking the database. Hashes are compared, so the time that this takes reveals
    /// nothing about a secret.
    pub fn known(&self, secret: &str) -> Option<Arc<Principal>> {
        if Sha256::digest(secret)[..] == self.owner_hash[..] {
            return Some(self.owner.clone());
        }
        self.hosting.tokens.holder(secret)
    }

    /// Returns who holds a secret, even if another replica has only just issued it.
    pub async fn identify(&self, secret: &str) -> Option<Arc<Principal>> {
        if let Some(known) = self.known(secret) {
            return Some(known);
        }
        self.lookups.check().ok()?;
        let hosting = self.hosting.clone();
        let _ = tokio::task::spawn_blocking(move || hosting.catch_up()).await;
        self.known(secret)
    }

    /// Checks a request, and attaches an [`Authenticated`] to it if it has a valid token.
    pub async fn admit(&self, request: &mut Request) -> Result<(), Problem> {
        let path = request.uri().path();
        if path == "/healthz" {
            return Ok(());
        }
        self.check_host_and_origin(request.headers())?;
        let secret: Arc<str> = self.secret_in(request.headers()).unwrap_or_default().into();
        let holder = if secret.is_empty() { None } else { self.identify(&secret).await };
        let is_public = || path.starts_with(HUB_PATH) && self.hosting.library().config().serve.public_hub;
        let Some(principal) = holder.or_else(|| is_public().then(|| self.anonymous.clone())) else {
            // The dashboard's page exchanges a link's token for a cookie, or else asks for a token.
            return if path == "/" { Ok(()) } else { Err(unauthorized()) };
        };
        if !Arc::ptr_eq(&principal, &self.owner) && self.rate.check_key(&principal.token.name).is_err() {
            return Err(Problem::new(
                StatusCode::TOO_MANY_REQUESTS,
                ErrorCode::RateLimited,
                "this token has made too many requests",
                "slow down, or raise `rate` under [serve]",
            ));
        }
        request.extensions_mut().insert(Authenticated { principal, secret });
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
