//! HTTP requests on behalf of a skill. Each redirect passes the gate, the size of a response is limited, and a request
//! is retried only where that is safe.

use std::error::Error;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use jineng_net::{is_loopback, is_private, is_public, wait};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Client, Method, StatusCode};
use serde_json::Value;
use url::Url;

use crate::context::CallContext;
use crate::fault::Fault;
use crate::permission::Need;

/// The default limit on a response body, in bytes after decompression.
const MAX_BODY: usize = 8 << 20;
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 10;
const MAX_ATTEMPTS: u32 = 3;
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(250);
/// The longest wait before a retry. If a server asks for more, the request is not retried.
const MAX_RETRY_DELAY: Duration = Duration::from_secs(30);

/// An HTTP request that a tool makes for a skill.
pub struct HttpRequest {
    /// The HTTP method.
    pub method: Method,
    /// Where to send the request.
    pub url: Url,
    /// The request headers. Most are dropped on a redirect to another origin.
    pub headers: HeaderMap,
    /// The request body, which may be empty.
    pub body: Vec<u8>,
    /// Who chose the URL, which decides what the gate checks.
    pub chosen_by: ChosenBy,
    /// How much of the response body to read at most, in bytes.
    pub limit: usize,
    /// How long one attempt may take.
    pub timeout: Duration,
}

/// Who chose the URL.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChosenBy {
    /// The skill chose it. Every host needs a grant, and a host that is not public must be named in that grant.
    Skill,
    /// jineng or the user's config chose it. The tool has already passed the gate for this host, which may be private.
    User,
}

/// An HTTP response whose body has been read.
pub struct HttpResponse {
    /// The status code.
    pub status: StatusCode,
    /// The URL that answered, after any redirects.
    pub url: Url,
    /// The response headers.
    pub headers: HeaderMap,
    /// The decompressed body, up to [`HttpRequest::limit`].
    pub body: Vec<u8>,
    /// Whether the body was longer than the limit.
    pub truncated: bool,
}

impl HttpRequest {
    /// Returns a GET request with no headers and the default size limit.
    pub fn get(url: Url, chosen_by: ChosenBy) -> Self {
        Self {
            method: Method::GET,
            url,
            headers: HeaderMap::new(),
            body: Vec::new(),
            chosen_by,
            limit: MAX_BODY,
            timeout: TIMEOUT,
        }
    }

    /// Sets the body to `body` as JSON, and sets `Content-Type` if the request has none.
    pub fn with_json(mut self, body: &Value) -> Self {
        self.headers.entry(header::CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json"));
        Self { body: body.to_string().into_bytes(), ..self }
    }

    /// Sends the request, with retries, and follows redirects. An error status is returned as a response.
    pub fn send(mut self, context: &CallContext) -> Result<HttpResponse, Fault> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send_with_retries(client(self.check_url(context)?)?, context)?;
            let location = response.headers.get(header::LOCATION).filter(|_| response.status.is_redirection());
            // A configured recipient that redirects has not accepted the message, which must not go anywhere else.
            let Some(location) = location.filter(|_| self.chosen_by == ChosenBy::Skill || self.method.is_safe()) else {
                return Ok(response);
            };
            let next = self.url.join(&String::from_utf8_lossy(location.as_bytes())).map(String::from);
            self.follow(parse_url(&next.unwrap_or_default())?, response.status);
        }
        let hint = "check the address; a page that wants a login or a cookie often does this";
        Err(Fault::failed(format!("{} redirects more than {MAX_REDIRECTS} times", self.host()), hint))
    }

    /// Changes the request so that it follows a redirect to `next`.
    fn follow(&mut self, next: Url, status: StatusCode) {
        if next.origin() != self.url.origin() {
            // Any header may be a credential.
            let harmless = [header::ACCEPT, header::ACCEPT_LANGUAGE, header::USER_AGENT, header::CONTENT_TYPE];
            self.headers =
                harmless.into_iter().filter_map(|name| Some((name.clone(), self.headers.remove(name)?))).collect();
            self.chosen_by = ChosenBy::Skill;
        }
        if !matches!(status.as_u16(), 307 | 308) && self.method != Method::HEAD {
            self.method = Method::GET;
            self.body = Vec::new();
            self.headers.remove(header::CONTENT_TYPE);
        }
        self.url = next;
    }

    /// Passes the URL through the gate, and returns the kind of client that may connect to it.
    fn check_url(&self, context: &CallContext) -> Result<ClientKind, Fault> {
        let unrestricted = if is_loopback(&self.url) { ClientKind::Direct } else { ClientKind::Anywhere };
        if self.chosen_by == ChosenBy::User {
            return Ok(unrestricted);
        }
        // Check before the DNS lookup, because a lookup already sends out a name that the skill chose.
        context.require(&url_need(&self.url))?;
        let time = context.remaining()?.min(TIMEOUT);
        // A name that does not resolve here may resolve at the user's proxy.
        let found =
            wait(async { tokio::time::timeout(time, tokio::net::lookup_host((self.host(), 0))).await.ok()?.ok() });
        if is_private(&self.url) || found.into_iter().flatten().any(|address| !is_public(address.ip())) {
            return context.require(&Need::host(&self.url, true)).map(|()| unrestricted);
        }
        Ok(ClientKind::PublicOnly)
    }

    /// Sends the request with retries. One that may change something is retried only if it certainly had no effect.
    fn send_with_retries(&self, client: &Client, context: &CallContext) -> Result<HttpResponse, Fault> {
        let mut attempt = 1;
        loop {
            let result = wait(self.send_once(client, context.remaining()?.min(self.timeout)));
            let may_retry = match &result {
                Ok(response) => {
                    response.status == 429 || self.method.is_safe() && matches!(response.status.as_u16(), 502..=504)
                }
                Err(error) => !error.is_timeout() && (error.is_connect() || self.method.is_safe()),
            };
            let delay = result
                .as_ref()
                .ok()
                .and_then(HttpResponse::retry_after)
                .unwrap_or(FIRST_RETRY_DELAY * attempt * attempt);
            if !may_retry || attempt == MAX_ATTEMPTS || delay > MAX_RETRY_DELAY.min(context.remaining()?) {
                return result.map_err(|error| {
                    let may_have_arrived = !self.method.is_safe() && !error.is_connect();
                    let fault = Fault::failed(
                        format!("the request to {} failed: {}", self.host(), jineng_net::describe(error)),
                        "",
                    );
                    if may_have_arrived { possibly_delivered(fault) } else { fault }
                });
            }
            context.sleep(delay)?;
            attempt += 1;
        }
    }

    async fn send_once(&self, client: &Client, time: Duration) -> reqwest::Result<HttpResponse> {
        let request = client.request(self.method.clone(), self.url.clone()).headers(self.headers.clone()).timeout(time);
        let has_body = !self.body.is_empty() || !self.method.is_safe();
        let mut response = if has_body { request.body(self.body.clone()) } else { request }.send().await?;
        let (body, truncated) = jineng_net::body(&mut response, self.limit).await?;
        Ok(HttpResponse {
            status: response.status(),
            url: self.url.clone(),
            headers: response.headers().clone(),
            body,
            truncated,
        })
    }

    fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }
}

impl HttpResponse {
    /// Decodes the body. It uses the charset in `Content-Type`, or else the one in an HTML page's head, or else UTF-8.
    pub fn text(&self) -> String {
        let head = String::from_utf8_lossy(&self.body[..self.body.len().min(2048)]);
        let label = |text: &str| {
            let rest = text.to_ascii_lowercase().split_once("charset=")?.1.trim_start_matches(['"', '\'']).to_owned();
            encoding_rs::Encoding::for_label(rest.split(['"', '\'', ';', ' ', '>', '/']).next()?.as_bytes())
        };
        let named =
            label(self.content_type()).or_else(|| label(&head).filter(|_| self.content_type().contains("html")));
        named.unwrap_or(encoding_rs::UTF_8).decode(&self.body).0.into_owned()
    }

    /// Returns the `Content-Type` header, or an empty string.
    pub fn content_type(&self) -> &str {
        self.headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    /// Parses the body of a successful response as JSON. `service` names the server in an error.
    pub fn json(&self, service: &str) -> Result<Value, Fault> {
        self.success(service)?;
        serde_json::from_slice(&self.body).map_err(|_| {
            Fault::failed(
                format!("{service} did not answer in JSON"),
                "it may be blocking this address, or its API may have changed",
            )
        })
    }

    /// Fails unless the status is 2xx. `service` names the server in the error.
    pub fn success(&self, service: &str) -> Result<(), Fault> {
        if self.status.is_success() {
            return Ok(());
        }
        let hint = self.retry_after().map(|delay| format!("try again in {} seconds", delay.as_secs()));
        Err(Fault::failed(format!("{service} answered {}", self.status), hint.unwrap_or_default()))
    }

    /// Returns how long the server asks to wait before a retry. Telegram puts that in the body instead of a header.
    fn retry_after(&self) -> Option<Duration> {
        let in_body = || serde_json::from_slice::<Value>(&self.body).ok()?["parameters"]["retry_after"].as_u64();
        jineng_net::retry_after(&self.headers).or_else(|| (self.status == 429).then(in_body)?.map(Duration::from_secs))
    }
}

/// Marks the failure of a request that the server may have carried out all the same. A script sees `may_have_arrived`.
pub fn possibly_delivered(fault: Fault) -> Fault {
    let hint = "it may have arrived, so it was not sent again".into();
    Fault { hint, ..fault }.with_partial(serde_json::json!({"may_have_arrived": true}))
}

/// Parses a URL that a skill gave. Only HTTP and HTTPS are accepted.
pub fn parse_url(text: &str) -> Result<Url, Fault> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Fault::invalid("the URL is not a valid web address", "a URL must start with http:// or https://"))
}

/// Returns what a request to `url` needs, as far as that is known without a DNS lookup.
pub fn url_need(url: &Url) -> Need {
    Need::host(url, is_private(url))
}

#[derive(Clone, Copy)]
enum ClientKind {
    /// Connects only to public addresses. A name that was public at the gate must still be public when connecting.
    PublicOnly,
    /// Connects to any address.
    Anywhere,
    /// Connects to this machine, and so never uses a proxy.
    Direct,
}

fn client(kind: ClientKind) -> Result<&'static Client, Fault> {
    static CLIENTS: [OnceLock<Result<Client, String>>; 3] = [const { OnceLock::new() }; 3];
    let build = || match kind {
        ClientKind::PublicOnly => jineng_net::client().dns_resolver(Arc::new(PublicOnlyResolver)),
        ClientKind::Anywhere => jineng_net::client(),
        ClientKind::Direct => jineng_net::client().no_proxy(),
    };
    let built = CLIENTS[kind as usize].get_or_init(|| build().build().map_err(jineng_net::describe));
    built.as_ref().map_err(|cause| {
        Fault::failed(format!("HTTP cannot be set up: {cause}"), "install the system's CA certificates")
    })
}

struct PublicOnlyResolver;

impl Resolve for PublicOnlyResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found: Vec<SocketAddr> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if found.iter().all(|address| is_public(address.ip())) || is_proxy(name.as_str()) {
                return Ok(Box::new(found.into_iter()) as Addrs);
            }
            Err(Box::<dyn Error + Send + Sync>::from("its host name now resolves to an address that is not public"))
        })
    }
}

fn is_proxy(host: &str) -> bool {
    let names = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];
    let mut proxies = names.into_iter().filter_map(|name| std::env::var(name).ok());
    // A skill's own request to `localhost` never reaches this resolver, but the system's proxy is often there.
    host == "localhost" || proxies.any(|proxy| proxy.split(['/', '@', ':']).any(|part| part == host))
}
