//! Sends requests to the data sources, through the gate, the cache and the rate limits.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jineng_action::http::{ChosenBy, HttpRequest, HttpResponse};
use jineng_action::{CallContext, Fault, Need};
use jineng_text::ErrorCode;
use reqwest::Method;
use reqwest::header::{self, HeaderMap, HeaderValue};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::cache::{CachedResponse, MarketCache};
use crate::service::DataService;
use crate::settings::MarketSettings;

/// The largest response, in bytes. It is high because DefiLlama returns every pool at once.
const MAX_RESPONSE_SIZE: usize = 64 << 20;
/// How long a request may take if another source could answer instead.
const TIMEOUT_WITH_FALLBACK: Duration = Duration::from_secs(8);

/// The client for all data sources, set up from the user's config.
pub struct MarketClient {
    settings: MarketSettings,
    cache: Arc<MarketCache>,
}

/// Makes the requests of one tool call, and remembers which source answered last.
pub struct JsonFetcher<'a> {
    client: &'a MarketClient,
    context: &'a CallContext,
    last_source: Cell<Option<(&'static str, Timestamp)>>,
    /// Whether the source that is being asked has a fallback.
    has_fallback: Cell<bool>,
}

impl MarketClient {
    /// Creates a client that shares its cache and rate limits with the other users of `cache`.
    pub fn new(settings: MarketSettings, cache: Arc<MarketCache>) -> Self {
        Self { settings, cache }
    }

    /// Returns the permission that a request to `service` needs.
    pub fn need(&self, service: &DataService) -> Result<Need, Fault> {
        Ok(Need::host(&self.settings.endpoint(service.endpoint, "/")?, false))
    }

    /// Returns the fetcher through which one tool call makes its requests.
    pub fn open<'a>(&'a self, context: &'a CallContext) -> JsonFetcher<'a> {
        JsonFetcher { client: self, context, last_source: Cell::new(None), has_fallback: Cell::new(false) }
    }
}

impl JsonFetcher<'_> {
    /// Gets a response from the cache or the service, and passes it to `read`. It is cached only if `read` succeeds.
    pub(crate) fn get<T>(
        &self,
        service: &DataService,
        path: &str,
        query: &[(&str, &str)],
        read: impl FnOnce(&HttpResponse) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.context.require(&self.client.need(service)?)?;
        let mut url = self.client.settings.endpoint(service.endpoint, path)?;
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let fetch = || {
            let response = self.send(service, HttpRequest::get(url.clone(), ChosenBy::User))?;
            if response.truncated {
                let message = format!("{}'s response is longer than {} MiB", service.name, MAX_RESPONSE_SIZE >> 20);
                return Err(Fault::failed(message, "ask for less at once"));
            }
            Ok(Arc::new(CachedResponse {
                response,
                fetched_at: Timestamp::now(),
                expires: Instant::now() + service.cache_time,
            }))
        };
        let answer = self.client.cache.get(&url).map_or_else(fetch, Ok)?;
        let value = read(&answer.response)?;
        self.last_source.set(Some((service.name, answer.fetched_at)));
        self.client.cache.insert(url, answer);
        Ok(value)
    }

    /// Gets a response and parses it as JSON. Fails unless the status is 2xx.
    pub(crate) fn json<T: DeserializeOwned>(
        &self,
        service: &DataService,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<T, Fault> {
        self.get(service, path, query, |response| service.parse(response))
    }

    /// Posts a query, such as one in JSON-RPC or GraphQL. Its response is never cached, and may be truncated.
    pub(crate) fn post(&self, service: &DataService, path: &str, body: &Value) -> Result<HttpResponse, Fault> {
        self.context.require(&self.client.need(service)?)?;
        let url = self.client.settings.endpoint(service.endpoint, path)?;
        let response = self.send(
            service,
            HttpRequest { method: Method::POST, ..HttpRequest::get(url, ChosenBy::User) }.with_json(body),
        )?;
        self.last_source.set(Some((service.name, Timestamp::now())));
        Ok(response)
    }

    /// Fails unless the config has a key for the service.
    pub(crate) fn require_key(&self, service: &DataService) -> Result<(), Fault> {
        match self.client.settings.keys.contains_key(service.endpoint) {
            true => Ok(()),
            false => Err(Fault::failed(
                format!("{} needs a key for this", service.name),
                format!("put a free one in config.toml as `{}_key`", service.endpoint),
            )),
        }
    }

    fn send(&self, service: &DataService, mut request: HttpRequest) -> Result<HttpResponse, Fault> {
        while let Some(wait) = self.client.cache.take_turn(service) {
            self.context.sleep(wait)?;
        }
        request.limit = MAX_RESPONSE_SIZE;
        request.headers.extend(self.headers_for(service)?);
        if self.has_fallback.get() {
            request.timeout = TIMEOUT_WITH_FALLBACK;
        }
        let sent = request.send(self.context);
        // A request that ran into the run's own time limit says nothing about the service.
        self.context.remaining()?;
        let is_down = |response: &HttpResponse| {
            response.status.is_server_error() || matches!(response.status.as_u16(), 418 | 429 | 451)
        };
        self.client.cache.record_health(service, sent.as_ref().map_or(true, is_down));
        let response =
            sent.map_err(|fault| if fault.partial.is_some() { Fault::failed(fault.message, "") } else { fault })?;
        if response.status == 429 && service.endpoint == "coingecko" && self.require_key(service).is_err() {
            let hint = "try again in a minute, or put a free key in config.toml as `coingecko_key`";
            return Err(Fault::failed("coingecko limits the rate of requests that have no key (429)", hint));
        }
        Ok(response)
    }

    fn headers_for(&self, service: &DataService) -> Result<HeaderMap, Fault> {
        let mut headers = HeaderMap::new();
        if let Some(key) = self.client.settings.keys.get(service.endpoint) {
            let (name, prefix) =
                if service.endpoint == "coingecko" { ("x-cg-demo-api-key", "") } else { ("authorization", "Bearer ") };
            let invalid = |_| {
                Fault::failed(format!("`{}_key` in the config is not a valid key", service.endpoint), "copy it again")
            };
            headers.insert(name, HeaderValue::from_str(&format!("{prefix}{}", key.get()?.trim())).map_err(invalid)?);
        }
        if service.endpoint == "sina" {
            headers.insert(header::REFERER, HeaderValue::from_static("https://finance.sina.com.cn/"));
        }
        Ok(headers)
    }

    /// Tries the sources in order, and returns the first answer. "No such stock" counts as an answer. After the first
    /// source, any that the skill has no permission to reach is skipped. One that was down a moment ago is tried last.
    pub(crate) fn first_available<T>(&self, sources: &[SourceAttempt<'_, T>]) -> Result<T, Fault> {
        let mut allowed = Vec::new();
        for source in sources {
            if allowed.is_empty() || self.context.holds(&self.client.need(source.0)?)? {
                allowed.push(source);
            }
        }
        allowed.sort_by_key(|(service, _)| self.client.cache.was_down_recently(service));
        let mut causes = Vec::new();
        for (_, ask) in &allowed {
            self.has_fallback.set(allowed.len() > 1);
            let answer = ask();
            self.has_fallback.set(false);
            match answer {
                Err(fault) if fault.error_code() == ErrorCode::ToolFailed => causes.push(fault.message),
                answer => return answer,
            }
        }
        Err(Fault::failed(format!("no source answered: {}", causes.join("; ")), "try again later"))
    }

    /// Adds `source` and `fetched_at` to a result, which say where it came from and when.
    pub fn add_source(&self, mut result: Value) -> Value {
        if let Some((source, time)) = self.last_source.get() {
            result["source"] = source.into();
            result["fetched_at"] = format!("{time:.0}").into();
        }
        result
    }
}

/// A service, and the function that asks it.
pub(crate) type SourceAttempt<'a, T> = (&'static DataService, &'a dyn Fn() -> Result<T, Fault>);
