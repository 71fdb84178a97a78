//! What the user's config says about tools.

use std::collections::BTreeMap;

use jineng_action::{Fault, Setting};
use jineng_markets::MarketSettings;
use url::Url;

use crate::{Channel, Search};

/// The name and the default base URL of each service that this crate calls itself.
const OWN_ENDPOINTS: &[(&str, &str)] =
    &[("brave", "https://api.search.brave.com"), ("telegram", "https://api.telegram.org")];

/// The tools' part of the config.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// Where notifications may go, by the name of the channel.
    pub notify: BTreeMap<String, Channel>,
    /// Who answers `web_search`.
    pub search: Option<Search>,
    /// Base URLs that stand in for a service's own, by its name.
    pub endpoints: BTreeMap<String, Setting>,
    /// A key of CoinGecko's free plan.
    pub coingecko_key: Option<Setting>,
    /// How programs are confined.
    pub sandbox: jineng_sandbox::Settings,
}

impl Settings {
    /// The services that `endpoints` can name.
    pub const SERVICES: [(&str, &str); OWN_ENDPOINTS.len() + MarketSettings::DEFAULT_ENDPOINTS.len()] = {
        let mut all = [("", ""); _];
        let (own, markets) = all.split_at_mut(OWN_ENDPOINTS.len());
        own.copy_from_slice(OWN_ENDPOINTS);
        markets.copy_from_slice(MarketSettings::DEFAULT_ENDPOINTS);
        all
    };

    /// The values that must never be shown.
    pub fn secrets(&self) -> Vec<String> {
        let keys =
            self.search.iter().filter_map(Search::key).chain(&self.coingecko_key).filter_map(|key| key.get().ok());
        self.notify.values().flat_map(Channel::secrets).chain(keys).collect()
    }

    /// The URL of `path` at a service.
    pub(crate) fn endpoint(&self, service: &str, path: &str) -> Result<Url, Fault> {
        Setting::endpoint(&self.endpoints, OWN_ENDPOINTS, service).url(path)
    }

    /// Returns the settings that the market data sources need.
    pub(crate) fn markets(&self) -> MarketSettings {
        MarketSettings { endpoints: self.endpoints.clone(), coingecko_key: self.coingecko_key.clone() }
    }
}
