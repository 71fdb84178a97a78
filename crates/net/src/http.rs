//! Builds HTTP clients, and reads responses and errors in the same way for every caller.

use std::error::Error;
use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{Client, ClientBuilder, Response};

use crate::address::is_loopback;

/// Returns a builder for a client that uses the user's proxy settings, follows no redirects and never retries.
pub fn client() -> ClientBuilder {
    // The result is ignored, because a program that embeds jineng may have installed its own crypto provider.
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds in seconds where aws-lc takes minutes"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
        .user_agent(concat!("jineng/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
}

/// Like [`client`], for requests to `url`. The proxy is bypassed if the URL's host is this machine.
pub fn client_for(url: &url::Url) -> ClientBuilder {
    if is_loopback(url) { client().no_proxy() } else { client() }
}

/// Reads at most `limit` bytes of the decompressed body. The second value is true if the body was longer.
pub async fn body(response: &mut Response, limit: usize) -> reqwest::Result<(Vec<u8>, bool)> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > limit {
            bytes.truncate(limit);
            return Ok((bytes, true));
        }
    }
    Ok((bytes, false))
}

/// Returns how long the `Retry-After` header asks the client to wait. The header may hold seconds or a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until = || Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    text.parse().ok().map(Duration::from_secs).or_else(until)
}

/// Describes the root cause of a failed request. The URL is left out, because it may contain a token.
pub fn describe(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "it did not answer in time".into();
    }
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |error| Error::source(*error));
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// Returns the URL's path with its percent-encoding decoded.
pub fn decoded_path(url: &url::Url) -> String {
    percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy().into_owned()
}
