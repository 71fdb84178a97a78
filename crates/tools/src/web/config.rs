//! The `[search]` section of the config.

use jineng_action::Setting;
use serde::Deserialize;

/// The search engine, as configured under `[search]`.
#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "provider", rename_all = "lowercase", deny_unknown_fields)]
pub enum WebSearchConfig {
    /// A SearXNG instance that has JSON output enabled.
    Searxng {
        /// The base URL of the instance.
        url: Setting,
    },
    /// The Brave Search API.
    Brave {
        /// The subscription token.
        key: Setting,
    },
}

impl WebSearchConfig {
    pub(crate) fn key(&self) -> Option<&Setting> {
        if let Self::Brave { key } = self { Some(key) } else { None }
    }
}
