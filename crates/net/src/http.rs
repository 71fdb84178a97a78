//! Small pieces that every HTTP caller needs.

use std::error::Error;
use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{Client, ClientBuilder, Response};

/// A client that follows the user's proxy settings, and neither redirects nor retries by itself.
pub fn client() -> ClientBuilder {
    // An embedding program may have chosen its own provider already.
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

/// As [`client`], for one address. This machine is never behind a proxy.
pub fn client_for(url: &url::Url) -> ClientBuilder {
    if crate::is_loopback(url) { client().no_proxy() } else { client() }
}

/// At most `limit` bytes of the body, once decompressed, and whether there were more.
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

/// How long the server asks to be left alone, in either of the header's forms.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until = || Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    text.parse().ok().map(Duration::from_secs).or_else(until)
}

/// The root cause of a failed request, without its URL, which may hold a token.
pub fn describe(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "it did not answer in time".into();
    }
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |error| Error::source(*error));
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// A URL's path as people read it.
pub fn decoded_path(url: &url::Url) -> String {
    percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy().into_owned()
}
