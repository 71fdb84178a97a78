//! The part of the user's config that concerns tools.

use std::collections::BTreeMap;

use jineng_action::{Fault, Setting};
use jineng_markets::MarketSettings;
use url::Url;

use crate::notify::channel::Channel;
use crate::web::config::WebSearchConfig;

/// The name and the default base URL of each service that this crate calls itself.
const OWN_ENDPOINTS: &[(&str, &str)] =
    &[("brave", "https://api.search.brave.com"), ("telegram", "https://api.telegram.org")];

/// The settings of jineng's own tools.
#[derive(Debug, Clone, Default)]
pub struct ToolSettings {
    /// The channels to which notifications may be sent, by name.
    pub notify: BTreeMap<String, Channel>,
    /// The search engine that `web_search` uses.
    pub search: Option<WebSearchConfig>,
    /// Base URLs that replace those in [`Self::SERVICES`], by service name.
    pub endpoints: BTreeMap<String, Setting>,
    /// An API key for CoinGecko's free plan.
    pub coingecko_key: Option<Setting>,
    /// The settings of the sandbox in which `exec` runs programs.
    pub sandbox: jineng_sandbox::SandboxSettings,
}

impl ToolSettings {
    /// The name and the default base URL of each service that `endpoints` can name.
    pub const SERVICES: [(&str, &str); OWN_ENDPOINTS.len() + MarketSettings::DEFAULT_ENDPOINTS.len()] = {
        let mut all = [("", ""); _];
        let (own, markets) = all.split_at_mut(OWN_ENDPOINTS.len());
        own.copy_from_slice(OWN_ENDPOINTS);
        markets.copy_from_slice(MarketSettings::DEFAULT_ENDPOINTS);
        all
    };

    /// Returns the configured values that must never be shown.
    pub fn secrets(&self) -> Vec<String> {
        let keys = self
            .search
            .iter()
            .filter_map(WebSearchConfig::key)
            .chain(&self.coingecko_key)
            .filter_map(|key| key.get().ok());
        self.notify.values().flat_map(Channel::secrets).chain(keys).collect()
    }

    /// Returns the URL of `path` at a service.
    pub(crate) fn endpoint(&self, service: &str, path: &str) -> Result<Url, Fault> {
        Setting::endpoint(&self.endpoints, OWN_ENDPOINTS, service).url(path)
    }

    /// Returns the settings that the market data sources need.
    pub(crate) fn markets(&self) -> MarketSettings {
        MarketSettings { endpoints: self.endpoints.clone(), coingecko_key: self.coingecko_key.clone() }
    }
}
