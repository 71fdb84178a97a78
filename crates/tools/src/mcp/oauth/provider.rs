//! Sends rmcp's requests for metadata, registration and tokens, and decides where they may go.
//!
//! rmcp's own client is not used, because it sends requests for this machine through the user's proxy, and refuses names
//! that resolve to a company's network or to the range of a fake-IP proxy.

use std::sync::Arc;
use std::time::Duration;

use jineng_net::{describe, is_loopback};
use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, OAuthAddressPolicy, OAuthHttpClient, OAuthHttpClientFuture,
    OAuthHttpRedirectPolicy, OAuthHttpRequest,
};
use url::Url;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_RESPONSE_SIZE: usize = 1 << 20;
const MAX_REDIRECTS: usize = 5;

/// Returns rmcp's OAuth client for the MCP server at `server`. The `headers` are sent only to that server's origin.
pub async fn manager(server: &Url, headers: HeaderMap) -> Result<AuthorizationManager, AuthError> {
    let client = ProviderClient { server: server.clone(), headers };
    AuthorizationManager::new_with_oauth_http_client(server.clone(), Arc::new(client)).await
}

/// Returns whether a login to `server` may use `url`. The server chooses these URLs, so it must not be able to point them
/// at this machine or at a private address. HTTPS keeps it from reaching one through a name of its own.
pub fn may_use(server: &Url, url: &Url) -> bool {
    match url.scheme() {
        "http" | "https" if is_loopback(url) => is_loopback(server),
        "https" => OAuthAddressPolicy::new(server).allows_url(url),
        _ => false,
    }
}

/// Describes an error of rmcp's with its causes, each of which is said once.
pub fn explain(error: &AuthError) -> String {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    causes
        .skip(1)
        .map(ToString::to_string)
        .fold(error.to_string(), |text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") })
}

struct ProviderClient {
    server: Url,
    headers: HeaderMap,
}

impl OAuthHttpClient for ProviderClient {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            let may_follow = request.redirect_policy == OAuthHttpRedirectPolicy::Follow;
            let request = reqwest::Request::try_from(request.request).map_err(describe)?;
            let origin = request.url().origin();
            if !may_use(&self.server, request.url()) {
                return Err(format!("{} is not a public HTTPS address", origin.ascii_serialization()).into());
            }
            let headers = if origin == self.server.origin() { self.headers.clone() } else { HeaderMap::new() };
            let redirects = Policy::custom(move |attempt| {
                let is_allowed = attempt.url().origin() == origin && attempt.previous().len() <= MAX_REDIRECTS;
                if may_follow && is_allowed { attempt.follow() } else { attempt.stop() }
            });
            let builder = jineng_net::client_for(request.url()).default_headers(headers).redirect(redirects);
            let client = builder.timeout(REQUEST_TIMEOUT).build().map_err(describe)?;
            let mut response = client.execute(request).await.map_err(describe)?;
            let (body, is_cut) = jineng_net::body(&mut response, MAX_RESPONSE_SIZE).await.map_err(describe)?;
            if is_cut {
                return Err(format!("its answer is longer than {MAX_RESPONSE_SIZE} bytes").into());
            }
            let mut answer = oauth2::HttpResponse::new(body);
            *answer.status_mut() = response.status();
            *answer.headers_mut() = response.headers().clone();
            Ok(answer)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_server_can_name_only_public_https_addresses() {
        let check = |server: &str, url: &str| may_use(&server.parse().unwrap(), &url.parse().unwrap());
        let remote = "https://mcp.example.com/mcp";
        assert!(check(remote, "https://login.example.org/token"));
        let refused =
            "http://login.example.org http://127.0.0.1:8 https://localhost https://10.0.0.1 file:///a javascript:1";
        assert_eq!(refused.split(' ').find(|url| check(remote, url)), None);
        assert!(check("http://localhost:8/mcp", "http://127.0.0.1:9/token"));
        assert!(check("https://10.0.0.1/mcp", "https://10.0.0.1/token"));
    }
}
