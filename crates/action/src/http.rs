//! One HTTP exchange on a skill's behalf: through the gate at every hop, capped, and retried only where that is safe.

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

use crate::{Fault, Need, Scope};

/// In bytes, once decompressed.
const MAX_BODY: usize = 8 << 20;
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 10;
const ATTEMPTS: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// A server that asks for a longer pause is not waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// An HTTP request that a tool makes for a skill.
pub struct Request {
    /// The HTTP method.
    pub method: Method,
    /// Where to send the request.
    pub url: Url,
    /// The request headers. Most are dropped on a redirect to another origin.
    pub headers: HeaderMap,
    /// The request body, which may be empty.
    pub body: Vec<u8>,
    /// Who chose the URL, which decides what the gate checks.
    pub chosen_by: Chooser,
    /// The most of the answer that is read, in bytes.
    pub limit: usize,
}

/// Who chose the URL.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chooser {
    /// Any host needs a grant, and one that is not public must be named in it.
    Skill,
    /// jineng or the config. The tool has passed the gate for this host, wherever it is.
    User,
}

/// An HTTP response whose body has been read.
pub struct Response {
    /// The status code.
    pub status: StatusCode,
    /// The URL that answered, after any redirects.
    pub url: Url,
    /// The response headers.
    pub headers: HeaderMap,
    /// The decompressed body, up to [`Request::limit`].
    pub body: Vec<u8>,
    /// Whether the body was longer than the limit.
    pub truncated: bool,
}

impl Request {
    /// Returns a GET request with no headers and the default size limit.
    pub fn get(url: Url, chosen_by: Chooser) -> Self {
        Self { method: Method::GET, url, headers: HeaderMap::new(), body: Vec::new(), chosen_by, limit: MAX_BODY }
    }

    /// Sets the body to `body` as JSON, and sets `Content-Type` if the request has none.
    pub fn with_json(mut self, body: &Value) -> Self {
        self.headers.entry(header::CONTENT_TYPE).or_insert(HeaderValue::from_static("application/json"));
        Self { body: body.to_string().into_bytes(), ..self }
    }

    /// Sends the request, with retries, and follows redirects. An error status is returned as a response.
    pub fn send(mut self, scope: &Scope) -> Result<Response, Fault> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.with_retries(client(self.admit(scope)?)?, scope)?;
            let location = response.headers.get(header::LOCATION).filter(|_| response.status.is_redirection());
            // A configured recipient that redirects has not taken the message, and the message goes nowhere else.
            let Some(location) = location.filter(|_| self.chosen_by == Chooser::Skill || self.method.is_safe()) else {
                return Ok(response);
            };
            let next = self.url.join(&String::from_utf8_lossy(location.as_bytes())).map(String::from);
            self.follow(parse_url(&next.unwrap_or_default())?, response.status);
        }
        let hint = "check the address; a page that wants a login or a cookie often does this";
        Err(Fault::failed(format!("{} redirects more than {MAX_REDIRECTS} times", self.host()), hint))
    }

    fn follow(&mut self, next: Url, status: StatusCode) {
        if next.origin() != self.url.origin() {
            // Any header may be a credential.
            let harmless = [header::ACCEPT, header::ACCEPT_LANGUAGE, header::USER_AGENT, header::CONTENT_TYPE];
            self.headers =
                harmless.into_iter().filter_map(|name| Some((name.clone(), self.headers.remove(name)?))).collect();
            self.chosen_by = Chooser::Skill;
        }
        if !matches!(status.as_u16(), 307 | 308) && self.method != Method::HEAD {
            (self.method, self.body) = (Method::GET, Vec::new());
            self.headers.remove(header::CONTENT_TYPE);
        }
        self.url = next;
    }

    fn admit(&self, scope: &Scope) -> Result<Route, Fault> {
        let open = if is_loopback(&self.url) { Route::Direct } else { Route::Anywhere };
        if self.chosen_by == Chooser::User {
            return Ok(open);
        }
        // Before DNS, since a look-up already tells the world a name of the skill's choosing.
        scope.require(&need(&self.url))?;
        let time = scope.remaining()?.min(TIMEOUT);
        // A name that does not resolve here may resolve at the user's proxy.
        let found =
            wait(async { tokio::time::timeout(time, tokio::net::lookup_host((self.host(), 0))).await.ok()?.ok() });
        if is_private(&self.url) || found.into_iter().flatten().any(|address| !is_public(address.ip())) {
            return scope.require(&Need::host(&self.url, true)).map(|()| open);
        }
        Ok(Route::PublicOnly)
    }

    /// A request that may change something is repeated only if it surely had no effect.
    fn with_retries(&self, client: &Client, scope: &Scope) -> Result<Response, Fault> {
        let mut attempt = 1;
        loop {
            let result = wait(self.once(client, scope.remaining()?.min(TIMEOUT)));
            let may_repeat = match &result {
                Ok(response) => {
                    response.status == 429 || self.method.is_safe() && matches!(response.status.as_u16(), 502..=504)
                }
                Err(error) => !error.is_timeout() && (error.is_connect() || self.method.is_safe()),
            };
            let pause = result.as_ref().ok().and_then(Response::retry_after).unwrap_or(FIRST_PAUSE * attempt * attempt);
            if !may_repeat || attempt == ATTEMPTS || pause > LONGEST_PAUSE.min(scope.remaining()?) {
                return result.map_err(|error| {
                    let unsure = !self.method.is_safe() && !error.is_connect();
                    let hint = if unsure { "it may have arrived, so it was not sent again" } else { "" };
                    Fault::failed(
                        format!("the request to {} failed: {}", self.host(), jineng_net::describe(error)),
                        hint,
                    )
                });
            }
            scope.sleep(pause)?;
            attempt += 1;
        }
    }

    async fn once(&self, client: &Client, time: Duration) -> reqwest::Result<Response> {
        let request = client.request(self.method.clone(), self.url.clone()).headers(self.headers.clone()).timeout(time);
        let has_body = !self.body.is_empty() || !self.method.is_safe();
        let mut response = if has_body { request.body(self.body.clone()) } else { request }.send().await?;
        let (body, truncated) = jineng_net::body(&mut response, self.limit).await?;
        Ok(Response {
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

impl Response {
    /// In the encoding that the header names, else the one that a page names in its head, else UTF-8.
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

    /// The body of a successful answer from `service`.
    pub fn json(&self, service: &str) -> Result<Value, Fault> {
        self.success(service)?;
        serde_json::from_slice(&self.body).map_err(|_| {
            Fault::failed(
                format!("{service} did not answer in JSON"),
                "it may be blocking this address, or have changed",
            )
        })
    }

    /// Fails unless the status is 2xx. `service` names the server in the error.
    pub fn success(&self, service: &str) -> Result<(), Fault> {
        if self.status.is_success() {
            return Ok(());
        }
        let hint = self.retry_after().map(|pause| format!("try again in {} seconds", pause.as_secs()));
        Err(Fault::failed(format!("{service} answered {}", self.status), hint.unwrap_or_default()))
    }

    /// Telegram says it in the body.
    fn retry_after(&self) -> Option<Duration> {
        let in_body = || serde_json::from_slice::<Value>(&self.body).ok()?["parameters"]["retry_after"].as_u64();
        jineng_net::retry_after(&self.headers).or_else(|| (self.status == 429).then(in_body)?.map(Duration::from_secs))
    }
}

/// A URL that a skill gave.
pub fn parse_url(text: &str) -> Result<Url, Fault> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Fault::invalid("that is not a web address", "a URL must start with http:// or https://"))
}

/// What reaching such a URL needs, as far as can be told without DNS.
pub fn need(url: &Url) -> Need {
    Need::host(url, is_private(url))
}

#[derive(Clone, Copy)]
enum Route {
    /// A name that was public when the gate looked must still be so when the connection is made.
    PublicOnly,
    Anywhere,
    /// This machine, which is never behind a proxy.
    Direct,
}

fn client(route: Route) -> Result<&'static Client, Fault> {
    static CLIENTS: [OnceLock<Result<Client, String>>; 3] = [const { OnceLock::new() }; 3];
    let build = || match route {
        Route::PublicOnly => jineng_net::client().dns_resolver(Arc::new(PublicOnly)),
        Route::Anywhere => jineng_net::client(),
        Route::Direct => jineng_net::client().no_proxy(),
    };
    let built = CLIENTS[route as usize].get_or_init(|| build().build().map_err(jineng_net::describe));
    built.as_ref().map_err(|cause| {
        Fault::failed(format!("HTTP cannot be set up: {cause}"), "install the system's CA certificates")
    })
}

struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found: Vec<SocketAddr> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if found.iter().all(|address| is_public(address.ip())) || is_proxy(name.as_str()) {
                return Ok(Box::new(found.into_iter()) as Addrs);
            }
            Err(Box::<dyn Error + Send + Sync>::from("its name now leads to an address that is not public"))
        })
    }
}

fn is_proxy(host: &str) -> bool {
    let names = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];
    let mut proxies = names.into_iter().filter_map(|name| std::env::var(name).ok());
    // A skill cannot name `localhost` and get this far, and the system's own proxy setting often does.
    host == "localhost" || proxies.any(|proxy| proxy.split(['/', '@', ':']).any(|part| part == host))
}
