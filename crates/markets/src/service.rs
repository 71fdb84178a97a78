//! The description of one host of a data source.

use std::time::Duration;

use jineng_action::Fault;
use jineng_action::http::HttpResponse;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// One host of a data source, with its rate limit and how long its responses are cached.
pub struct DataService {
    /// The host's key under `[endpoints]` in the config.
    pub endpoint: &'static str,
    /// The name that results show as their `source`.
    pub name: &'static str,
    /// The shortest time between two requests.
    pub min_interval: Duration,
    /// How long a response is reused.
    pub cache_time: Duration,
}

impl DataService {
    /// Parses a response as JSON. Fails unless the status is 2xx.
    pub(crate) fn parse<T: DeserializeOwned>(&self, response: &HttpResponse) -> Result<T, Fault> {
        response.success(self.name)?;
        serde_json::from_slice(&response.body).map_err(|_| self.unexpected_response())
    }

    /// Returns the error for a response that does not have the format that this service normally uses.
    pub(crate) fn unexpected_response(&self) -> Fault {
        Fault::failed(
            format!("{}'s response is not in the expected form", self.name),
            "it may be blocking this address, or its API may have changed",
        )
    }
}

/// Reads a number that a service may have written as text.
pub(crate) fn number_in(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number| number.is_finite())
}
