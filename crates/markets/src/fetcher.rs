//! Sends requests to the data sources, through the gate, the cache and the rate limits.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use jineng_action::http::{ChosenBy, HttpRequest, HttpResponse};
use jineng_action::{CallContext, Fault, Need};
use jineng_text::ErrorCode;
use reqwest::header::HeaderValue;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::cache::{CachedResponse, MarketCache};
use crate::service::DataService;
use crate::settings::MarketSettings;

/// The largest response, in bytes. It is high because DefiLlama returns every pool at once.
const MAX_RESPONSE_SIZE: usize = 64 << 20;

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
        JsonFetcher { client: self, context, last_source: Cell::new(None) }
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
        let answer = self.client.cache.get(&url).map_or_else(|| self.fetch(service, url.clone()).map(Arc::new), Ok)?;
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

    fn fetch(&self, service: &DataService, url: Url) -> Result<CachedResponse, Fault> {
        while let Some(wait) = self.client.cache.take_turn(service) {
            self.context.sleep(wait)?;
        }
        let mut request = HttpRequest { limit: MAX_RESPONSE_SIZE, ..HttpRequest::get(url, ChosenBy::User) };
        if let Some(key) = self.client.settings.coingecko_key.as_ref().filter(|_| service.endpoint == "coingecko") {
            let key = HeaderValue::from_str(&key.get()?);
            let key =
                key.map_err(|_| Fault::failed("`coingecko_key` in the config is not a valid key", "copy it again"))?;
            request.headers.insert("x-cg-demo-api-key", key);
        }
        let response = request.send(self.context)?;
        if response.truncated {
            let message = format!("{}'s response is longer than {} MiB", service.name, MAX_RESPONSE_SIZE >> 20);
            return Err(Fault::failed(message, "ask for less at once"));
        }
        if response.status == 429 && service.endpoint == "coingecko" && self.client.settings.coingecko_key.is_none() {
            let hint = "try again in a minute, or put a free key in config.toml as `coingecko_key`";
            return Err(Fault::failed("coingecko limits the rate of requests that have no key (429)", hint));
        }
        Ok(CachedResponse { response, fetched_at: Timestamp::now(), expires: Instant::now() + service.cache_time })
    }

    /// Tries the sources in order, and returns the first answer. "No such stock" counts as an answer. After the first
    /// source, any that the skill has no permission to reach is skipped.
    pub(crate) fn first_available<T>(&self, sources: &[SourceAttempt<'_, T>]) -> Result<T, Fault> {
        let mut causes = Vec::new();
        for (service, ask) in sources {
            if causes.is_empty() || self.context.holds(&self.client.need(service)?)? {
                match ask() {
                    Err(fault) if fault.error_code() == ErrorCode::ToolFailed => causes.push(fault.message),
                    answer => return answer,
                }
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
