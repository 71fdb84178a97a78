//! The cache of responses, and the state of the rate limits.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jineng_action::http::HttpResponse;
use url::Url;

use crate::service::DataService;

/// The most that the cache holds, in bytes. It is emptied when it would grow past this.
const MAX_CACHE_SIZE: usize = 96 << 20;
/// How long a service that is down is passed over, if another one can answer instead.
const OUTAGE_PAUSE: Duration = Duration::from_secs(120);

/// Recent responses, and when each service may be asked again. It is separate from the client so that it survives a
/// change of the config.
#[derive(Default)]
pub struct MarketCache {
    responses: Mutex<HashMap<Url, Arc<CachedResponse>>>,
    /// The earliest time for the next request, by endpoint name.
    next_turns: Mutex<HashMap<&'static str, Instant>>,
    /// When each service was last found to be down, by endpoint name.
    outages: Mutex<HashMap<&'static str, Instant>>,
}

pub(crate) struct CachedResponse {
    pub response: HttpResponse,
    pub fetched_at: Timestamp,
    pub expires: Instant,
}

impl MarketCache {
    /// Returns the response for `url`, unless it has expired.
    pub(crate) fn get(&self, url: &Url) -> Option<Arc<CachedResponse>> {
        let mut responses = self.responses.lock().unwrap_or_else(PoisonError::into_inner);
        responses.retain(|_, cached| cached.expires > Instant::now());
        responses.get(url).cloned()
    }

    pub(crate) fn insert(&self, url: Url, new: Arc<CachedResponse>) {
        let mut responses = self.responses.lock().unwrap_or_else(PoisonError::into_inner);
        if responses.values().chain([&new]).map(|cached| cached.response.body.len()).sum::<usize>() > MAX_CACHE_SIZE {
            responses.clear();
        }
        responses.insert(url, new);
    }

    /// Records whether a service is down.
    pub(crate) fn record_health(&self, service: &DataService, is_down: bool) {
        let mut outages = self.outages.lock().unwrap_or_else(PoisonError::into_inner);
        if is_down {
            outages.insert(service.endpoint, Instant::now())
        } else {
            outages.remove(service.endpoint)
        };
    }

    pub(crate) fn was_down_recently(&self, service: &DataService) -> bool {
        self.outages
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(service.endpoint)
            .is_some_and(|at| at.elapsed() < OUTAGE_PAUSE)
    }

    /// Returns how long to wait before `service` may be asked. If that is `None`, the caller's request is counted
    /// towards the rate limit, and it should be sent now.
    pub(crate) fn take_turn(&self, service: &DataService) -> Option<Duration> {
        let mut turns = self.next_turns.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        let wait = turns.get(service.endpoint).and_then(|turn| turn.checked_duration_since(now));
        if wait.is_none() {
            turns.insert(service.endpoint, now + service.min_interval);
        }
        wait
    }
}
