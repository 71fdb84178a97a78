//! Asking the data services: at a pace that they tolerate, and not twice for the same thing.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jineng_action::http::{ChosenBy, HttpRequest, HttpResponse};
use jineng_action::{Fault, Need, Scope};
use jineng_text::ErrorCode;
use reqwest::header::HeaderValue;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::settings::MarketSettings;

/// In bytes. DefiLlama answers with every pool at once.
const MAX_ANSWER: usize = 64 << 20;
const MAX_CACHED: usize = 96 << 20;

/// One host of a data service.
pub struct Service {
    /// Its key under `[endpoints]`.
    pub endpoint: &'static str,
    /// The `source` of a result.
    pub name: &'static str,
    /// The least time between two requests.
    pub pause: Duration,
    /// How long an answer is used again.
    pub fresh_for: Duration,
}

/// The services, as the config sets them up.
pub struct Feeds {
    settings: MarketSettings,
    traffic: Arc<Traffic>,
}

/// What the data services have answered, and when each may be asked again. It outlasts a change of the config.
#[derive(Default)]
pub struct Traffic {
    answers: Mutex<HashMap<Url, Arc<Answer>>>,
    next_turns: Mutex<HashMap<&'static str, Instant>>,
}

struct Answer {
    response: HttpResponse,
    fetched_at: Timestamp,
    expires: Instant,
}

/// The services, for one call.
pub struct Feed<'a> {
    feeds: &'a Feeds,
    scope: &'a Scope,
    last: Cell<Option<(&'static str, Timestamp)>>,
}

impl Feeds {
    /// Creates a client that shares its cache and rate limits with the other users of `traffic`.
    pub fn new(settings: MarketSettings, traffic: Arc<Traffic>) -> Self {
        Self { settings, traffic }
    }

    /// Returns the permission that a request to `service` needs.
    pub fn need(&self, service: &Service) -> Result<Need, Fault> {
        Ok(Need::host(&self.settings.endpoint(service.endpoint, "/")?, false))
    }

    /// Returns the handle through which one tool call makes its requests.
    pub fn open<'a>(&'a self, scope: &'a Scope) -> Feed<'a> {
        Feed { feeds: self, scope, last: Cell::new(None) }
    }

    fn cached(&self, url: &Url) -> Option<Arc<Answer>> {
        let mut answers = self.traffic.answers.lock().unwrap_or_else(PoisonError::into_inner);
        answers.retain(|_, answer| answer.expires > Instant::now());
        answers.get(url).cloned()
    }

    fn keep(&self, url: Url, answer: Arc<Answer>) {
        let mut answers = self.traffic.answers.lock().unwrap_or_else(PoisonError::into_inner);
        if answers.values().chain([&answer]).map(|kept| kept.response.body.len()).sum::<usize>() > MAX_CACHED {
            answers.clear();
        }
        answers.insert(url, answer);
    }

    /// Takes the service's next turn if it has come, and else says how long that will be.
    fn take_turn(&self, service: &Service) -> Option<Duration> {
        let (mut turns, now) = (self.traffic.next_turns.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        let wait = turns.get(service.endpoint).and_then(|turn| turn.checked_duration_since(now));
        if wait.is_none() {
            turns.insert(service.endpoint, now + service.pause);
        }
        wait
    }
}

impl Feed<'_> {
    /// What `read` makes of the answer. Only an answer that it accepts is cached.
    pub(crate) fn get<T>(
        &self,
        service: &Service,
        path: &str,
        query: &[(&str, &str)],
        read: impl FnOnce(&HttpResponse) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.scope.require(&self.feeds.need(service)?)?;
        let mut url = self.feeds.settings.endpoint(service.endpoint, path)?;
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let answer = self.feeds.cached(&url).map_or_else(|| self.fetch(service, url.clone()).map(Arc::new), Ok)?;
        let value = read(&answer.response)?;
        self.last.set(Some((service.name, answer.fetched_at)));
        self.feeds.keep(url, answer);
        Ok(value)
    }

    /// A successful answer, of the shape `T`.
    pub(crate) fn json<T: DeserializeOwned>(
        &self,
        service: &Service,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<T, Fault> {
        self.get(service, path, query, |response| service.parse(response))
    }

    fn fetch(&self, service: &Service, url: Url) -> Result<Answer, Fault> {
        while let Some(wait) = self.feeds.take_turn(service) {
            self.scope.sleep(wait)?;
        }
        let mut request = HttpRequest { limit: MAX_ANSWER, ..HttpRequest::get(url, ChosenBy::User) };
        if let Some(key) = self.feeds.settings.coingecko_key.as_ref().filter(|_| service.endpoint == "coingecko") {
            let key = HeaderValue::from_str(&key.get()?);
            let key = key.map_err(|_| Fault::failed("`coingecko_key` in the config is no key", "copy it again"))?;
            request.headers.insert("x-cg-demo-api-key", key);
        }
        let response = request.send(self.scope)?;
        if response.truncated {
            let message = format!("{}'s answer is longer than {} MiB", service.name, MAX_ANSWER >> 20);
            return Err(Fault::failed(message, "ask for less at once"));
        }
        if response.status == 429 && service.endpoint == "coingecko" && self.feeds.settings.coingecko_key.is_none() {
            let hint = "try again in a minute, or put a free key in config.toml as `coingecko_key`";
            return Err(Fault::failed("coingecko limits the rate of requests that have no key (429)", hint));
        }
        Ok(Answer { response, fetched_at: Timestamp::now(), expires: Instant::now() + service.fresh_for })
    }

    /// The first answer of services that stand in for each other. One that says "no such stock" has answered, and one
    /// that the skill may not reach is passed over.
    pub(crate) fn first<T>(&self, sources: &[Source<'_, T>]) -> Result<T, Fault> {
        let mut causes = Vec::new();
        for (service, ask) in sources {
            if causes.is_empty() || self.scope.holds(&self.feeds.need(service)?)? {
                match ask() {
                    Err(fault) if fault.error_code() == ErrorCode::ToolFailed => causes.push(fault.message),
                    answer => return answer,
                }
            }
        }
        Err(Fault::failed(format!("no source answered: {}", causes.join("; ")), "try again later"))
    }

    /// Adds where the result came from, and when.
    pub fn sign(&self, mut result: Value) -> Value {
        if let Some((source, time)) = self.last.get() {
            result["source"] = source.into();
            result["fetched_at"] = format!("{time:.0}").into();
        }
        result
    }
}

/// A service, and how to ask it.
pub(crate) type Source<'a, T> = (&'static Service, &'a dyn Fn() -> Result<T, Fault>);

impl Service {
    pub(crate) fn parse<T: DeserializeOwned>(&self, response: &HttpResponse) -> Result<T, Fault> {
        response.success(self.name)?;
        serde_json::from_slice(&response.body).map_err(|_| self.changed())
    }

    pub(crate) fn changed(&self) -> Fault {
        Fault::failed(
            format!("{}'s answer is not in the expected form", self.name),
            "it may be blocking this address, or may have changed",
        )
    }
}
