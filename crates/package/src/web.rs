//! HTTP requests. A hub's token is sent only to that hub's origin, even if a redirect or an index points elsewhere.

use std::time::Duration;

use jineng_text::ErrorCode;
use reqwest::header::LOCATION;
use reqwest::{Method, StatusCode};
use url::Url;

use crate::address::{is_safe_redirect, without_credentials};
use crate::error::Error;
use crate::fetcher::Fetcher;
use crate::limits::{MAX_STORED, too_large};

const MAX_REDIRECTS: usize = 10;
const READ_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Download {
    /// The final URL, after any redirects.
    pub url: Url,
    pub status: StatusCode,
    pub bytes: Vec<u8>,
}

impl Fetcher<'_> {
    /// Sends a request and returns the response, whatever its status is.
    pub(crate) fn request(&self, method: Method, address: &str, body: &[u8]) -> Result<Download, Error> {
        let failed = |cause: String| {
            Error::new(
                ErrorCode::FetchFailed,
                format!("{} cannot be reached: {cause}", without_credentials(address)),
                "nothing was changed; try again",
            )
        };
        let mut url = Url::parse(address).map_err(|error| failed(error.to_string()))?;
        jineng_net::wait(async {
            for _ in 0..=MAX_REDIRECTS {
                let client = jineng_net::client_for(&url).read_timeout(READ_TIMEOUT).no_gzip().build();
                let mut request =
                    client.map_err(|error| failed(jineng_net::describe(error)))?.request(method.clone(), url.clone());
                if let Some(token) =
                    self.hubs.iter().find_map(|hub| hub.token.as_ref().filter(|_| hub.url.origin() == url.origin()))
                {
                    request = request.bearer_auth(token);
                }
                if !body.is_empty() {
                    request = request.header("content-type", "application/zip").body(body.to_vec());
                }
                let mut response = request.send().await.map_err(|error| failed(jineng_net::describe(error)))?;
                if let Some(location) =
                    response.headers().get(LOCATION).filter(|_| response.status().is_redirection() && body.is_empty())
                {
                    let next = url.join(&String::from_utf8_lossy(location.as_bytes())).ok();
                    url = next
                        .filter(|next| is_safe_redirect(&url, next))
                        .ok_or_else(|| failed("it redirects to a less safe address".into()))?;
                    continue;
                }
                let mut bytes = Vec::new();
                let shown = without_credentials(url.as_str());
                while let Some(chunk) = response.chunk().await.map_err(|error| {
                    failed(format!("the download was interrupted ({})", jineng_net::describe(error)))
                })? {
                    bytes.extend_from_slice(&chunk);
                    if bytes.len() as u64 > MAX_STORED {
                        return Err(too_large(&shown));
                    }
                    (self.progress)(&format!("{shown}: {} KiB", bytes.len() >> 10));
                }
                return Ok(Download { url, status: response.status(), bytes });
            }
            Err(failed(format!("it redirects more than {MAX_REDIRECTS} times")))
        })
    }

    pub(crate) fn download(&self, address: &str) -> Result<Download, Error> {
        self.request(Method::GET, address, &[])?.successful()
    }
}

impl Download {
    pub fn successful(self) -> Result<Self, Error> {
        if self.status.is_success() {
            return Ok(self);
        }
        let problem: serde_json::Value = serde_json::from_slice(&self.bytes).unwrap_or_default();
        let hint = match (self.status.as_u16(), problem["hint"].as_str()) {
            (401 | 403, _) => "if it is a hub, give its `url` and `token` under [hubs.NAME] in config.toml; `hub publish --hub URL` also takes $JINENG_TOKEN".into(),
            (_, Some(hint)) => format!("the server says: {}", jineng_text::clip(&jineng_text::one_line(hint), 300)),
            _ => "check the address".into(),
        };
        let detail = problem["detail"].as_str().map(|detail| format!(": {detail}")).unwrap_or_default();
        Err(Error::new(
            ErrorCode::FetchFailed,
            format!("{} answered {}{detail}", without_credentials(self.url.as_str()), self.status),
            hint,
        ))
    }
}
