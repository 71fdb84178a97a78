//! The part of the user's config that concerns tools.

use std::collections::BTreeMap;

use jineng_action::{Fault, Setting};
use jineng_markets::MarketSettings;
use serde::Deserialize;
use url::Url;

use crate::notify::channel::{Channel, token_in};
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
    /// The API keys of data services, by service name.
    pub keys: BTreeMap<&'static str, Setting>,
    /// An input that replaces the system's cameras.
    pub camera: Option<CameraConfig>,
    /// The settings of the sandbox in which `exec` runs programs.
    pub sandbox: jineng_sandbox::SandboxSettings,
}

/// `[camera]`: an input of ffmpeg that replaces the system's cameras. Only the config can choose one, because ffmpeg can
/// also read files and screens.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CameraConfig {
    /// The value of ffmpeg's `-f`, such as `v4l2`.
    pub(crate) format: String,
    /// The value of its `-i`, such as `/dev/video2`.
    pub(crate) input: String,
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
            .chain(self.keys.values())
            .filter_map(|key| key.get().ok());
        // The address of a hosted node ends with its key.
        let nodes =
            self.endpoints.iter().filter(|(name, _)| name.starts_with("rpc_")).filter_map(|(_, url)| url.get().ok());
        let node_keys = nodes.filter_map(|url| {
            token_in(url.trim_end_matches('/')).filter(|end| !end.contains(['.', ':'])).map(String::from)
        });
        self.notify.values().flat_map(Channel::secrets).chain(keys).chain(node_keys).collect()
    }

    /// Returns the URL of `path` at a service.
    pub(crate) fn endpoint(&self, service: &str, path: &str) -> Result<Url, Fault> {
        Setting::endpoint(&self.endpoints, OWN_ENDPOINTS, service).url(path)
    }

    /// Returns the settings that the market data sources need.
    pub(crate) fn markets(&self) -> MarketSettings {
        MarketSettings { endpoints: self.endpoints.clone(), keys: self.keys.clone() }
    }
}
